"""Named sets of defaults. A package offers more of them through the hook `nnlm_presets`."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from nnlm.data.dataset import Dataset

ON_TEXT = "text"  # the preset of a next-word model on text, unless another is named


class Preset(NamedTuple):
    """Defaults for a run: some fixed, and some that follow from the data.

    An option with a plugin's name, such as "adam.batchsize", is for that plugin and its subclasses.
    One without, such as "tied", is for whichever plugin has it.
    """

    defaults: Mapping[str, Any]
    defaults_for: Callable[[Dataset], Mapping[str, Any]] = lambda dataset: {}


COURSE = Preset({})  # the course's values are the plugins' own defaults

# Chosen on the course's validation CE alone.
BEST = Preset(
    {
        "trainer": "adam",
        "epochs": 12,
        "dtype": "float32",
        "shuffle": True,
        "tied": True,
        "ngram.numhid1": 128,
        "ngram.numhid2": 1024,
        "ngram.activation": "relu",
        "ngram.dropout": 0.25,
        "ngram.init_wt": 0.04,
        "ngram.embedding_init_wt": 0.3,
        "adam.batchsize": 500,
        "adam.learning_rate": 0.006,
        "adam.schedule": "linear",
        "adam.weight_decay": 0.1,
    }
)
