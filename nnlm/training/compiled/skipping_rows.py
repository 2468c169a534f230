"""Adam on a large table, touching only the rows that a batch uses.

Dense Adam lets a row drift on along its fading mean. Here the first step that does not use a row
moves it by all of that drift at once, and it then rests. Its mean square and its weight decay
catch up when it is next used. docs/objectives.md says how this differs from the dense update.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from numba.extending import register_jitable

from nnlm.compiling import compiled
from nnlm.cores import threads_at_hand
from nnlm.model.gradients import Gradient
from nnlm.model.protocols import Arrays
from nnlm.training.compiled import loops
from nnlm.training.compiled.rows import checked_rows
from nnlm.training.rules import AdamRule, Memory, adam_direction

_SWEPT_ROWS = 256  # at each step, so that rows which are never used decay too
_NEIGHBOURS = 8  # rows that go to the same thread, as their counters share a cache line


class SkippingRows:
    """Its weights are always fit to read, so the network needs no stand-in."""

    stand_in = None

    def __init__(
        self, name: str, weights: np.ndarray, memory: Memory, state: Arrays, rule: AdamRule
    ) -> None:
        rows = len(weights)
        # Steps taken, and the logarithm of all weight decay: so far, and as each row has had them.
        self._clock = state.setdefault(f"{name}.clock", np.zeros(2))
        self._used_at = state.setdefault(f"{name}.used_at", np.zeros(rows, np.int64))
        self._decayed = state.setdefault(f"{name}.decayed", np.zeros(rows))
        self._table = weights.reshape(rows, -1)
        self._memory = tuple(array.reshape(rows, -1) for array in memory)
        self._places = np.full(rows, -1, np.int64)  # of each row's gradient, during a step
        self._drifting = [np.flatnonzero(self._used_at == self._clock[0])]
        if not self._clock[0] and not np.any(state.get("steps")):  # else dense Adam began the run
            self._drifting = [np.zeros(0, np.int64)]

    @staticmethod
    def trial_stand_in(weights: np.ndarray) -> np.ndarray:
        return weights

    def tasks(self, gradients: list[Gradient], rule: AdamRule) -> list[Callable[[], None]]:
        """One for each thread. A row's result does not depend on which of them takes it."""
        parts = [checked_rows(g, self._table) for g in gradients]
        indices, values = zip(*parts, strict=True)
        drifting = np.concatenate(self._drifting)
        self._drifting = []
        step = int(self._clock[0]) + 1
        decay = float(self._clock[1])
        self._clock[:] = step, decay + math.log(max(rule.kept, 1e-30))
        rows = self._table, self._memory, self._used_at, self._decayed, self._places
        times = step, decay, float(self._clock[1])

        def take(share: int, shares: int) -> None:
            used = _step_rows(rows, (indices, values), drifting, rule, times, (share, shares))
            self._drifting.append(used)

        shares = threads_at_hand() if self._table.shape[1] > 1 else 1
        return [partial(take, share, shares) for share in range(shares)]

    def settle(self) -> None:
        """There is nothing that a reader would have to wait for."""


@compiled(*loops.SOURCES, nogil=True, error_model="numpy")
def _step_rows(
    rows: tuple, gradients: tuple, drifting: np.ndarray, rule: AdamRule, times: tuple, share: tuple
) -> np.ndarray:
    """Take step `step` on one share of the rows. Returns those that it used."""
    table, (means, squares), used_at, decayed, places = rows
    step, decay_before, decay_after = times
    used, totals = _summed_rows(gradients, places, share)
    drift = table.dtype.type(rule.rate * (1 - rule.mean_share) / rule.mean_share)
    for row in drifting:
        if _is_ours(row, share) and places[row] < 0:
            weights = table[row]
            mean = means[row]
            square = squares[row]
            for j in range(len(weights)):
                weights[j] -= drift * adam_direction(mean[j], square[j], rule)
                mean[j] = 0
    for place, row in enumerate(used):
        missed = step - 1 - used_at[row]
        if missed > 0:
            _scale(squares[row], (1 - rule.square_share) ** missed)
            _scale(table[row], math.exp(decay_before - decayed[row]))
        loops.apply_rule(table[row], (means[row], squares[row]), totals[place], rule)
        used_at[row] = step
        decayed[row] = decay_after
        places[row] = -1
    for count in range(min(_SWEPT_ROWS, len(table)) if decay_after else 0):
        row = (step * _SWEPT_ROWS + count) % len(table)
        if _is_ours(row, share):
            _scale(table[row], math.exp(decay_after - decayed[row]))
            decayed[row] = decay_after
    return used


@register_jitable
def _summed_rows(parts: tuple, places: np.ndarray, share: tuple) -> tuple[np.ndarray, np.ndarray]:
    """This share's distinct rows, and the sum of each one's gradients, in the order given."""
    (indices, values), most = parts, 0
    for part in indices:
        most += len(part)
    used = np.empty(most, np.int64)
    count = 0
    for part in indices:
        for row in part:
            if _is_ours(row, share) and places[row] < 0:
                used[count], places[row] = row, count
                count += 1
    totals = np.zeros((count, values[0].shape[1]), values[0].dtype)
    for number in range(len(indices)):
        part, gradients = indices[number], values[number]
        for i in range(len(part)):
            if _is_ours(part[i], share):
                total, gradient = totals[places[part[i]]], gradients[i]
                for j in range(len(total)):
                    total[j] += gradient[j]
    return used[:count], totals


@register_jitable
def _is_ours(row: int, share: tuple[int, int]) -> bool:
    ours, shares = share
    return row // _NEIGHBOURS % shares == ours


@register_jitable
def _scale(row: np.ndarray, factor: float) -> None:
    rounded = row.dtype.type(factor)
    for j in range(len(row)):
        row[j] *= rounded
