"""The entry point."""

import nnlm
from nnlm_plugins.bags import Bags
from nnlm_plugins.cbow import CBOW
from nnlm_plugins.hs import HierarchicalSoftmax
from nnlm_plugins.ns import NegativeSampling
from nnlm_plugins.sgd.trainer import SGD
from nnlm_plugins.shared_noise import NCE, SampledSoftmax
from nnlm_plugins.skipgram import SkipGram
from nnlm_plugins.text_preset import TEXT


@nnlm.hookimpl
def nnlm_architectures() -> dict[str, type]:
    return {"bags": Bags, "cbow": CBOW, "skipgram": SkipGram}


@nnlm.hookimpl
def nnlm_output_layers() -> dict[str, type]:
    return {
        "hs": HierarchicalSoftmax,
        "ns": NegativeSampling,
        "sampled": SampledSoftmax,
        "nce": NCE,
    }


@nnlm.hookimpl
def nnlm_trainers() -> dict[str, type]:
    return {"sgd": SGD}


@nnlm.hookimpl
def nnlm_presets() -> dict[str, nnlm.Preset]:
    return {"text": TEXT}
