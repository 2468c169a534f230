"""The course's momentum on a large table, touching only the rows that a batch uses.

A row with no gradient for k steps moves by `-rate * velocity * (m + m^2 + ... + m^k)`, and its
velocity shrinks to `m^k velocity`. So it can catch up in one go, just before it is read.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numba.extending import register_jitable

from nnlm.compiling import compiled
from nnlm.model.gradients import Gradient, Gradients, Rows
from nnlm.model.protocols import Arrays
from nnlm.training.batches import batches, stretches
from nnlm.training.protocol import Job, Step

_AT_REST = np.iinfo(np.int64).max  # in place of a step, for a row with no velocity


class LazyRows:
    """Stands in for a table while training. `table[indices]` gives those rows, up to date."""

    def __init__(self, weights: np.ndarray, velocity: np.ndarray, momentum: float, rate: float):
        self.shape, self.dtype, self.ndim = weights.shape, weights.dtype, weights.ndim
        self._weights, self._step = weights, 0
        rows, speeds = weights.reshape(len(weights), -1), velocity.reshape(len(weights), -1)
        steps = np.where(speeds.any(axis=1), 0, _AT_REST)  # up to which each row has moved
        self._state = rows, speeds, steps, float(momentum), float(rate)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, indices: Any) -> np.ndarray:
        if not (isinstance(indices, np.ndarray) and indices.dtype.kind in "iu"):
            return np.asarray(self)[indices]
        rows = _current_rows(*self._state, self._step, self._checked(indices))
        return rows.reshape(indices.shape + self.shape[1:])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        """The whole table, which is right but slow."""
        self.settle()
        return np.array(self._weights, dtype, copy=copy)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(np.asarray(self), name)

    def step(self, gradient: Gradient | None) -> None:
        if gradient is not None and len(gradient[0] if isinstance(gradient, Rows) else gradient):
            every_row = not isinstance(gradient, Rows)
            indices, values = (np.arange(len(self)), gradient) if every_row else gradient
            values = np.ascontiguousarray(values, self.dtype).reshape(len(indices), -1)
            _push(*self._state, self._step, self._checked(indices), values)
        self._step += 1

    def settle(self) -> None:
        """Bring every row up to date, for whoever looks next."""
        _settle(*self._state, self._step, 1e-3 * float(np.finfo(self.dtype).eps))

    def _checked(self, indices: np.ndarray) -> np.ndarray:
        """Compiled code does not check bounds."""
        if indices.size and not -len(self) <= indices.min() <= indices.max() < len(self):
            raise IndexError(f"an index is out of bounds for a table of {len(self)} rows")
        return np.ascontiguousarray(indices, np.int64).ravel()


def prepare(job: Job, batchsize: int, names: list[str]) -> None:
    """Compile now, while Ctrl-C still acts at once. With no velocity and no rate, nothing moves."""
    tables = {
        n: LazyRows(a, np.zeros(a.shape, a.dtype), 0.0, 0.0)
        for n, a in job.arrays.items()
        if n in names
    }
    arrays: Any = job.arrays | tables
    examples, _ = next(batches(job, 1, batchsize))
    job.network.loss_and_gradients(arrays, examples, np.random.default_rng(0))
    for table in tables.values():
        table.step(Rows(np.zeros(1, int), np.zeros((1, *table.shape[1:]))))
        table.settle()


def epoch(
    job: Job,
    number: int,
    cursor: int,
    batchsize: int,
    momentum: float,
    rate: float,
    names: list[str],
    update_others: Callable[[Arrays, Gradients, Arrays, float], None],
) -> Iterator[Step]:
    tables = {}
    for name in names:
        velocity = job.state.setdefault(
            name, np.zeros(job.arrays[name].shape, job.arrays[name].dtype)
        )
        tables[name] = LazyRows(job.arrays[name], velocity, momentum, rate)
    for stretch in stretches(job, number, cursor, batchsize):
        arrays: Any = job.arrays | tables
        for examples, fraction, cursor in stretch:
            loss, gradients = job.network.loss_and_gradients(arrays, examples, job.rng)
            for name, table in tables.items():
                table.step(gradients.pop(name, None))
            learning = {name: g for name, g in gradients.items() if name not in job.frozen}
            update_others(job.arrays, learning, job.state, job.progress(number, fraction))
            if is_last := cursor == stretch[-1].number:
                for table in tables.values():
                    table.settle()
            yield Step(loss, batchsize, fraction, cursor, settled=is_last)


@register_jitable
def _coasting(missed: int, momentum: float, rate: float) -> tuple[float, float]:
    """Over so many steps with no gradient: the way gone by a unit of velocity, and its decay."""
    decay = momentum ** max(missed, 0)  # a row at rest has missed nothing
    return rate * momentum * (1 - decay) / (1 - momentum), decay


@compiled(fastmath={"contract"})
def _current_rows(
    rows: np.ndarray,
    speeds: np.ndarray,
    steps: np.ndarray,
    momentum: float,
    rate: float,
    step: int,
    indices: np.ndarray,
) -> np.ndarray:
    result = np.empty((len(indices), rows.shape[1]), rows.dtype)
    for i, index in enumerate(indices):
        row, speed = rows[index], speeds[index]
        way = rows.dtype.type(_coasting(step - steps[index], momentum, rate)[0])
        for j in range(len(row)):
            result[i, j] = row[j] - way * speed[j]
    return result


@compiled(fastmath={"contract"})
def _push(
    rows: np.ndarray,
    speeds: np.ndarray,
    steps: np.ndarray,
    momentum: float,
    rate: float,
    step: int,
    indices: np.ndarray,
    values: np.ndarray,
) -> None:
    """Take step `step + 1`. The update is linear, so a repeated row just adds its share."""
    real = rows.dtype.type
    for i, index in enumerate(indices):
        row, speed, gradient = rows[index], speeds[index], values[i]
        way, decay = _coasting(step + 1 - steps[index], momentum, rate)
        steps[index] = step + 1
        for j in range(len(row)):
            row[j] -= real(way) * speed[j] + real(rate) * gradient[j]
            speed[j] = real(decay) * speed[j] + gradient[j]


@compiled(fastmath={"contract", "reassoc"})
def _settle(
    rows: np.ndarray,
    speeds: np.ndarray,
    steps: np.ndarray,
    momentum: float,
    rate: float,
    step: int,
    negligible: float,
) -> None:
    """A row whose remaining way is negligible comes to rest, and then costs nothing."""
    for index in range(len(rows)):
        if steps[index] != _AT_REST:
            row, speed, real = rows[index], speeds[index], rows.dtype.type
            way, decay = _coasting(step - steps[index], momentum, rate)
            steps[index], left = step, real(0)
            for j in range(len(row)):
                row[j] -= real(way) * speed[j]
                speed[j] *= real(decay)
                left += abs(speed[j])
            if left * rate * momentum / (1 - momentum) <= negligible * len(speed):
                speed[:], steps[index] = 0, _AT_REST
