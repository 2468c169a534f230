"""A rule's step on every array, compiled, and in pieces that share the cores."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from nnlm.compiling import compiled
from nnlm.cores import even_slices, spread
from nnlm.model.gradients import Gradient, Gradients, Rows, add_rows, size_of
from nnlm.training.compiled import loops
from nnlm.training.compiled.coasting_rows import CoastingRows
from nnlm.training.compiled.rows import checked_rows, plain
from nnlm.training.compiled.skipping_rows import SkippingRows
from nnlm.training.protocol import Job
from nnlm.training.rules import AdamRule, Memory, MomentumRule, Rule

Task = Callable[[], None]

TABLE_UPDATES: dict[type, Any] = {MomentumRule: CoastingRows, AdamRule: SkippingRows}
_WORTH_SHARING = 200_000  # values of a step's gradients
_PIECE = 1 << 17  # values that a thread takes at a time
_CHUNK = 1024  # values whose gradient is summed at a time, in the fastest cache


class CompiledUpdate:
    def __init__(self, job: Job, trainer: Any, tables: Sequence[str]) -> None:
        self._job = job
        self._trainer = trainer
        self._tables = tables
        self._rule = trainer.weight_rule({}, 0.0)  # for its kind, and what never changes
        self._updates = {n: self._update_of(n, job.arrays[n], job.state) for n in tables}
        self.stand_ins = {n: t.stand_in for n, t in self._updates.items() if t.stand_in is not None}

    def step(self, parts: list[Gradients], progress: float) -> None:
        job = self._job
        rule = loops.in_precision(self._trainer.weight_rule(job.state, progress), job.arrays)
        tasks = []
        values = 0
        for name, gradients in self._by_array(parts).items():
            if name not in self._updates:
                self._updates[name] = self._update_of(name, job.arrays[name], job.state)
            own_rule = self._trainer.rule_for(job.arrays[name], rule)
            tasks += self._updates[name].tasks(gradients, own_rule)
            values += sum(map(size_of, gradients))
        if values < _WORTH_SHARING:
            tasks = [partial(_in_turn, tasks)]
        spread(lambda task: task(), tasks)

    def settle(self) -> None:
        for update in self._updates.values():
            update.settle()

    def compile(self, parts: list[Gradients]) -> None:
        """Take a step on one row of each array, copied."""
        rule = loops.in_precision(self._rule, self._job.arrays)
        for name, gradients in self._by_array(parts).items():
            row = self._job.arrays[name][:1].copy()
            like = [Rows(np.zeros(1, int), row) if isinstance(g, Rows) else row for g in gradients]
            update = self._update_of(name, row, {})
            _in_turn(update.tasks(like, rule))
            update.settle()

    def _update_of(self, name: str, weights: np.ndarray, state: dict[str, np.ndarray]) -> Any:
        memory = self._trainer.rule_memory(state, name, weights)
        if name not in self._tables:
            return _Whole(weights, memory)
        return TABLE_UPDATES[type(self._rule)](name, weights, memory, state, self._rule)

    def _by_array(self, parts: list[Gradients]) -> dict[str, list[Gradient]]:
        """An array with no gradient sits the step out, as it does in NumPy."""
        gradients: dict[str, list[Gradient]] = {}
        for part in parts:
            for name, gradient in part.items():
                if name not in self._job.frozen:
                    gradients.setdefault(name, []).append(gradient)
        return gradients


def _in_turn(tasks: list[Task]) -> None:
    for task in tasks:
        task()


class _Whole:
    """An array of which every weight moves at every step."""

    def __init__(self, weights: np.ndarray, memory: Memory) -> None:
        self._weights = weights
        self._flat = weights.reshape(-1)
        self._memory = tuple(array.reshape(-1) for array in memory)
        self._pieces = even_slices(weights.size, weights.size // _PIECE)

    def tasks(self, gradients: list[Gradient], rule: Rule) -> list[Task]:
        weights = self._weights
        whole = []
        total = None
        for gradient in gradients:
            if not isinstance(gradient, Rows):
                whole.append(self._flattened(gradient))
                continue
            if total is None:
                whole.append(total := np.zeros(weights.size, weights.dtype))
            _add_rows(total.reshape(len(weights), -1), *checked_rows(gradient, weights))
        arrays = self._flat, self._memory, tuple(whole)
        return [partial(_step_range, *arrays, rule, at.start, at.stop) for at in self._pieces]

    def settle(self) -> None:
        """It is always up to date."""

    def _flattened(self, gradient: np.ndarray) -> np.ndarray:
        if np.shape(gradient) != self._weights.shape:  # NumPy's own error, if it does not fit
            gradient = np.broadcast_to(gradient, self._weights.shape)
        return plain(gradient, self._weights.dtype).reshape(-1)


@compiled(*loops.SOURCES, nogil=True)
def _add_rows(total: np.ndarray, indices: np.ndarray, values: np.ndarray) -> None:
    add_rows(total, indices, values)


@compiled(*loops.SOURCES, nogil=True, error_model="numpy")
def _step_range(
    weights: np.ndarray, memory: Memory, gradients: tuple, rule: Rule, start: int, stop: int
) -> None:
    room = np.empty(_CHUNK, weights.dtype)
    for first in range(start, stop, _CHUNK):
        chunk = slice(first, min(first + _CHUNK, stop))
        total = gradients[0][chunk]
        for part in range(1, len(gradients)):
            more = gradients[part][chunk]
            for i in range(len(more)):
                room[i] = total[i] + more[i] if part == 1 else room[i] + more[i]
        total = total if len(gradients) == 1 else room[: len(total)]
        loops.apply_rule(weights[chunk], loops.flat_range(memory, chunk), total, rule)
