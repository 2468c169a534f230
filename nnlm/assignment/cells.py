"""Checking and training functions that were defined in a notebook's cells."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from typing import Any

from nnlm.api.keywords import options_among, with_option_help
from nnlm.api.training import Training
from nnlm.assignment import checker
from nnlm.assignment.exercises import Exercises
from nnlm.assignment.failed_cells import FailedCells
from nnlm.assignment.marks import BLANKS
from nnlm.assignment.student_network import student_code
from nnlm.data.sources import DataSource
from nnlm.errors import NnlmError
from nnlm.model.model import Model
from nnlm.training.progress import ProgressBar, new_bar

_failed_cells = FailedCells()
if "IPython" in sys.modules and (_shell := sys.modules["IPython"].get_ipython()):
    _failed_cells.watch(_shell)


def _exercises(names: dict[str, Any]) -> Exercises:
    exercises = Exercises.among(names)
    exercises.failed_cells = _failed_cells.among(names)
    return exercises


def check(function: Callable[..., Any]) -> None:
    """Compare one blank with Octave's numbers, and print that it is right, or why not."""
    name = getattr(function, "__name__", None)
    blanks = {blank.function: blank for blank in BLANKS}
    if name not in blanks:
        raise NnlmError(f"check takes one of these functions, uncalled: {', '.join(blanks)}.")
    names = getattr(function, "__globals__", {}) | {name: function}
    problem = checker.mark_blank(_exercises(names), blanks[name]).problem
    print(f"Not yet: {problem}" if problem else f"Right: {name} gives Octave's numbers.")


def check_all(names: dict[str, Any]) -> None:
    """Check the five blanks, and the `fprop` and `backprop` around them. Pass `globals()`."""
    print("\n".join(checker.marks_of(_exercises(names)).lines()))


@with_option_help
def train_with(
    names: dict[str, Any],
    data: DataSource = None,
    *,
    epochs: int | None = None,
    seed: int | None = None,
    numhid1: int | None = None,
    numhid2: int | None = None,
    batchsize: int | None = None,
    learning_rate: float | None = None,
    momentum: float | None = None,
    init_wt: float | None = None,
    init: Model | None = None,
    snapshots: bool | None = None,
    progress: bool = True,
    **options: Any,
) -> Model:
    """Train with your own functions, and return the model.

    names: `globals()`, which holds your functions.
    data: What `nnlm.load_dataset` returned.
    {options}
    progress: Show a progress bar.
    options: Any other keyword of `nnlm.train`.
    """
    options |= options_among(locals())
    if not isinstance(names, dict):
        raise NnlmError("train_with takes `globals()` first: train_with(globals(), data).")
    marks = checker.marks_of(exercises := _exercises(names))
    if marks.problems:
        raise NnlmError(
            f"Your network is not right yet, so it was not trained. {marks.problems[0]}"
        )
    training = Training(data, options, code=student_code(exercises))
    return training.train([ProgressBar()] if progress else [])


def with_bar(batches: range) -> Iterable[int]:
    """The same numbers, with a progress bar while a loop goes through them."""
    layout = "{percentage:3.0f}%|{bar}| batch {n} of {total}, {remaining} left"
    return new_bar(iterable=batches, bar_format=layout)
