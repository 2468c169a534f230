"""Judging the five blanks of the course's network, and the code around them."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from nnlm.assignment.exercises import CannotCheckError, Exercises
from nnlm.assignment.marks import NOT_CHECKED, WRONG, Mark
from nnlm.checks.solutions.ports import Layout, PortError, check_fprop, check_gradients
from nnlm.checks.solutions.stages import (
    B2,
    EMBEDDING_STATE,
    HIDDEN_STATE,
    LARGE,
    W1,
    W2,
    Case,
    judge,
    octave_cases,
)
from nnlm.files.octave_arrays import HID_BIAS, OUTPUT_BIAS, WEIGHTS
from nnlm.model import maths

_HIDDEN_INPUTS = "inputs_to_hidden_units"  # which the network does not need again
_DERIV_1 = "back_propagated_deriv_1"
# For each blank, the course's names for its result and for its arguments.
COURSES_NAMES = {
    "hidden_state": (HIDDEN_STATE, _HIDDEN_INPUTS),
    "softmax_inputs": ("inputs_to_softmax", W2, HIDDEN_STATE, B2),
    "embed_to_hid_gradient": ("embed_to_hid_weights_gradient", EMBEDDING_STATE, _DERIV_1),
    "hid_bias_gradient": ("hid_bias_gradient", _DERIV_1),
    "embedding_deriv": ("back_propagated_deriv_2", W1, _DERIV_1),
}
RIGHT_BLANKS: dict[str, Callable[..., np.ndarray]] = {
    "hidden_state": maths.logistic,
    "softmax_inputs": lambda W2, h, b2: W2.T @ h + b2,
    "embed_to_hid_gradient": lambda e, deriv: e @ deriv.T,
    "hid_bias_gradient": lambda deriv: deriv.sum(axis=1, keepdims=True),
    "embedding_deriv": lambda W1, deriv: W1 @ deriv,
}


def problems(exercises: Exercises, blank: str) -> Iterator[str | None]:
    """On Octave's inputs against Octave's results, and then on large inputs."""
    quantity, *arguments = COURSES_NAMES[blank]
    for case in [*octave_cases(), _large_case(blank)]:
        given = {name: case[name] for name in arguments}
        result = exercises.tried(blank, given, may_change=[_HIDDEN_INPUTS])
        problem = judge(quantity, result, case)
        yield problem and f"{quantity} {problem}"


def _large_case(blank: str) -> Case:
    quantity, *arguments = COURSES_NAMES[blank]
    case = octave_cases()[0]
    rng = np.random.default_rng(0)
    given = {name: rng.uniform(-LARGE, LARGE, case[name].shape) for name in arguments}
    return case | given | {quantity: RIGHT_BLANKS[blank](*given.values()), "is_large": True}


def mark_supplied_code(exercises: Exercises) -> Mark:
    """`fprop` and `backprop` themselves, which are easily edited by accident."""

    def fprop(inputs: np.ndarray, *weights: np.ndarray) -> Any:
        return exercises.call("fprop", inputs, dict(zip(WEIGHTS, weights, strict=True)))

    def backprop(inputs: np.ndarray, targets: np.ndarray, *given: np.ndarray) -> list[Any]:
        weights = dict(zip(WEIGHTS, given[3:], strict=False))
        weights |= {HID_BIAS: 0 * given[1][:, :1], OUTPUT_BIAS: 0 * given[2][:, :1]}  # for shapes
        gradients = exercises.call("backprop", inputs, targets.ravel(), given[:3], weights)
        return [gradients.get(name) for name in WEIGHTS] if isinstance(gradients, dict) else []

    layout = Layout(index_base=0)
    try:
        findings = [*check_fprop(fprop, layout), *check_gradients(backprop, layout)]
    except PortError as error:
        cause = error.__cause__ or error
        return Mark(NOT_CHECKED if isinstance(cause, CannotCheckError) else WRONG, str(cause))
    return Mark.of(next((str(finding) for finding in findings if finding.is_wrong), None))
