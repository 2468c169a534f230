"""The help for `train`'s keywords, from the options' own definitions."""

import inspect
import textwrap
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from nnlm.model.ngram import NGram
from nnlm.options import options_of
from nnlm.training.momentum import Momentum
from nnlm.training.settings import Settings

Function = TypeVar("Function", bound=Callable[..., Any])

OWNERS = {name: owner for owner in (NGram, Momentum, Settings) for name in options_of(owner)}
CHOICES = {
    "valid": "Validation text of your own, for a model of text. By default it is some lines "
    "from all over the training text.",
    "test": "Test text of your own. By default it is other lines of the training text; but a run "
    "that is given only validation text has no test.",
    "arch": "What turns words into a hidden vector: ngram (the course's network), bags (the "
    "default on text), cbow or skipgram (word2vec), or a plugin.",
    "output_layer": "What turns that vector into a prediction: softmax (the course's), hs "
    "(hierarchical softmax), ns (negative sampling, the default for word2vec), sampled (sampled "
    "softmax, the default on text), nce (noise-contrastive estimation), or a plugin.",
    "trainer": "What changes the weights: momentum (the course's), adam (the default on text), "
    "sgd (the default for word2vec), or a plugin.",
    "preset": "A named set of defaults. `course` is the default on a data.mat, and `text` on text. "
    "`best` beats the course's network on its data.",
    "init": "A model or word vectors to start from. A model keeps its words, and gains those "
    "of the new text. Word vectors are matched word by word.",
}
# For those who come from gensim: its keyword, and what to write here. Where the value
# differs too, the advice says how.
GENSIM_NAMES = {
    "vector_size": "numhid1",
    "size": "numhid1",
    "alpha": "learning_rate",
    "min_alpha": "final_share, which is a share and not a rate: give it min_alpha / alpha",
    "negative": "negatives (in place of 0, set output_layer to hs)",
    "ns_exponent": "power",
    "workers": "threads",
    "iter": "epochs",
    "cbow_mean": "pooling (mean for 1, sum for 0)",
    "shrink_windows": "random_radius",
    "sg": "arch (skipgram for 1, cbow for 0)",
    "hs": "output_layer (hs for 1, ns for 0)",
    "sentences": "data",
    "corpus_file": "data (set tokeniser to none, to keep case and punctuation as gensim does)",
}


def meaning(name: str) -> str:
    """An option's help as whole sentences, with its default."""
    if name in CHOICES:
        return CHOICES[name]
    field = options_of(OWNERS[name])[name]
    help = field.metadata["help"]
    text = f"{help[0].upper()}{help[1:]}."
    if field.default is None or field.default is False:
        return text
    return f"{text} Default in the course: {field.default}."


def options_among(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a function's arguments that are options of a run, and were given."""
    return {n: v for n, v in arguments.items() if (n in OWNERS or n in CHOICES) and v is not None}


def with_option_help(function: Function) -> Function:
    """Put the meaning of each option in the signature where the docstring says `{options}`."""
    texts = []
    for name, parameter in inspect.signature(function).parameters.items():
        if name in OWNERS or name in CHOICES:
            text = f"{name}: {meaning(name)}"
            has_default = parameter.default is not parameter.empty
            texts.append(text if has_default else text.partition(" Default")[0])
    lines = (textwrap.fill(text, 92, subsequent_indent="    ") for text in texts)
    function.__doc__ = (inspect.getdoc(function) or "").replace("{options}", "\n".join(lines))
    return function
