"""Checking `fprop`, `backprop` and `gradients` that are Python functions, in this process."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnlm.checks.blame import python_fault
from nnlm.checks.diagnosis import Finding, tolerance_for
from nnlm.checks.solutions.stages import (
    GRADIENTS,
    STATES,
    Case,
    first_wrong,
    fprop_cases,
    judge,
    judge_states,
    octave_cases,
)
from nnlm.errors import NnlmError
from nnlm.files.octave_arrays import MATRICES, WEIGHTS

Function = Callable[..., Any]

_GIVEN_TO = {"backprop": (*STATES, *MATRICES), "gradients": WEIGHTS}  # after the two batches


class PortError(NnlmError):
    """The port raised an exception, which is the `__cause__`, or returned something else."""


@dataclass(frozen=True)
class Layout:
    """How a port lays out what Octave has as 1-based, with one case a column."""

    index_base: int = 1
    rows: bool = False  # one case a row, and flat targets
    flat_biases: bool = False
    dtype: str = "float64"

    def arguments(self, case: Case, names: Sequence[str]) -> list[np.ndarray]:
        return [self._argument(name, case[name]) for name in names]

    def _argument(self, name: str, value: np.ndarray) -> np.ndarray:
        if name.endswith("_batch"):
            value = value.astype(np.int64) - 1 + self.index_base
        else:
            value = value.astype(self.dtype)
        if (name == "target_batch" and self.rows) or (name.endswith("_bias") and self.flat_biases):
            return value.ravel()
        return np.ascontiguousarray(value.T if self.rows and name not in WEIGHTS else value)

    def states(self, fprop: Function, case: Case) -> list[Any]:
        states = _results(fprop, "fprop", self.arguments(case, ["input_batch", *WEIGHTS]), STATES)
        return [np.transpose(state) if self.rows and np.ndim(state) else state for state in states]

    def gradients(self, function: Function, case: Case, name: str) -> dict[str, Any]:
        given = self.arguments(case, ["input_batch", "target_batch", *_GIVEN_TO[name]])
        names = [f"{weights}_gradient" for weights in WEIGHTS]
        return dict(zip(names, _results(function, name, given, names), strict=True))


def check_fprop(fprop: Function, layout: Layout) -> list[Finding]:
    """The three states. A fault in one case is kept, even if a later case raises."""
    results: list[list[Finding]] = []
    try:
        for case in fprop_cases():
            results.append(judge_states(case, layout.states(fprop, case), layout.dtype))
    except PortError:
        if not any(finding.is_wrong for findings in results for finding in findings):
            raise
    return first_wrong(results)


def check_backprop(backprop: Function, layout: Layout) -> list[Finding]:
    """The five gradients, from Octave's states, so that a fault in `fprop` does not show here."""
    return _check_gradients(backprop, layout, "backprop")


def check_gradients(gradients: Function, layout: Layout) -> list[Finding]:
    """The five gradients, from a function that makes its own forward pass."""
    return _check_gradients(gradients, layout, "gradients")


def _check_gradients(function: Function, layout: Layout, name: str) -> list[Finding]:
    results = []
    for case in octave_cases():
        gradients = layout.gradients(function, case, name)
        tolerance = tolerance_for(*gradients.values(), np.zeros(0, layout.dtype))
        results.append([Finding(g, judge(g, gradients[g], case, tolerance)) for g in GRADIENTS])
    return first_wrong(results)


def _results(
    function: Function, name: str, arguments: list[Any], names: Sequence[str]
) -> list[Any]:
    try:
        with np.errstate(all="ignore"):
            results = function(*arguments)
    except Exception as error:
        raise PortError(f"{name} failed: {python_fault(error)}") from error
    if not isinstance(results, tuple | list) or len(results) != len(names):
        raise PortError(f"{name} must return {len(names)} arrays: {', '.join(names)}.")
    return [as_array(result) for result in results]


def as_array(value: Any) -> Any:
    """A tensor of PyTorch, JAX or the like as an array; anything else as it is."""
    value = value.detach() if hasattr(value, "detach") else value
    return np.asanyarray(value) if hasattr(value, "__array__") else value
