"""Checking the exercises: each blank alone, and then the supplied code with right blanks."""

import io
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np

from nnlm.assignment.exercises import CannotCheckError, Exercises, StudentError, is_notebook
from nnlm.assignment.marks import BLANKS, NOT_CHECKED, RIGHT, WRONG, Blank, Mark, Marks
from nnlm.assignment.octave_habits import numpy_form
from nnlm.checks.blame import python_fault
from nnlm.checks.diagnosis import CHECK_SHAPES
from nnlm.checks.solutions.ports import Layout, PortError, check_backprop, check_fprop
from nnlm.checks.solutions.program import Program
from nnlm.checks.solutions.stages import Case, judge, octave_cases
from nnlm.files.octave_arrays import HID_BIAS, OUTPUT_BIAS, WEIGHTS
from nnlm.model import maths

_REST = "the code around the blanks"
_BY_NAME = {blank.function: blank for blank in BLANKS}
PARTS = (*_BY_NAME, _REST)


def marks_of(exercises: Exercises) -> Marks:
    *blanks, rest = (mark_part(exercises, part) for part in PARTS)
    return Marks(blanks, rest)


def mark_part(exercises: Exercises, part: str) -> Mark:
    if part == _REST:
        return _mark_supplied_code(exercises)
    mark = mark_blank(exercises, _BY_NAME[part])
    if mark.is_fault and (cell := _last_right_in(exercises, _BY_NAME[part])):
        return Mark(
            NOT_CHECKED,
            f"{part} is right after {cell}, but a later cell changes it or a name that it uses. "
            "Delete what is out of date, run all cells, and save.",
        )
    return mark


def mark_blank(exercises: Exercises, blank: Blank) -> Mark:
    """A blank may call another, and is not to blame for that one's fault."""
    mark = _mark_as_it_stands(exercises, blank)
    code = getattr(exercises.program.names.get(blank.function), "__code__", None)
    if mark.outcome == RIGHT or not code or "RecursionError" in str(mark.problem):
        return mark
    others = {name: right for name, right in _RIGHT_BLANKS.items() if name != blank.function}
    with exercises.replacing(others), redirect_stdout(io.StringIO()):
        mark = _mark_as_it_stands(exercises, blank)
    if mark.outcome == WRONG and (doubt := exercises.doubt_about(blank.function)):
        return Mark(NOT_CHECKED, doubt)
    return mark


def _mark_as_it_stands(exercises: Exercises, blank: Blank) -> Mark:
    """On Octave's inputs, and against Octave's result."""
    problems = (_problem(exercises, blank, case) for case in octave_cases())
    try:
        return Mark.of(next(filter(None, problems), None))
    except CannotCheckError as error:
        return Mark(NOT_CHECKED, str(error))


def _last_right_in(exercises: Exercises, blank: Blank) -> str | None:
    """A saved notebook does not show which of two attempts was meant, so it is run again."""
    if not isinstance(exercises.path, Path) or not is_notebook(exercises.path):
        return None
    cells = []

    def try_blank(cell: str, program: Program) -> None:
        if _mark_as_it_stands(Exercises(program), blank).outcome == RIGHT:
            cells.append(Path(cell).name)

    with redirect_stdout(io.StringIO()):
        Exercises.load(exercises.path, listener=try_blank)
    return cells[-1] if cells else None


def _mark_supplied_code(exercises: Exercises) -> Mark:
    """`fprop` and `backprop` themselves, which are easily edited by accident."""

    def fprop(inputs: np.ndarray, *weights: np.ndarray) -> Any:
        return exercises.call("fprop", inputs, dict(zip(WEIGHTS, weights, strict=True)))

    def backprop(inputs: np.ndarray, targets: np.ndarray, *given: np.ndarray) -> list[Any]:
        weights = dict(zip(WEIGHTS, given[3:], strict=False))
        weights |= {HID_BIAS: 0 * given[1][:, :1], OUTPUT_BIAS: 0 * given[2][:, :1]}  # for shapes
        gradients = exercises.call("backprop", inputs, targets.ravel(), given[:3], weights)
        return [gradients.get(name) for name in WEIGHTS] if isinstance(gradients, dict) else []

    layout = Layout(index_base=0)
    with exercises.replacing(_RIGHT_BLANKS):
        try:
            findings = [*check_fprop(fprop, layout), *check_backprop(backprop, layout)]
        except PortError as error:
            cause = error.__cause__ or error
            return Mark(NOT_CHECKED if isinstance(cause, CannotCheckError) else WRONG, str(cause))
    return Mark.of(next((str(finding) for finding in findings if finding.is_wrong), None))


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
    except CannotCheckError:
        raise
    except StudentError as error:
        cause = error.__cause__
        if not (
            isinstance(cause, ValueError) and any(w in str(cause) for w in ("mismatch", "shapes"))
        ):
            return str(error)
        fault = python_fault(cause)
        shapes = ", ".join(f"{name} is {case[name].shape}" for name in blank.arguments)
        advice = numpy_form(cause, fault.code) or CHECK_SHAPES
        return f"{fault.place}: `{fault.code}` has shapes that do not fit ({shapes}). {advice}"
    for name, value in arguments.items():
        if name != "inputs_to_hidden_units" and not np.array_equal(value, case[name]):
            return f"{name} was changed in place, and the network still needs it."
    problem = judge(blank.quantity, result, case)
    return problem and f"{blank.quantity} {problem}"
