"""Skip-gram."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from nnlm import EMBEDDINGS, ArchitectureBackward, Arrays, Corpus, Examples, Gradients, Rows
from nnlm_plugins.windows import NO_WORD, Windowed


@dataclass(frozen=True)
class SkipGram(Windowed):
    """Skip-gram: a word predicts each of the words around it."""

    independent_cases: ClassVar[bool] = True

    def examples(self, corpus: Corpus, counts: np.ndarray, rng: np.random.Generator) -> Examples:
        centres, around = self.windows(corpus, counts, rng)
        present = around != NO_WORD  # (N, 2 window)
        return Examples(np.repeat(centres, present.sum(axis=1))[:, None], around[present])

    def forward(
        self, arrays: Arrays, contexts: np.ndarray
    ) -> tuple[np.ndarray, ArchitectureBackward]:
        centres = contexts[:, 0]  # (B,)

        def backward(d_hidden: np.ndarray) -> Gradients:
            return {EMBEDDINGS: Rows(centres, d_hidden)}

        return arrays[EMBEDDINGS][centres], backward  # (B, d)
