"""The core's own plugins, registered like anyone's."""

from nnlm.api.hooks import hookimpl
from nnlm.model.ngram import NGram
from nnlm.model.softmax import Softmax
from nnlm.training.adam import Adam
from nnlm.training.momentum import Momentum


@hookimpl
def nnlm_architectures() -> dict[str, type]:
    return {"ngram": NGram}


@hookimpl
def nnlm_output_layers() -> dict[str, type]:
    return {"softmax": Softmax}


@hookimpl
def nnlm_trainers() -> dict[str, type]:
    return {"momentum": Momentum, "adam": Adam}
