"""Continuous bag of words."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from nnlm import EMBEDDINGS, ArchitectureBackward, Arrays, Corpus, Examples, Gradients, Rows, option
from nnlm_plugins.windows import NO_WORD, Windowed


@dataclass(frozen=True)
class CBOW(Windowed):
    """Continuous bag of words: the mean of the words around a word predicts it."""

    pooling: str = option(
        "mean",
        "how to combine a window's vectors; the original word2vec takes their mean",
        choices=("mean", "sum"),
    )

    defaults: ClassVar[Mapping[str, Any]] = {**Windowed.defaults, "sgd.learning_rate": 0.05}
    independent_cases: ClassVar[bool] = True

    def examples(self, corpus: Corpus, counts: np.ndarray, rng: np.random.Generator) -> Examples:
        centres, around = self.windows(corpus, counts, rng)
        return Examples(around, centres).take((around != NO_WORD).any(axis=1))

    def forward(
        self, arrays: Arrays, contexts: np.ndarray
    ) -> tuple[np.ndarray, ArchitectureBackward]:
        present = contexts != NO_WORD  # (B, 2 window)
        shares = present.astype(arrays[EMBEDDINGS].dtype)  # each word's weight in the pool
        if self.pooling == "mean":
            shares /= shares.sum(axis=1, keepdims=True)
        hidden = (shares[:, None, :] @ arrays[EMBEDDINGS][contexts])[:, 0]  # (B, d)

        def backward(d_hidden: np.ndarray) -> Gradients:
            d_vectors = shares[present][:, None] * d_hidden[present.nonzero()[0]]  # (words, d)
            return {EMBEDDINGS: Rows(contexts[present], d_vectors)}

        return hidden, backward
