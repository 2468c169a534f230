"""Named sets of options. Anything given beside a preset overrides it."""

from typing import Any

PRESETS: dict[str, dict[str, Any]] = {
    "course": {},
    # Chosen on the course's validation CE alone; docs/benchmarks.md has the search.
    "best": {
        "trainer": "adam",
        "epochs": 8,
        "dtype": "float32",
        "shuffle": True,
        "ngram.numhid1": 128,
        "ngram.numhid2": 512,
        "ngram.activation": "relu",
        "ngram.init_wt": 0.04,
        "ngram.embedding_init_wt": 0.3,
        "adam.batchsize": 500,
        "adam.learning_rate": 0.006,
        "adam.schedule": "linear",
        "adam.weight_decay": 0.1,
    },
}
