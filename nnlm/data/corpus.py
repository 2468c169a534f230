"""Encoded text, and the training examples that are cut from it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

MOST_CONTEXT = 100  # words


class Examples(NamedTuple):
    """Training cases: for each, a row of context words and the word to predict."""

    contexts: np.ndarray  # (N, words): word indices; -1 pads a short context
    targets: np.ndarray  # (N,)

    def take(self, rows: slice | np.ndarray) -> Examples:
        return Examples(self.contexts[rows], self.targets[rows])


@dataclass(frozen=True)
class Corpus:
    """Sentence s is `tokens[offsets[s]:offsets[s + 1]]`. Either array may be a file on disk.

    With a `boundary` word, every token is a case, and that word fills a context that reaches back
    before its sentence. Without one, the cases are only the n-grams inside a sentence.
    """

    tokens: np.ndarray  # (T,) int32
    offsets: np.ndarray  # (S + 1,) int64, from 0 to T
    boundary: int | None = None
    # With a boundary, the last words of the first sentence that were cut off before `tokens`.
    before: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int32))

    @classmethod
    def of_ngrams(cls, ngrams: np.ndarray) -> Corpus:
        """Each row is a sentence, so that every architecture can train on the course's data."""
        return cls(ngrams.reshape(-1), np.arange(len(ngrams) + 1) * ngrams.shape[1])

    @classmethod
    def joined(cls, parts: Sequence[Corpus]) -> Corpus:
        lengths = np.concatenate([[0], *(np.diff(part.offsets) for part in parts)])
        tokens = np.concatenate([part.tokens for part in parts])
        return cls(tokens, np.cumsum(lengths), parts[0].boundary, parts[0].before)

    def __len__(self) -> int:
        return len(self.tokens)

    def part(self, start: int, stop: int) -> Corpus:
        """The tokens from `start` to `stop`; a sentence that crosses either end is cut there."""
        first = np.searchsorted(self.offsets, start, "right")
        last = np.searchsorted(self.offsets, stop, "left")
        offsets = np.concatenate([[start], self.offsets[first:last], [stop]])
        if self.boundary is None:
            return Corpus(self.tokens[start:stop], offsets - start)
        before = self.tokens[max(self.offsets[first - 1], start - MOST_CONTEXT) : start]
        if first == 1:
            before = np.concatenate([self.before, before])[-MOST_CONTEXT:]
        return Corpus(self.tokens[start:stop], offsets - start, self.boundary, before)

    def blocks(self, size: int, overlap: int = 0) -> list[tuple[int, int]]:
        """Even (start, stop) ranges of at most about `size` tokens, for `part`.

        A block that starts inside a sentence takes in up to `overlap` earlier words of it, so
        that each n-gram falls in exactly one block.
        """
        cuts = np.linspace(0, len(self), -(-len(self) // size) + 1).astype(np.int64)
        overlap = overlap if self.boundary is None else 0  # then `part` keeps the context itself
        sentence_starts = self.offsets[np.searchsorted(self.offsets, cuts[:-1], "right") - 1]
        starts = np.maximum(sentence_starts, cuts[:-1] - overlap)
        return list(zip(starts.tolist(), cuts[1:].tolist(), strict=True))

    def count_ngrams(self, n: int) -> int:
        if self.boundary is not None:
            return len(self)
        return int(np.maximum(np.diff(self.offsets) - n + 1, 0).sum())

    def ngrams(self, n: int) -> np.ndarray:
        """(N, n): each case's context and then its target, in reading order."""
        if self.boundary is not None:
            return self._padded_ngrams(n, self.boundary)
        if len(self) < n:
            return np.empty((0, n), np.int32)
        crosses = np.zeros(len(self), bool)  # by the run's first word
        for back in range(1, n):
            crosses[np.maximum(self.offsets[1:] - back, 0)] = True
        runs = np.lib.stride_tricks.sliding_window_view(self.tokens, n)
        return runs[~crosses[: len(runs)]]

    def _padded_ngrams(self, n: int, boundary: int) -> np.ndarray:
        if not len(self):
            return np.empty((0, n), np.int32)
        padded = np.concatenate([np.full(n, boundary, np.int32), self.before, self.tokens])
        ngrams = np.lib.stride_tricks.sliding_window_view(padded, n)[-len(self) :].copy()
        starts, lengths = self.offsets[1:-1], np.diff(self.offsets)[1:]
        for place in range(n - 1):  # in its sentence
            ngrams[starts[lengths > place] + place, : n - 1 - place] = boundary
        return ngrams
