"""Checking the exercises: each blank alone, and then the supplied code with right blanks."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from nnlm.assignment.workspace import Exercises, StudentError
from nnlm.checks.blame import python_fault
from nnlm.checks.diagnosis import CHECK_SHAPES, UNFILLED
from nnlm.checks.solutions.ports import Layout, PortError, check_backprop, check_fprop
from nnlm.checks.solutions.stages import Case, judge, octave_cases
from nnlm.files.octave_arrays import WEIGHTS
from nnlm.model import maths

_DERIV_1 = "back_propagated_deriv_1"


class Blank(NamedTuple):
    function: str
    quantity: str  # the course's name for the result
    arguments: tuple[str, ...]


BLANKS = [
    Blank("hidden_state", "hidden_layer_state", ("inputs_to_hidden_units",)),
    Blank(
        "softmax_inputs",
        "inputs_to_softmax",
        ("hid_to_output_weights", "hidden_layer_state", "output_bias"),
    ),
    Blank(
        "embed_to_hid_gradient",
        "embed_to_hid_weights_gradient",
        ("embedding_layer_state", _DERIV_1),
    ),
    Blank("hid_bias_gradient", "hid_bias_gradient", (_DERIV_1,)),
    Blank("embedding_deriv", "back_propagated_deriv_2", ("embed_to_hid_weights", _DERIV_1)),
]


RIGHT, WRONG, EMPTY, NOT_CHECKED = "right", "wrong", "unfilled", "not checked"
_LABELS = {RIGHT: "ok", NOT_CHECKED: "-"}


class Mark(NamedTuple):
    outcome: str
    problem: str | None = None

    @classmethod
    def of(cls, problem: str | None) -> "Mark":
        return cls(RIGHT if problem is None else EMPTY if UNFILLED in problem else WRONG, problem)


class Marks(NamedTuple):
    blanks: list[Mark]
    rest: Mark  # everything outside the blanks

    @property
    def right(self) -> int:
        return sum(mark.outcome == RIGHT for mark in self.blanks)

    @classmethod
    def of_failure(cls, problem: str) -> "Marks":
        return cls([Mark(NOT_CHECKED)] * len(BLANKS), Mark(WRONG, problem))

    def lines(self) -> list[str]:
        """A line or two for each blank, and last the total or the fault outside the blanks."""
        names = [f"{number}. {blank.function}" for number, blank in enumerate(BLANKS, 1)]
        lines = []
        for name, mark in zip([*names, "the rest"], [*self.blanks, self.rest], strict=True):
            lines.append(f"{_LABELS.get(mark.outcome, 'FAIL'):<6}{name}")
            lines += [f"         {mark.problem}"] * bool(mark.problem)
        if self.rest.outcome == RIGHT:
            return [*lines, f"{self.right} of {len(BLANKS)} blanks are right."]
        return [*lines, f"There is a fault outside the blanks: {self.rest.problem}"]


def marks_of(exercises: Exercises) -> Marks:
    blanks = [Mark.of(blank_problem(exercises, blank)) for blank in BLANKS]
    return Marks(blanks, Mark.of(supplied_code_problem(exercises)))


def blank_problem(exercises: Exercises, blank: Blank) -> str | None:
    """What is wrong with one blank, on Octave's inputs and against Octave's result."""
    return next(filter(None, (_problem(exercises, blank, case) for case in octave_cases())), None)


def supplied_code_problem(exercises: Exercises) -> str | None:
    """What is wrong with `fprop` and `backprop` themselves, which are easily edited by accident."""

    def fprop(inputs: np.ndarray, *weights: np.ndarray) -> Any:
        return exercises.call("fprop", inputs, dict(zip(WEIGHTS, weights, strict=True)))

    def backprop(inputs: np.ndarray, targets: np.ndarray, *given: np.ndarray) -> list[Any]:
        weights = dict(zip(WEIGHTS, given[3:], strict=False))
        weights |= {WEIGHTS[3]: 0 * given[1][:, :1], WEIGHTS[4]: 0 * given[2][:, :1]}  # for shapes
        gradients = exercises.call("backprop", inputs, targets.ravel(), given[:3], weights)
        return [gradients.get(name) for name in WEIGHTS] if isinstance(gradients, dict) else []

    layout = Layout(index_base=0)
    with exercises.replacing(_RIGHT_BLANKS):
        try:
            findings = [*check_fprop(fprop, layout), *check_backprop(backprop, layout)]
        except PortError as error:
            return str(error.__cause__ or error)
    return next((str(finding) for finding in findings if finding.is_wrong), None)


def _backward(inputs: np.ndarray, weights: np.ndarray, deriv: np.ndarray, part: int) -> np.ndarray:
    return maths.affine_backward(inputs.T, weights, deriv.T)[part]


def _zeros(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return np.zeros((len(rows), len(columns)))


_RIGHT_BLANKS: dict[str, Callable[..., np.ndarray]] = {
    "hidden_state": maths.logistic,
    "softmax_inputs": lambda W2, h, b2: maths.affine(h.T, W2, b2.ravel()).T,
    "embed_to_hid_gradient": lambda e, d1: _backward(e, _zeros(e, d1), d1, 1),
    "hid_bias_gradient": lambda d1: _backward(d1, _zeros(d1, d1), d1, 2)[:, None],
    "embedding_deriv": lambda W1, d1: _backward(_zeros(W1, d1.T), W1, d1, 0).T,
}


def _problem(exercises: Exercises, blank: Blank, case: Case) -> str | None:
    arguments = {name: case[name].copy() for name in blank.arguments}
    try:
        with np.errstate(all="ignore"):
            result = exercises.call(blank.function, *arguments.values())
    except StudentError as error:
        cause = error.__cause__
        if not (
            isinstance(cause, ValueError) and any(w in str(cause) for w in ("mismatch", "shapes"))
        ):
            return str(error)
        fault = python_fault(cause)
        shapes = ", ".join(f"{name} is {case[name].shape}" for name in blank.arguments)
        return (
            f"{fault.place}: `{fault.code}` has shapes that do not fit ({shapes}). {CHECK_SHAPES}"
        )
    for name, value in arguments.items():
        if name != "inputs_to_hidden_units" and not np.array_equal(value, case[name]):
            return f"{name} was changed in place, and the network still needs it."
    problem = judge(blank.quantity, result, case)
    return problem and f"{blank.quantity} {problem}"
