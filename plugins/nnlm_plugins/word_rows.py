"""What the layers that draw noise words share: a row for each word, and the noise's chances."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from nnlm import Arrays, FirstGuess, Tieable, log_softmax, option
from nnlm_plugins.labelled_rows import BIAS, TABLE

TICKETS = "noise_tickets"  # (V,): each word's last ticket
_BLOCK_WORDS = 256


def power_option() -> Any:
    help = "a noise word's chance is proportional to its count to this power"
    return option(0.75, help, at_least=-1, at_most=2)


@dataclass(frozen=True)
class WordRows(FirstGuess, Tieable):
    """It predicts with a softmax of each word's row times the hidden vector, plus an offset."""

    word_table: ClassVar[str] = TABLE
    word_axes: ClassVar[Mapping[str, int | None]] = {TABLE: 0, BIAS: 0}

    def offsets(self, arrays: Arrays) -> np.ndarray:
        """(V,)"""
        return arrays[BIAS]

    def log_probs(self, arrays: Arrays, hidden: np.ndarray) -> np.ndarray:
        return log_softmax(hidden @ arrays[TABLE].T + self.offsets(arrays).astype(hidden.dtype))

    @np.errstate(over="ignore")
    def target_log_probs(
        self, arrays: Arrays, hidden: np.ndarray, targets: np.ndarray
    ) -> np.ndarray:
        """This still takes every word's score, but in blocks that stay in the cache."""
        chosen = self.target_scores(arrays, hidden, targets)  # (B,)
        totals = np.zeros(len(hidden))  # of exp(score - chosen), which is 1 / p
        for scores in self.score_blocks(arrays, hidden):
            scores -= chosen
            totals += np.exp(scores, out=scores).sum(axis=0)
        if np.isinf(totals).any():  # a target so unlikely that 1 / p overflowed
            return self.log_probs(arrays, hidden)[np.arange(len(targets)), targets]
        return -np.log(totals)

    def target_scores(self, arrays: Arrays, hidden: np.ndarray, targets: np.ndarray) -> np.ndarray:
        offsets = self.offsets(arrays)[targets].astype(hidden.dtype)
        return np.vecdot(hidden, arrays[TABLE][targets]) + offsets  # (B,)

    def score_blocks(self, arrays: Arrays, hidden: np.ndarray) -> Iterator[np.ndarray]:
        table = arrays[TABLE]
        offsets = self.offsets(arrays).astype(hidden.dtype)
        for start in range(0, len(table), _BLOCK_WORDS):
            scores = table[start : start + _BLOCK_WORDS] @ hidden.T  # (words, B)
            scores += offsets[start : start + _BLOCK_WORDS, None]
            yield scores


def new_tickets(counts: np.ndarray, power: float) -> Arrays:
    """Whole-number tickets keep a rare word's share exact in a float32 model too."""
    q = counts**power / (counts**power).sum()
    return {TICKETS: np.cumsum(np.ceil(q * 2.0**60).astype(np.int64))}


def ticket_owners(arrays: Arrays, uniforms: np.ndarray) -> np.ndarray:
    """For each number from 0 to 1, the word that owns the ticket at that place."""
    last = arrays[TICKETS]
    return np.searchsorted(last[:-1], (uniforms * last[-1]).astype(np.int64), "right")


def noise_distribution(arrays: Arrays, words: np.ndarray | None = None) -> np.ndarray:
    """q, for some words or for all."""
    last = arrays[TICKETS]
    words = np.arange(len(last)) if words is None else words
    return (last[words] - np.where(words > 0, last[words - 1], 0)) / last[-1]
