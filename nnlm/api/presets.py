"""Named sets of options. Anything given beside a preset overrides it."""

from typing import Any

from nnlm.options import one_of

PRESETS: dict[str, dict[str, Any]] = {
    "course": {},
    # Chosen on the course's validation CE alone.
    "best": {
        "trainer": "adam",
        "epochs": 12,
        "dtype": "float32",
        "shuffle": True,
        "softmax.tied": True,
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
    },
    # Chosen on validation perplexity alone: the Penn Treebank's, and that of two novels.
    "text": {
        "arch": "bags",
        "output_layer": "sampled",
        "trainer": "adam",
        "dtype": "float32",
        "shuffle": True,
        "tied": True,
        "nce.noise": 1024,
        "sampled.noise": 1024,
        "softmax.first_guess": "frequencies",
        "bags.context": 2,
        "ngram.numhid1": 224,
        "ngram.numhid2": 384,
        "ngram.activation": "relu",
        "ngram.init_wt": 0.04,
        "ngram.embedding_init_wt": 0.06,
        "adam.learning_rate": 0.005,  # at 0.01, most ReLU units die in the first hundred steps
        "adam.schedule": "linear",
        "adam.decay_biases": False,
    },
}


def text_options_for(cases: int) -> dict[str, Any]:
    """The rest of the preset `text`. A short text is soon learned by heart, so it decays more."""
    return {
        "epochs": 4 if cases > 30_000 else 8,
        "adam.batchsize": min(512, cases // 16 + 1),
        "adam.weight_decay": round(0.2 * (930_000 / max(cases, 500)) ** 0.55, 3),
    }


def preset_options(name: str | dict[str, Any] | None) -> dict[str, Any]:
    if isinstance(name, dict):
        return name
    return {} if name is None else PRESETS[one_of("preset", name, tuple(PRESETS))]
