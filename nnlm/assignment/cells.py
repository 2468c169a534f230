"""Checking and training functions that were defined in a notebook's cells."""

from collections.abc import Callable
from typing import Any

from nnlm.api.training import Training
from nnlm.assignment import checker
from nnlm.assignment.exercises import Exercises
from nnlm.assignment.marks import BLANKS
from nnlm.assignment.student_network import student_code
from nnlm.data.sources import DataSource
from nnlm.errors import NnlmError
from nnlm.model.model import Model
from nnlm.training.progress import ProgressBar


def check(function: Callable[..., Any]) -> None:
    """Compare one blank with Octave's numbers, and print that it is right, or why not."""
    name = getattr(function, "__name__", None)
    blanks = {blank.function: blank for blank in BLANKS}
    if name not in blanks:
        raise NnlmError(f"check takes one of these functions, uncalled: {', '.join(blanks)}.")
    names = getattr(function, "__globals__", {}) | {name: function}
    problem = checker.mark_blank(Exercises.among(names), blanks[name]).problem
    print(f"Not yet: {problem}" if problem else f"Right: {name} gives Octave's numbers.")


def check_all(names: dict[str, Any]) -> None:
    """Check the five blanks, and the `fprop` and `backprop` around them. Pass `globals()`."""
    print("\n".join(checker.marks_of(Exercises.among(names)).lines()))


def train_with(
    names: dict[str, Any], data: DataSource = None, *, progress: bool = True, **options: Any
) -> Model:
    """Train with your own functions. Pass `globals()`, and any options of `nnlm.train`."""
    marks = checker.marks_of(exercises := Exercises.among(names))
    if marks.problems:
        raise NnlmError(
            f"Your network is not right yet, so it was not trained. {marks.problems[0]}"
        )
    training = Training(data, options, code=student_code(exercises))
    return training.train([ProgressBar()] if progress else [])
