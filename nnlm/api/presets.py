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
        "ngram.numhid1": 96,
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
    # Chosen on the Penn Treebank's validation perplexity alone.
    "text": {
        "output_layer": "nce",
        "trainer": "adam",
        "epochs": 12,
        "dtype": "float32",
        "shuffle": True,
        "tied": True,
        "nce.noise": 1024,
        "sampled.noise": 1024,
        "softmax.first_guess": "frequencies",
        "ngram.context": 5,
        "ngram.numhid1": 128,
        "ngram.numhid2": 512,
        "ngram.activation": "relu",
        "ngram.dropout": 0.2,
        "ngram.embedding_dropout": 0.1,
        "ngram.init_wt": 0.04,
        "ngram.embedding_init_wt": 0.1,
        "adam.batchsize": 512,
        "adam.learning_rate": 0.005,  # at 0.01, most ReLU units die in the first hundred steps
        "adam.schedule": "linear",
        "adam.weight_decay": 0.15,
        "adam.decay_biases": False,
    },
}


def preset_options(name: str | dict[str, Any] | None) -> dict[str, Any]:
    if isinstance(name, dict):
        return name
    return {} if name is None else PRESETS[one_of("preset", name, tuple(PRESETS))]
