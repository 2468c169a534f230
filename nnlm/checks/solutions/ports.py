"""Checking `fprop`, `backprop` and `gradients` that are Python functions, in this process."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnlm.checks.blame import python_fault
from nnlm.checks.diagnosis import Finding
from nnlm.checks.solutions import stages
from nnlm.checks.solutions.stages import STATES, Case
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
    may_give_logits: bool = False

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


def check_fprop(fprop: Function, layout: Layout) -> list[Finding]:
    """The three states. A fault in one case is kept, even if a later case raises."""
    results: list[list[Finding]] = []
    try:
        for case in stages.fprop_cases():
            given = layout.arguments(case, ["input_batch", *WEIGHTS])
            states = _results(fprop, "fprop", given, STATES)
            e, h, p = (np.transpose(s) if layout.rows and np.ndim(s) else s for s in states)
            p = stages.as_probabilities(p) if layout.may_give_logits else p
            results.append(stages.judge_states(case, [e, h, p], layout.dtype))
    except PortError:
        if not any(finding.is_wrong for findings in results for finding in findings):
            raise
    return stages.first_wrong(results)


def check_gradients(function: Function, layout: Layout, name: str = "backprop") -> list[Finding]:
    """`backprop` gets Octave's states, and so is judged apart from fprop. `gradients` does not."""
    results = []
    for case in stages.octave_cases():
        given = layout.arguments(case, ["input_batch", "target_batch", *_GIVEN_TO[name]])
        gradients = _results(function, name, given, [f"{w}_gradient" for w in WEIGHTS])
        results.append(stages.judge_gradients(case, gradients, layout.dtype))
    return stages.first_wrong(results)


def _results(function: Function, name: str, given: list[Any], names: Sequence[str]) -> list[Any]:
    try:
        with np.errstate(all="ignore"):
            results = function(*given)
    except Exception as error:
        raise PortError(f"{name} failed: {python_fault(error)}") from error
    if not isinstance(results, tuple | list) or len(results) != len(names):
        raise PortError(f"{name} must return {len(names)} arrays: {', '.join(names)}.")
    return [as_array(result) for result in results]


def as_array(value: Any) -> Any:
    """A tensor of PyTorch, JAX or the like as an array; anything else as it is."""
    value = value.detach() if hasattr(value, "detach") else value
    return np.asanyarray(value) if hasattr(value, "__array__") else value
