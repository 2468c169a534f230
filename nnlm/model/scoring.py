"""Scoring a split. Each distinct context is evaluated once, and in chunks that fit the cache."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from nnlm import cores
from nnlm.data.corpus import Corpus
from nnlm.model.maths import LOG_TINY
from nnlm.model.network import Network
from nnlm.model.protocols import EMBEDDINGS, Arrays

T = TypeVar("T")

_CHUNK_VALUES = 1 << 17
_FEWEST_CHUNK_ROWS = 96  # matrix products are slow below this
_TARGET_CHUNK_ROWS = 256
_MOST_THREADS = 4  # more would queue for the interpreter, each holding a chunk
MANY_WORDS = 2000  # from here on, it pays to touch only some of them


class Split:
    """A corpus's cases, sorted by context."""

    def __init__(self, network: Network, cases: Corpus | np.ndarray) -> None:
        """`cases` may be its (N, n) n-grams."""
        self._network = network
        ngrams = cases.ngrams(network.ngram_size) if isinstance(cases, Corpus) else cases
        self.order = np.lexsort(ngrams.T[::-1])  # (N,): where each sorted case came from
        ngrams = ngrams[self.order]
        is_new = np.diff(ngrams[:, :-1], axis=0, prepend=-1).any(axis=1)
        self.contexts = ngrams[is_new, :-1]  # (distinct, n)
        self.context_of = np.cumsum(is_new) - 1  # (N,)
        self.targets = ngrams[:, -1]  # (N,)

    def __len__(self) -> int:
        return len(self.targets)

    def chunks(self, arrays: Arrays, targets_only: bool = False) -> list[slice]:
        """Ranges of `contexts`, for `score`."""
        size = max(_CHUNK_VALUES // len(arrays[EMBEDDINGS]), _FEWEST_CHUNK_ROWS)
        size = _TARGET_CHUNK_ROWS if targets_only else size
        return [slice(start, start + size) for start in range(0, len(self.contexts), size)]

    def score(self, arrays: Arrays, chunk: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Log probabilities of a chunk's contexts, then each of their cases' row and target."""
        return self._network.log_probs(arrays, self.contexts[chunk]), *self._cases(chunk)

    def hidden_and_targets(self, arrays: Arrays, chunk: slice) -> tuple[np.ndarray, np.ndarray]:
        """With a row for each of a chunk's cases."""
        hidden, _ = self._network.architecture.forward(arrays, self.contexts[chunk])
        rows, targets = self._cases(chunk)
        return hidden[rows], targets

    def _cases(self, chunk: slice) -> tuple[np.ndarray, np.ndarray]:
        cases = slice(*np.searchsorted(self.context_of, [chunk.start, chunk.stop]))
        return self.context_of[cases] - chunk.start, self.targets[cases]

    def losses(self, arrays: Arrays, between_chunks: Callable[[], Any] = tuple) -> np.ndarray:
        """(N,), in sorted order. On many words, a layer may score the targets alone."""
        scorer = self._network.target_scorer if len(arrays[EMBEDDINGS]) >= MANY_WORDS else None

        @np.errstate(all="ignore")  # the caller checks that the result is finite
        def of_chunk(chunk: slice) -> np.ndarray:
            between_chunks()
            if scorer is None:
                log_probs, rows, targets = self.score(arrays, chunk)
                return case_losses(log_probs[rows, targets])
            return case_losses(scorer(arrays, *self.hidden_and_targets(arrays, chunk)))

        chunks = self.chunks(arrays, targets_only=scorer is not None)
        return np.concatenate([np.zeros(0), *on_the_cores(of_chunk, chunks)])


def held_out_cases(network: Network, text: Corpus, counts: np.ndarray) -> np.ndarray:
    """(N, n): contexts and targets. word2vec draws its windows, so every run gets the same draw."""
    if network.is_next_word:
        return text.ngrams(network.ngram_size)
    return np.column_stack(network.architecture.examples(text, counts, np.random.default_rng(0)))


def on_the_cores(score: Callable[[slice], T], chunks: list[slice]) -> list[T]:
    with cores.working(_MOST_THREADS):
        return cores.spread(score, chunks)


def case_losses(log_probs: np.ndarray) -> np.ndarray:
    """The course's -log(p + exp(-30))."""
    return -np.logaddexp(log_probs.astype(np.float64), LOG_TINY)


def frequency_ce(counts: np.ndarray, targets: np.ndarray) -> float:
    """The cross entropy of guessing each word by its count alone, which is at least 1."""
    counts = np.maximum(counts, 1)
    return float(-np.log(counts[targets] / counts.sum()).mean())
