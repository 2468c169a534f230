"""Sampled softmax and noise-contrastive estimation.

The cases of a batch share their noise words, so all the noise's scores are one matrix product.
B cases, K noise draws of which U are distinct, and hidden vectors of H numbers.
"""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from nnlm import Arrays, Gradients, OutputBackward, OutputSpec, Rows, logistic, matmul, option
from nnlm_plugins import word_rows
from nnlm_plugins.labelled_rows import BIAS, TABLE, log_logistic
from nnlm_plugins.word_rows import WordRows, new_tickets, noise_distribution, ticket_owners

_SATURATED = 40.0  # beyond this, log(1 + exp(z)) is z to every digit


class Scores(NamedTuple):
    """z = score - log(K q), where K q is how often a word is expected among the noise."""

    targets: np.ndarray  # (B,)
    log_expected: np.ndarray  # (B,): the log(K q) that was taken from each target's score
    noise: np.ndarray  # (B, U); `loss` may overwrite it
    times: np.ndarray  # (U,): how often each noise word was drawn
    hits: tuple[np.ndarray, np.ndarray]  # the places in `noise` where it is the case's target


@dataclass(frozen=True)
class SharedNoise(WordRows):
    noise: int = option(
        512, "how many random (noise) words a batch shares", at_least=1, at_most=100_000
    )
    power: float = word_rows.power_option()
    first_guess: str = option(
        "frequencies",
        "whether the output biases start equal, or at the words' frequencies",
        choices=("uniform", "frequencies"),
        kw_only=True,
    )

    def initialise(self, spec: OutputSpec) -> Arrays:
        table = spec.draw(len(spec.counts), spec.hidden_size)
        bias = self.first_biases(spec)
        if self.first_guess == "uniform":
            bias -= np.log(len(bias))  # NCE reads exp(score) as a probability
        return {TABLE: table, BIAS: bias} | new_tickets(spec.counts, self.power)

    def loss(self, z: Scores) -> tuple[float, np.ndarray, np.ndarray]:
        """Summed over the batch; and its derivatives by `z.targets` and `z.noise`."""
        raise NotImplementedError

    def forward(
        self, arrays: Arrays, hidden: np.ndarray, targets: np.ndarray, rng: np.random.Generator
    ) -> tuple[float, OutputBackward]:
        evenly_spaced = (np.arange(self.noise) + rng.random()) / self.noise  # less variance
        noise, times = np.unique(ticket_owners(arrays, evenly_spaced), return_counts=True)  # (U,)
        B = len(targets)
        words = np.concatenate([targets, noise])  # (B + U,)
        rows = arrays[TABLE][words]  # (B + U, H)
        log_expected = np.log(self.noise * noise_distribution(arrays, words)).astype(hidden.dtype)
        offsets = arrays[BIAS][words] - log_expected  # (B + U,)
        z_targets = np.vecdot(hidden, rows[:B]) + offsets[:B]  # (B,)
        z_noise = matmul(hidden, rows[B:].T)  # (B, U)
        z_noise += offsets[B:]
        times = times.astype(hidden.dtype)
        hits = _hits(targets, noise)
        z = Scores(z_targets, log_expected[:B], z_noise, times, hits)
        loss, d_targets, d_noise = self.loss(z)

        def backward() -> tuple[np.ndarray, Gradients]:
            d_hidden = d_targets[:, None] * rows[:B] + matmul(d_noise, rows[B:])  # (B, H)
            d_rows = np.concatenate([d_targets[:, None] * hidden, matmul(d_noise.T, hidden)])
            d_biases = np.concatenate([d_targets, d_noise.sum(axis=0)])  # (B + U,)
            return d_hidden, {TABLE: Rows(words, d_rows), BIAS: Rows(words, d_biases)}

        return loss, backward


def _hits(targets: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The cases whose target is among the sorted noise words, and its place there."""
    places = np.searchsorted(noise[:-1], targets)
    cases = np.flatnonzero(noise[places] == targets)
    return cases, places[cases]


@dataclass(frozen=True)
class SampledSoftmax(SharedNoise):
    """A softmax over the target and some noise words. Its training loss is not a cross entropy."""

    independent_cases: ClassVar[bool] = True

    def loss(self, z: Scores) -> tuple[float, np.ndarray, np.ndarray]:
        """Bengio and Senecal (2008); Jean et al. (2015).

        The noise stands for all the other words. The target is always there, and so keeps its
        plain score: correcting it too would favour the common words.
        """
        targets = z.targets + z.log_expected  # (B,)
        p = z.noise  # (B, U): in place, it becomes the noise words' probabilities
        p[z.hits] = -np.inf
        top = np.maximum(targets, p.max(axis=1))  # (B,); the shift prevents overflow
        p -= top[:, None]
        np.exp(p, out=p)
        p *= z.times
        totals = np.exp(targets - top) + p.sum(axis=1)  # (B,)
        p *= 1 / totals[:, None]
        log_p = targets - top - np.log(totals)  # (B,): of the targets
        return -float(log_p.sum()), np.expm1(log_p), p


@dataclass(frozen=True)
class NCE(SharedNoise):
    """Noise-contrastive estimation: tell the target from noise. Its loss is not a cross entropy."""

    independent_cases: ClassVar[bool] = True

    def loss(self, z: Scores) -> tuple[float, np.ndarray, np.ndarray]:
        """Mnih and Teh (2012). z is the log of the odds that a word is the target."""
        loss = -log_logistic(z.targets).sum()
        odds = z.noise  # (B, U): in place, it becomes the odds, and then their derivative
        if odds.max() > _SATURATED:
            loss += np.maximum(odds - _SATURATED, 0).sum(axis=0) @ z.times
            np.minimum(odds, _SATURATED, out=odds)
        np.exp(odds, out=odds)
        totals = 1 + odds  # (B, U): 1 / the chance of being noise
        odds /= totals
        odds *= z.times
        loss += np.log(totals, out=totals).sum(axis=0) @ z.times
        return float(loss), logistic(z.targets) - 1, odds
