"""The course's momentum on a large table, touching only the rows that a batch uses.

A row with no gradient for k steps moves by `-rate * velocity * (m + m^2 + ... + m^k)`, and its
velocity shrinks to `m^k velocity`. So it can catch up in one go, just before it is read.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba.extending import register_jitable

from nnlm.compiling import compiled
from nnlm.model.gradients import Gradient
from nnlm.model.protocols import Arrays
from nnlm.training.compiled.rows import checked_indices, checked_rows
from nnlm.training.rules import Memory, MomentumRule

_AT_REST = np.iinfo(np.int64).max  # in place of a step, for a row with no velocity
# The rows, their velocities, the step up to which each has moved, the momentum and the rate.
_Table = tuple[np.ndarray, np.ndarray, np.ndarray, float, float]


class CoastingRows:
    def __init__(
        self, name: str, weights: np.ndarray, memory: Memory, state: Arrays, rule: MomentumRule
    ) -> None:
        self.weights = weights
        self._step = 0
        self.stand_in = StandIn(weights, self.current)
        rows = weights.reshape(len(weights), -1)
        speeds = memory[0].reshape(len(weights), -1)
        steps = np.where(speeds.any(axis=1), 0, _AT_REST)
        self._table = rows, speeds, steps, float(rule.momentum), float(rule.rate)

    @staticmethod
    def trial_stand_in(weights: np.ndarray) -> "StandIn":
        """One that fails when it is read whole, which would be slower than moving every row."""
        return _RowsOnly(weights, weights.__getitem__)

    def current(self, indices: np.ndarray) -> np.ndarray:
        """Those rows, up to date. Nothing is changed, so several threads may ask at once."""
        rows = _current_rows(self._table, self._step, checked_indices(indices, len(self.weights)))
        return rows.reshape(indices.shape + self.weights.shape[1:])

    def tasks(self, gradients: list[Gradient], rule: MomentumRule) -> list[Callable[[], None]]:
        def step() -> None:
            for gradient in gradients:
                _push(self._table, self._step, *checked_rows(gradient, self.weights))
            self._step += 1

        return [step]

    def settle(self) -> None:
        """Bring every row up to date, for whoever looks next."""
        _settle(self._table, self._step, 1e-3 * float(np.finfo(self.weights.dtype).eps))


class StandIn(np.lib.mixins.NDArrayOperatorsMixin):
    """What the network reads. `table[indices]` is quick; any other use is right, but slow."""

    def __init__(self, weights: np.ndarray, current: Callable[[np.ndarray], np.ndarray]) -> None:
        self._current = current
        self.shape = weights.shape
        self.dtype = weights.dtype
        self.ndim = weights.ndim

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, indices: Any) -> np.ndarray:
        if isinstance(indices, np.ndarray) and indices.dtype.kind in "iu":
            return self._current(indices)
        return np.asarray(self)[indices]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self[np.arange(len(self))], dtype)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **keywords: Any) -> Any:
        arrays = (np.asarray(x) if isinstance(x, StandIn) else x for x in inputs)
        return getattr(ufunc, method)(*arrays, **keywords)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(np.asarray(self), name)


class _RowsOnly(StandIn):
    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        raise TypeError("the whole table is read")


@register_jitable
def _coasting(missed: int, momentum: float, rate: float) -> tuple[float, float]:
    """Over so many steps with no gradient: the way gone by a unit of velocity, and its decay."""
    decay = momentum ** max(missed, 0)  # a row at rest has missed nothing
    return rate * momentum * (1 - decay) / (1 - momentum), decay


@compiled(nogil=True, fastmath={"contract"})
def _current_rows(table: _Table, step: int, indices: np.ndarray) -> np.ndarray:
    rows, speeds, steps, momentum, rate = table
    result = np.empty((len(indices), rows.shape[1]), rows.dtype)
    for i, index in enumerate(indices):
        row, speed = rows[index], speeds[index]
        way = rows.dtype.type(_coasting(step - steps[index], momentum, rate)[0])
        for j in range(len(row)):
            result[i, j] = row[j] - way * speed[j]
    return result


@compiled(nogil=True, fastmath={"contract"})
def _push(table: _Table, step: int, indices: np.ndarray, values: np.ndarray) -> None:
    """Take step `step + 1`. The update is linear, so a repeated row just adds its share."""
    rows, speeds, steps, momentum, rate = table
    real = rows.dtype.type
    for i, index in enumerate(indices):
        row = rows[index]
        speed = speeds[index]
        gradient = values[i]
        way, decay = _coasting(step + 1 - steps[index], momentum, rate)
        steps[index] = step + 1
        for j in range(len(row)):
            row[j] -= real(way) * speed[j] + real(rate) * gradient[j]
            speed[j] = real(decay) * speed[j] + gradient[j]


@compiled(nogil=True, fastmath={"contract", "reassoc"})
def _settle(table: _Table, step: int, negligible: float) -> None:
    """A row whose remaining way is negligible comes to rest, and then costs nothing."""
    rows, speeds, steps, momentum, rate = table
    for index in range(len(rows)):
        if steps[index] != _AT_REST:
            row = rows[index]
            speed = speeds[index]
            real = rows.dtype.type
            way, decay = _coasting(step - steps[index], momentum, rate)
            steps[index] = step
            left = real(0)
            for j in range(len(row)):
                row[j] -= real(way) * speed[j]
                speed[j] *= real(decay)
                left += abs(speed[j])
            if left * rate * momentum / (1 - momentum) <= negligible * len(speed):
                speed[:], steps[index] = 0, _AT_REST
