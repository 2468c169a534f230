"""Negative sampling: tell the target from a few noise words."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from nnlm import Arrays, OutputBackward, OutputSpec, option
from nnlm_plugins.labelled_rows import BIAS, SKIP, logistic_losses, new_table
from nnlm_plugins.word_rows import (
    WordRows,
    new_tickets,
    noise_distribution,
    power_option,
    ticket_owners,
)


@dataclass(frozen=True)
class NegativeSampling(WordRows):
    """Negative sampling. Its training loss is not a cross entropy."""

    negatives: int = option(
        5, "how many random (noise) words each target is told apart from", at_least=1, at_most=1000
    )
    power: float = power_option()

    independent_cases: ClassVar[bool] = True

    def initialise(self, spec: OutputSpec) -> Arrays:
        return new_table(len(spec.counts), spec) | new_tickets(spec.counts, self.power)

    def draw_noise(self, arrays: Arrays, cases: int, rng: np.random.Generator) -> np.ndarray:
        """(cases, K) words."""
        return ticket_owners(arrays, rng.random((cases, self.negatives)))

    def forward(
        self, arrays: Arrays, hidden: np.ndarray, targets: np.ndarray, rng: np.random.Generator
    ) -> tuple[float, OutputBackward]:
        noise = self.draw_noise(arrays, len(targets), rng)
        rows = np.column_stack([targets, np.where(noise == targets[:, None], SKIP, noise)])
        losses, backward = logistic_losses(arrays, hidden, rows, rows == targets[:, None])
        return float(losses.sum()), backward

    def offsets(self, arrays: Arrays) -> np.ndarray:
        """Scores estimate log p - log q, so log q is put back."""
        return np.log(noise_distribution(arrays)) + arrays.get(BIAS, 0)
