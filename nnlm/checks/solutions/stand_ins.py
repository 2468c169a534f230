"""What a Python port meets in place of `data.mat` and of its own `fprop`.

Its other routines get right states, and so are judged apart from `fprop`.
"""

import functools
import inspect
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from nnlm.checks.solutions import material
from nnlm.checks.solutions.calls import Call, seen_call
from nnlm.checks.solutions.evidence import Unfit
from nnlm.checks.solutions.recordings import Record
from nnlm.checks.solutions.steps import same_weights

FORWARD = ("fprop", "forward_propagate", "forward_propagation", "forward_pass", "forward")

Function = Callable[..., Any]


class Enough(BaseException):
    """Ends their training. Their `except Exception` does not catch it."""


class StandIns:
    """While their program is being loaded, a statement ends as soon as it calls `fprop`."""

    def __init__(self, data_file: Path) -> None:
        self.call: Call | None = None  # how their training calls fprop
        self.unfit: Unfit | None = None  # or why that could not be told
        self.calls: list[Record] = []
        self.steps = self.cases = 0
        self._data_file, self._is_full_size = data_file, False
        self._fprop: Function = _enough
        self._write_data(material.PYTHON_BATCHSIZE)
        _redirect_reading(data_file)

    def watch(self, name: str, value: Any) -> Any:
        """What a global of theirs is set to."""
        if inspect.isclass(value):
            for method in vars(value).keys() & {*FORWARD, "load_data"}:
                setattr(value, method, self.watch(method, vars(value)[method]))
        if isinstance(value, staticmethod):
            return staticmethod(self.watch(name, value.__func__))
        is_new = inspect.isfunction(value) and not hasattr(value, "is_stand_in")
        if not is_new or name not in (*FORWARD, "load_data"):
            return value

        @functools.wraps(value)
        def stand_in(*given: Any, **named: Any) -> Any:
            bound = inspect.signature(value).bind(*given, **named)
            return (self._load_data if name == "load_data" else self._fprop)(value, bound)

        vars(stand_in)["is_stand_in"] = True
        return stand_in

    def start_recording(self, is_full_size: bool) -> None:
        self.calls, self.steps, self._is_full_size = [], 0, is_full_size
        self._fprop = self._recording_fprop
        self._write_data(material.PYTHON_BATCHSIZE)

    def stop_recording(self) -> None:
        self._fprop = _theirs

    def answer_queries(self, call: Call | None) -> None:
        if call:
            self._fprop = lambda _, bound: call.right_states(call.record(bound))

    def _write_data(self, batchsize: int) -> None:
        sizes = material.FULL_SIZES if self._is_full_size else material.small_sizes(batchsize)
        material.write_made_up_data(self._data_file, sizes)
        self.cases = sizes[0]

    def _load_data(self, function: Function, bound: inspect.BoundArguments) -> Any:
        """Their own, on a file that holds just a few batches of their size."""
        bound.apply_defaults()
        sizes = [value for value in bound.arguments.values() if type(value) is int]
        if len(sizes) == 1 and 0 < sizes[0] <= 5000:
            self._write_data(sizes[0])
        return _theirs(function, bound)

    def _recording_fprop(self, function: Function, bound: inspect.BoundArguments) -> Any:
        try:
            call = self.call or seen_call(function, bound)
            if call is None or _place_of(call.function) != _place_of(function):
                return _theirs(function, bound)
            record = call.record(bound)
            with suppress(Exception):  # a fault in it is found later, when it is tried alone
                states = _theirs(function, bound)  # it may also set things that they rely on
                if not self.call:
                    call.check_shapes(states)
        except Unfit as reason:
            self.unfit = reason
            raise
        self.call = call
        if self.calls and not same_weights(record, self.calls[-1]):
            first, last = (c["output_bias"] for c in (self.calls[0], self.calls[-1]))
            if np.array_equal(record["output_bias"], first) and not np.array_equal(first, last):
                raise Enough  # a second run has begun
            self.steps += 1
        self.calls.append(record)
        if self.steps == material.MOST_STEPS or len(self.calls) == material.MOST_CALLS:
            raise Enough
        return call.right_states(record)


def _place_of(function: Function) -> tuple[str, int]:
    """A function is defined anew when their file is run as a script, but in the same place."""
    return function.__code__.co_filename, function.__code__.co_firstlineno


def _theirs(function: Function, bound: inspect.BoundArguments) -> Any:
    return function(*bound.args, **bound.kwargs)


def _enough(*_: Any) -> None:
    raise Enough


def _redirect_reading(data_file: Path) -> None:
    """Any path to a `data.mat` leads to ours, and their program stays in the copy."""
    os.chdir = lambda path: None
    with suppress(ImportError):  # then their code cannot use it either
        import scipy.io

        loadmat = scipy.io.loadmat

        def load_ours(file_name: Any, *given: Any, **named: Any) -> Any:
            is_data = re.search(r"(?i)(^|[/\\])data(\.mat)?$", str(file_name))
            return loadmat(data_file if is_data else file_name, *given, **named)

        scipy.io.loadmat = scipy.io.matlab.loadmat = load_ours
