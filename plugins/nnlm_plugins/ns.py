"""Negative sampling: tell the target from a few noise words."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from nnlm import Arrays, OutputBackward, OutputSpec, log_softmax, logistic, option
from nnlm_plugins import word_rows
from nnlm_plugins.labelled_rows import BIAS, SKIP, TABLE, log_logistic, logistic_losses, new_table
from nnlm_plugins.word_rows import WordRows, new_tickets, noise_distribution, ticket_owners

# (1,): K. A model of format 3 or older lacks it, and keeps its plain softmax of score + log q.
DRAWS = "noise_draws"
_SMALLEST_TOTAL = 1e-30  # below this, its terms have lost digits in float32


@dataclass(frozen=True)
class NegativeSampling(WordRows):
    """Negative sampling. Its training loss is not a cross entropy."""

    negatives: int = option(
        5, "how many random (noise) words each target is told apart from", at_least=1, at_most=1000
    )
    power: float = word_rows.power_option()

    independent_cases: ClassVar[bool] = True

    def initialise(self, spec: OutputSpec) -> Arrays:
        arrays = new_table(len(spec.counts), spec)
        arrays |= new_tickets(spec.counts, self.power)
        arrays[DRAWS] = np.array([self.negatives])
        if spec.bias and self.first_guess == "frequencies":
            log_odds = np.log(spec.counts / (spec.counts.sum() - spec.counts))  # (V,)
            arrays[BIAS] = log_odds - self.offsets(arrays)
        return arrays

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
        """A word is noise K q (1 - p) times a case, as a draw of the target is skipped.

        So its score plus log(K q) learns to be log(p / (1 - p)), and the logistic of that is p.
        """
        return np.log(arrays.get(DRAWS, 1) * noise_distribution(arrays)) + arrays.get(BIAS, 0)

    def log_probs(self, arrays: Arrays, hidden: np.ndarray) -> np.ndarray:
        z = hidden @ arrays[TABLE].T + self.offsets(arrays).astype(hidden.dtype)  # (B, V)
        return log_softmax(log_logistic(z) if DRAWS in arrays else z)

    def target_log_probs(
        self, arrays: Arrays, hidden: np.ndarray, targets: np.ndarray
    ) -> np.ndarray:
        if DRAWS not in arrays:
            return super().target_log_probs(arrays, hidden, targets)
        totals = sum(logistic(z).sum(axis=0) for z in self.score_blocks(arrays, hidden))  # (B,)
        if not np.all(totals > _SMALLEST_TOTAL):
            return self.log_probs(arrays, hidden)[np.arange(len(targets)), targets]
        return log_logistic(self.target_scores(arrays, hidden, targets)) - np.log(totals)
