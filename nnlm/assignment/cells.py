"""Checking and training functions that were defined in a notebook's cells."""

from collections.abc import Callable
from typing import Any

from nnlm.api.training import Training
from nnlm.assignment import checker
from nnlm.assignment.student_network import student_code
from nnlm.assignment.workspace import Exercises
from nnlm.data.sources import DataSource
from nnlm.errors import NnlmError
from nnlm.model.model import Model
from nnlm.training.progress import ProgressBar


def check(function: Callable[..., Any]) -> None:
    """Compare one blank with Octave's numbers, and print that it is right, or why not."""
    name = getattr(function, "__name__", None)
    blanks = {blank.function: blank for blank in checker.BLANKS}
    if name not in blanks:
        raise NnlmError(f"check takes one of these functions, uncalled: {', '.join(blanks)}.")
    problem = checker.blank_problem(Exercises({name: function}), blanks[name])
    print(f"Not yet: {problem}" if problem else f"Right: {name} gives Octave's numbers.")


def check_all(names: dict[str, Any]) -> None:
    """Check the five blanks, and the `fprop` and `backprop` around them. Pass `globals()`."""
    print("\n".join(checker.marks_of(Exercises(names)).lines()))


def train_with(
    names: dict[str, Any], data: DataSource = None, *, progress: bool = True, **options: Any
) -> Model:
    """Train with your own functions. Pass `globals()`, and any options of `nnlm.train`."""
    marks = checker.marks_of(exercises := Exercises(names))
    if problem := next(
        (mark.problem for mark in [*marks.blanks, marks.rest] if mark.problem), None
    ):
        raise NnlmError(f"Your network is not right yet, so it was not trained. {problem}")
    training = Training(data, options, code=student_code(exercises))
    return training.train([ProgressBar()] if progress else [])
