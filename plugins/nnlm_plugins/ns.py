"""Negative sampling: tell the target from a few noise words."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from nnlm import Arrays, OutputBackward, OutputSpec, log_softmax, option
from nnlm_plugins.labelled_rows import BIAS, SKIP, TABLE, all_scores, logistic_losses, new_table

_BLOCK_WORDS = 256


@dataclass(frozen=True)
class NegativeSampling:
    """Negative sampling. Its training loss is not a cross entropy."""

    negatives: int = option(
        5, "how many random (noise) words each target is told apart from", at_least=1, at_most=1000
    )
    power: float = option(
        0.75,
        "a noise word's chance is proportional to its count to this power",
        at_least=-1,
        at_most=2,
    )

    independent_cases: ClassVar[bool] = True
    word_axes: ClassVar[Mapping[str, int | None]] = {TABLE: 0, BIAS: 0}

    def initialise(self, spec: OutputSpec) -> Arrays:
        # Whole-number tickets keep a rare word's share exact in a float32 model too.
        q = spec.counts**self.power / (spec.counts**self.power).sum()
        tickets = np.ceil(q * 2.0**60).astype(np.int64)
        return new_table(len(q), spec) | {"noise_tickets": np.cumsum(tickets)}

    def draw_noise(self, arrays: Arrays, cases: int, rng: np.random.Generator) -> np.ndarray:
        """(cases, K) words: each is the owner of a uniformly drawn ticket."""
        last_ticket = arrays["noise_tickets"]
        drawn = (rng.random((cases, self.negatives)) * last_ticket[-1]).astype(np.int64)
        return np.searchsorted(last_ticket[:-1], drawn, "right")

    def forward(
        self, arrays: Arrays, hidden: np.ndarray, targets: np.ndarray, rng: np.random.Generator
    ) -> tuple[float, OutputBackward]:
        noise = self.draw_noise(arrays, len(targets), rng)
        rows = np.column_stack([targets, np.where(noise == targets[:, None], SKIP, noise)])
        losses, backward = logistic_losses(arrays, hidden, rows, rows == targets[:, None])
        return float(losses.sum()), backward

    def log_probs(self, arrays: Arrays, hidden: np.ndarray) -> np.ndarray:
        """Scores estimate log p - log q, so put log q back before normalising."""
        log_q = np.log(noise_distribution(arrays)).astype(hidden.dtype)
        return log_softmax(all_scores(arrays, hidden) + log_q)

    def target_log_probs(
        self, arrays: Arrays, hidden: np.ndarray, targets: np.ndarray
    ) -> np.ndarray:
        """This still takes every word's score, but in blocks that stay in the cache."""
        table = arrays[TABLE]
        offsets = (np.log(noise_distribution(arrays)) + arrays.get(BIAS, 0)).astype(hidden.dtype)
        chosen = np.vecdot(hidden, table[targets]) + offsets[targets]  # (B,)
        totals = np.zeros(len(hidden))  # of exp(score - chosen), which is 1 / p
        for start in range(0, len(table), _BLOCK_WORDS):
            scores = table[start : start + _BLOCK_WORDS] @ hidden.T  # (words, B)
            scores += offsets[start : start + _BLOCK_WORDS, None]
            scores -= chosen
            totals += np.exp(scores, out=scores).sum(axis=0)
        return -np.log(totals)


def noise_distribution(arrays: Arrays) -> np.ndarray:
    """q, (V,)."""
    return np.diff(arrays["noise_tickets"], prepend=0) / arrays["noise_tickets"][-1]
