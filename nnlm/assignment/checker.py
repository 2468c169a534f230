"""Checking the exercises: each blank alone, and then the supplied code with right blanks."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from nnlm.assignment.exercises import CannotCheckError, Exercises, StudentError
from nnlm.assignment.guidance import numpy_form
from nnlm.assignment.marks import BLANKS, NOT_CHECKED, RIGHT, WRONG, Blank, Mark, Marks
from nnlm.checks import blame, diagnosis
from nnlm.checks.solutions.ports import Layout, PortError, check_fprop, check_gradients
from nnlm.checks.solutions.printed import unprinted
from nnlm.checks.solutions.running import Enough, Program
from nnlm.checks.solutions.stages import LARGE, Case, judge, octave_cases
from nnlm.errors import NnlmError
from nnlm.files.octave_arrays import HID_BIAS, OUTPUT_BIAS, WEIGHTS
from nnlm.model import maths

_REST = "the code around the blanks"
_BY_NAME = {blank.function: blank for blank in BLANKS}
PARTS = (*_BY_NAME, _REST)


def marks_of(exercises: Exercises) -> Marks:
    return Marks([mark_part(exercises, part) for part in PARTS])


def mark_part(exercises: Exercises, part: str) -> Mark:
    if part == _REST:
        mark = _mark_supplied_code(exercises)
        return _mark_top_level(exercises.program) if mark.outcome == RIGHT else mark
    mark = mark_blank(exercises, _BY_NAME[part])
    if mark.outcome == WRONG and (cell := _last_right_in(exercises, _BY_NAME[part])):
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
    with exercises.replacing(others), unprinted():
        return _mark_as_it_stands(exercises, blank)


def _mark_as_it_stands(exercises: Exercises, blank: Blank) -> Mark:
    """On Octave's inputs against Octave's results, and then on large inputs."""
    cases = [*octave_cases(), _large_case(blank)]
    problems = (_problem(exercises, blank, case) for case in cases)
    try:
        return Mark.of(next(filter(None, problems), None))
    except CannotCheckError as error:
        return Mark(NOT_CHECKED, str(error))


def _large_case(blank: Blank) -> Case:
    case = octave_cases()[0]
    rng = np.random.default_rng(0)
    given = {name: rng.uniform(-LARGE, LARGE, case[name].shape) for name in blank.arguments}
    right = _RIGHT_BLANKS[blank.function](*given.values())
    return case | given | {blank.quantity: right, "is_large": True}


def _last_right_in(exercises: Exercises, blank: Blank) -> str | None:
    """A saved notebook does not show which of two attempts was meant, so it is run again."""
    if not (exercises.path and exercises.program.is_notebook):
        return None
    cells = []

    def try_blank(cell: str, program: Program, _: BaseException | None) -> None:
        if _mark_as_it_stands(Exercises(program), blank).outcome == RIGHT:
            cells.append(cell)

    Exercises.load(exercises.path, seconds=4, after=try_blank)
    return cells[-1] if cells else None


def _mark_top_level(program: Program) -> Mark:
    """A file that Python cannot run to its end is not right. Our own errors are of our data."""
    for _, error in [] if program.is_notebook else program.failures:
        if not isinstance(error, NnlmError | Enough | SystemExit):
            outcome = WRONG if isinstance(error, NameError) else NOT_CHECKED
            return Mark(outcome, str(blame.python_fault(error)))
    return Mark(RIGHT)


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
            findings = [*check_fprop(fprop, layout), *check_gradients(backprop, layout)]
        except PortError as error:
            cause = error.__cause__ or error
            return Mark(NOT_CHECKED if isinstance(cause, CannotCheckError) else WRONG, str(cause))
    return Mark.of(next((str(finding) for finding in findings if finding.is_wrong), None))


_RIGHT_BLANKS: dict[str, Callable[..., np.ndarray]] = {
    "hidden_state": maths.logistic,
    "softmax_inputs": lambda W2, h, b2: W2.T @ h + b2,
    "embed_to_hid_gradient": lambda e, deriv: e @ deriv.T,
    "hid_bias_gradient": lambda deriv: deriv.sum(axis=1, keepdims=True),
    "embedding_deriv": lambda W1, deriv: W1 @ deriv,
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
        if not (isinstance(cause, ValueError) and re.search("mismatch|shapes", str(cause))):
            return str(error)
        fault = blame.python_fault(cause)
        shapes = ", ".join(f"{name} is {case[name].shape}" for name in blank.arguments)
        advice = numpy_form(cause, fault.code) or diagnosis.CHECK_SHAPES
        return f"{fault.place}: `{fault.code}` has shapes that do not fit ({shapes}). {advice}"
    for name, value in arguments.items():
        if name != "inputs_to_hidden_units" and not np.array_equal(value, case[name]):
            return f"{name} was changed in place, and the network still needs it."
    problem = judge(blank.quantity, result, case)
    return problem and f"{blank.quantity} {problem}"
