"""Checking and training functions that were defined in a notebook's cells."""

from __future__ import annotations  # so that help() shows the types by their names

from collections.abc import Callable, Iterable
from typing import Any

from nnlm.api.keywords import options_among, with_option_help
from nnlm.assignment import checker, student_network
from nnlm.assignment.exercises import Exercises
from nnlm.assignment.guidance import guided_sheet
from nnlm.assignment.own_cells import running_notebook
from nnlm.assignment.sheets import sheet_with
from nnlm.data.sources import DataSource
from nnlm.errors import NnlmError
from nnlm.files.reading import PathLike
from nnlm.model.model import Model
from nnlm.training.progress import ProgressBar, new_bar


def check(function: Callable[..., Any]) -> None:
    """Compare one blank with Octave's numbers, and print that it is right, or why not."""
    name = getattr(function, "__name__", "")
    sheet = sheet_with([name], guided_sheet())
    if name not in sheet.blanks:
        raise NnlmError(f"check takes one of these functions, uncalled: {', '.join(sheet.blanks)}.")
    names = getattr(function, "__globals__", {}) | {name: function}
    problem = checker.mark_blank(Exercises(running_notebook(names), sheet), name).problem
    print(f"Not yet: {problem}" if problem else f"Right: {name} gives Octave's numbers.")


def check_all(names: dict[str, Any]) -> None:
    """Check every blank, and the supplied code around them. Pass `globals()`."""
    print("\n".join(checker.marks_of(_exercises_in(names)).lines()))


def _exercises_in(names: dict[str, Any]) -> Exercises:
    return Exercises(running_notebook(names), sheet_with(names, guided_sheet()))


@with_option_help
def train_with(
    names: dict[str, Any],
    data: DataSource = None,
    *,
    epochs: int | None = None,
    seed: int | None = None,
    learning_rate: float | None = None,
    momentum: float | None = None,
    batchsize: int | None = None,
    numhid1: int | None = None,
    numhid2: int | None = None,
    init_wt: float | None = None,
    init: PathLike | Model | None = None,
    snapshots: bool | None = None,
    progress: bool = True,
    **options: Any,
) -> Model:
    """Train with your own functions, and return the model.

    names: `globals()`, which holds your functions.
    data: What `nnlm.load_dataset` returned.
    {options}
    progress: Show a progress bar.
    options: Any other keyword of `nnlm.train`. Part two takes `arch` and `output_layer`.
    """
    options |= options_among(locals())
    if not isinstance(names, dict):
        raise NnlmError("train_with takes `globals()` first: train_with(globals(), data).")
    exercises = _exercises_in(names)
    marks = checker.marks_of(exercises)
    if marks.problems:
        raise NnlmError(f"Your network is not ready, and was not trained. {marks.problems[0]}")
    training = student_network.student_training(exercises, data, options)
    return training.start().train([ProgressBar()] if progress else [])


def with_bar(batches: range) -> Iterable[int]:
    """The same numbers, with a progress bar while a loop goes through them."""
    layout = "{percentage:3.0f}%|{bar}| batch {n} of {total}, {remaining} left"
    return new_bar(iterable=batches, bar_format=layout)
