"""Checking a sheet: each blank alone, and then the supplied code with right blanks."""

from typing import Any

from nnlm.assignment import part_one, part_two
from nnlm.assignment.exercises import CannotCheckError, Exercises, StudentError
from nnlm.assignment.marks import NOT_CHECKED, RIGHT, WRONG, Mark, Marks
from nnlm.assignment.sheets import Sheet
from nnlm.checks import blame
from nnlm.checks.solutions.printed import unprinted
from nnlm.checks.solutions.running import Enough, Program
from nnlm.errors import NnlmError

_REST = "the code around the blanks"
# Each has `RIGHT_BLANKS`, `problems(exercises, blank)` and `mark_supplied_code(exercises)`.
_JUDGES: dict[int, Any] = {1: part_one, 2: part_two}


def parts_of(sheet: Sheet) -> tuple[str, ...]:
    return (*sheet.blanks, _REST)


def marks_of(exercises: Exercises) -> Marks:
    sheet = exercises.sheet
    return Marks([mark_part(exercises, part) for part in parts_of(sheet)], sheet)


def mark_part(exercises: Exercises, part: str) -> Mark:
    if part == _REST:
        judge = _JUDGES[exercises.sheet.part]
        with exercises.replacing(judge.RIGHT_BLANKS):
            mark = judge.mark_supplied_code(exercises)
        return _mark_top_level(exercises.program) if mark.outcome == RIGHT else mark
    mark = mark_blank(exercises, part)
    if mark.outcome == WRONG and (cell := _last_right_in(exercises, part)):
        return Mark(
            NOT_CHECKED,
            f"{part} is right after {cell}, but a later cell changes it or a name that it uses. "
            "Delete what is out of date, run all cells, and save.",
        )
    return mark


def mark_blank(exercises: Exercises, blank: str) -> Mark:
    """A blank may call another, and is not to blame for that one's fault."""
    mark = _mark_as_it_stands(exercises, blank)
    code = getattr(exercises.program.names.get(blank), "__code__", None)
    if mark.outcome == RIGHT or not code or "RecursionError" in str(mark.problem):
        return mark
    others = dict(_JUDGES[exercises.sheet.part].RIGHT_BLANKS)
    del others[blank]
    with exercises.replacing(others), unprinted():
        return _mark_as_it_stands(exercises, blank)


def _mark_as_it_stands(exercises: Exercises, blank: str) -> Mark:
    problems = _JUDGES[exercises.sheet.part].problems(exercises, blank)
    try:
        return Mark.of(next(filter(None, problems), None))
    except CannotCheckError as error:
        return Mark(NOT_CHECKED, str(error))
    except StudentError as error:
        return Mark.of(str(error))


def _last_right_in(exercises: Exercises, blank: str) -> str | None:
    """A saved notebook does not show which of two attempts was meant, so it is run again."""
    if not (exercises.path and exercises.program.is_notebook):
        return None
    cells = []

    def try_blank(cell: str, program: Program, _: BaseException | None) -> None:
        if _mark_as_it_stands(Exercises(program, exercises.sheet), blank).outcome == RIGHT:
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
