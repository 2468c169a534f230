"""The defaults of a next-word model on text.

They were chosen on validation perplexity alone: the Penn Treebank's, and that of two novels.
"""

from typing import Any

from nnlm import Dataset, Preset

_ADAM_RATE = 0.005  # at 0.01, most ReLU units die in the first hundred steps
_MOMENTUM_RATE = 0.05


def _by_length(dataset: Dataset) -> dict[str, Any]:
    """A short text is soon learned by heart, so its weights decay more.

    A model that trains on must not forget, so its steps follow the new text's share of all text.
    """
    cases = dataset.train.count_ngrams(dataset.ngram_size or 4) or 1
    all_cases = cases + dataset.earlier_tokens
    slowing = (cases / all_cases) ** 1.25
    return {
        "epochs": 4 if cases > 30_000 or dataset.earlier_tokens else 8,
        "adam.batchsize": min(512, cases // 16 + 1),
        "adam.learning_rate": float(f"{_ADAM_RATE * slowing:.2g}"),
        "adam.weight_decay": round(0.2 * (930_000 / max(all_cases, 500)) ** 0.55, 3),
        "momentum.batchsize": min(100, cases // 16 + 1),
        "momentum.learning_rate": float(f"{_MOMENTUM_RATE * slowing:.2g}"),
    }


TEXT = Preset(
    {
        "arch": "bags",
        "output_layer": "sampled",
        "trainer": "adam",
        "dtype": "float32",
        "shuffle": True,
        "tied": True,
        "first_guess": "frequencies",
        "hs.tree": "learned",
        "ns.negatives": 40,
        "nce.noise": 1024,
        "sampled.noise": 1024,
        "bags.context": 2,
        "ngram.numhid1": 224,
        "ngram.numhid2": 384,
        "ngram.activation": "relu",
        "ngram.init_wt": 0.04,
        "ngram.embedding_init_wt": 0.06,
        "adam.learning_rate": _ADAM_RATE,
        "adam.schedule": "linear",
        "adam.decay_biases": False,
        "momentum.learning_rate": _MOMENTUM_RATE,
    },
    _by_length,
)
