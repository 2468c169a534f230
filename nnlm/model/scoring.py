"""Scoring a split. Each distinct context is evaluated once, and in chunks that fit the cache."""

from collections.abc import Callable, Iterator

import numpy as np

from nnlm.data.corpus import Corpus
from nnlm.model.maths import LOG_TINY
from nnlm.model.network import Network
from nnlm.model.protocols import EMBEDDINGS, Arrays

_CHUNK_VALUES = 1 << 17
_FEWEST_CHUNK_ROWS = 32  # matrix products are slow below this


def context_keys(contexts: np.ndarray) -> np.ndarray:
    """One sortable value a row, equal exactly where the rows are."""
    rows = np.ascontiguousarray(contexts, np.int32)
    return rows.view(f"V{4 * rows.shape[1]}").ravel()


class Split:
    """A corpus's next-word cases, sorted by context."""

    def __init__(self, network: Network, corpus: Corpus) -> None:
        self._network = network
        ngrams = corpus.ngrams((network.architecture.context_size or 0) + 1)
        ngrams = ngrams[np.lexsort(ngrams.T[::-1])]
        is_new = np.diff(ngrams[:, :-1], axis=0, prepend=-1).any(axis=1)
        self.contexts = ngrams[is_new, :-1]  # (distinct, n)
        self.context_of = np.cumsum(is_new) - 1  # (N,)
        self.targets = ngrams[:, -1]  # (N,)

    def __len__(self) -> int:
        return len(self.targets)

    def chunks(self, arrays: Arrays) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Log probabilities of some contexts, then each of their cases' row and target."""
        size = max(_CHUNK_VALUES // len(arrays[EMBEDDINGS]), _FEWEST_CHUNK_ROWS)
        for start in range(0, len(self.contexts), size):
            cases = slice(*np.searchsorted(self.context_of, [start, start + size]))
            log_probs = self._network.log_probs(arrays, self.contexts[start : start + size])
            yield log_probs, self.context_of[cases] - start, self.targets[cases]

    def cross_entropy(
        self, arrays: Arrays, between_chunks: Callable[[], None] = lambda: None
    ) -> float:
        total = 0.0
        for log_probs, rows, targets in self.chunks(arrays):
            total += float(case_losses(log_probs[rows, targets]).sum())
            between_chunks()
        return total / len(self)


def case_losses(log_probs: np.ndarray) -> np.ndarray:
    """The course's -log(p + exp(-30))."""
    return -np.logaddexp(log_probs.astype(np.float64), LOG_TINY)
