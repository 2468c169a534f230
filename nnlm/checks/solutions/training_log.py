"""What is noted while a port trains: its first calls in full, and every pass in brief."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from nnlm.checks.solutions import material, passes, steps
from nnlm.checks.solutions.epochs import FEWEST_STEPS
from nnlm.checks.solutions.passes import Pass
from nnlm.checks.solutions.recordings import Record
from nnlm.files.octave_arrays import WEIGHTS

_ALL_JUDGED, _LATER_JUDGED_EVERY = 300, 50  # steps
_IN_A_ROW = 3  # a fresh start of the weights looks like up to two stray steps


class TrainingLog:
    def __init__(self) -> None:
        self.passes: list[Pass] = []
        self.cases = 0  # in the training data that they last read
        self.version = 0  # how often the weights have changed
        self.last: Record = {}  # the weights at the end of the latest training, and its model
        self.stray: str | None = None  # what a later step got wrong: an array, or the whole update
        self._numbers = itertools.count(1)
        self._training = 0
        self._asked = 0
        self._changes: dict[int, int] = defaultdict(int)  # by training
        self._calls: dict[int, list[Record]] = defaultdict(list)  # the first ones, by training
        self._closed: set[int] = set()  # the trainings whose first calls are complete
        self._ended: set[int] = set()
        self._group: list[Record] = []  # the calls with the present weights
        self._before: Record | None = None  # the weights before those, unless they were no step
        self._strays: list[str] = []

    @property
    def has_trained(self) -> bool:
        return any(changes >= FEWEST_STEPS for changes in self._changes.values())

    @property
    def first_calls(self) -> list[Record]:
        """Of the first training in earnest, or else of the one that got furthest."""
        in_earnest = [n for n in self._calls if self._changes[n] >= FEWEST_STEPS]
        if in_earnest:
            return self._calls[in_earnest[0]]
        furthest = max(reversed(self._calls), key=self._changes.__getitem__, default=0)
        return self._calls.get(furthest, [])

    @property
    def is_first_call(self) -> bool:
        return self._training not in self._calls

    @property
    def is_under_way(self) -> bool:
        """Whether the present cell, file or function is training in earnest."""
        return self._changes[self._training] >= FEWEST_STEPS

    @contextmanager
    def asking_for(self, epochs: int) -> Iterator[None]:
        """A call of a function that takes epochs is a training of its own."""
        outer = self._training, self._asked
        self._training = next(self._numbers)
        self._asked = epochs
        try:
            yield
        finally:
            self._training, self._asked = outer

    def next_training(self) -> None:
        self._training = next(self._numbers)

    def note(self, call: Record) -> None:
        changed = self._changed(call)
        calls = self._calls[self._training]
        if changed in (1, 2):  # no step, but a check of a gradient by finite differences
            nudged = self._group.pop()
            self.passes.pop()
            if calls and calls[-1] is nudged:
                call = calls.pop() | call
        elif changed:
            self._changes[self._training] += bool(calls)
            self._end_version(call)
        self._group.append(call)
        self._keep_in_full(call, calls)
        loss, bias, descent = passes.measured(call)
        figures = self.version, self._training, self._asked, self.cases, loss
        self.passes.append(Pass(*figures, call["input_batch"], bias, descent))

    def note_end(self, weights: Record) -> None:
        """Their arrays as they stand at the end of a training. A step may have changed those."""
        if self.is_under_way and self._training not in self._ended:
            self._ended.add(self._training)
            has_stepped = self._changed(weights) > 2
            self.last = {name: weights[name] for name in WEIGHTS}
            self.last["version"] = self.version + has_stepped

    def _changed(self, call: Record) -> float:
        """How many weights differ from those of the call before."""
        if not self._group:
            return 0
        last = self._group[-1]
        if any(call[name].shape != last[name].shape for name in WEIGHTS):
            return np.inf
        return sum(_count_changes(call[name], last[name]) for name in WEIGHTS)

    def _end_version(self, following: Record) -> None:
        is_judged = self.version < _ALL_JUDGED or self.version % _LATER_JUDGED_EVERY == 0
        stray = None
        if is_judged and not self.stray:
            stray = steps.stray_array(self._group, self._before, following)
            self._strays = [*self._strays, stray] if stray else []
            if len(self._strays) == _IN_A_ROW:
                self.stray = stray
        is_first_stray = stray == steps.UPDATE and len(self._strays) == 1
        self._before = None if is_first_stray else self._group[-1]
        self._group = []
        self.version += 1

    def _keep_in_full(self, call: Record, calls: list[Record]) -> None:
        changes = self._changes[self._training]
        if calls and self._training not in self._closed:
            is_fresh_start = _has_same_bias(call, calls[0]) and not _has_same_bias(call, calls[-1])
            is_later = self.has_trained and self.first_calls is not calls
            has_enough = changes > material.MOST_STEPS or len(calls) == material.MOST_CALLS
            if is_fresh_start or is_later or has_enough:
                self._closed.add(self._training)
        if self._training not in self._closed:
            calls.append(call)


def _count_changes(first: np.ndarray, second: np.ndarray) -> Any:
    return np.count_nonzero((first != second) & (first == first))  # NaN stays NaN


def _has_same_bias(first: Record, second: Record) -> bool:
    return np.array_equal(first["output_bias"], second["output_bias"])
