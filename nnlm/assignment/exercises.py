"""A student's own functions: loading them, calling them, and saying whose fault an error is."""

import copy
import inspect
import linecache
import re
import sys
import traceback
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, chdir, contextmanager, nullcontext
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from nnlm.assignment.grouping import source_of
from nnlm.assignment.guidance import NOT_YET_DEFINED, numpy_form
from nnlm.assignment.own_cells import NoDefinitionError
from nnlm.assignment.sheets import PART_ONE, PART_TWO, Sheet, sheet_with
from nnlm.checks.blame import PYTHON_2, is_python_2, python_fault
from nnlm.checks.diagnosis import CHECK_SHAPES, UNFILLED
from nnlm.checks.solutions import material
from nnlm.checks.solutions.made_up_data import MadeUpData
from nnlm.checks.solutions.notebooks import is_notebook
from nnlm.checks.solutions.printed import unprinted
from nnlm.checks.solutions.running import Failure, Program, definitions, modules_in, run_program
from nnlm.errors import NnlmError

# These may come from this machine, and so say nothing about their code.
_OF_THE_MACHINE = ImportError | OSError | EOFError | MemoryError


class StudentError(NnlmError):
    """The student's code raised an exception; `__cause__` is that exception."""

    def _render_traceback_(self) -> list[str]:
        """A fault in their own code keeps its traceback, from the frame below our call."""
        if not (cause := self.__cause__) or not cause.__traceback__:
            return [str(self)]
        lines = traceback.format_exception(type(cause), cause, cause.__traceback__.tb_next)
        return [*(line.rstrip() for line in lines), str(self)]


class CannotCheckError(StudentError):
    """A function could not be tried, and may well be right."""


@contextmanager
def beside_made_up_data(folder: Path) -> Iterator[None]:
    """In a working copy, where whatever their code trains has a few batches and ends at once."""
    data = MadeUpData(folder, material.small_sizes(material.PYTHON_BATCHSIZE))
    with ExitStack() as undo:
        undo.enter_context(chdir(folder))
        undo.enter_context(data.in_place_of_any())
        undo.enter_context(patch.object(sys, "path", [str(folder), *sys.path]))
        undo.enter_context(patch("nnlm.assignment.pictures.VOCABULARIES", (4, 8)))
        try:
            yield
        finally:
            for module in modules_in(folder):
                sys.modules.pop(module.__name__, None)


def sheet_of(path: Path) -> Sheet:
    """By its functions; or by its name, if it has none of them."""
    by_name = PART_TWO if f"exercises{PART_TWO.suffix}" in path.name else PART_ONE
    return sheet_with(definitions(source_of(path)), by_name)


class Exercises:
    """The student's own functions, which they have asked us to run."""

    def __init__(self, program: Program, sheet: Sheet, path: Path | None = None) -> None:
        self.program = program
        self.sheet = sheet
        self.path = path  # there is no path in a running notebook

    @classmethod
    def load(
        cls, path: Path, seconds: float | None, after: Callable[..., None] = lambda *_: None
    ) -> "Exercises":
        """What a saved notebook prints is of the made-up data, and so is not shown."""
        with unprinted() if is_notebook(path) else nullcontext():
            return cls(run_program([path], seconds, "exercises", after), sheet_of(path), path)

    def named(self, function: str) -> Any:
        """Their function or class, as they last wrote it."""
        names = self.program.names
        uses = getattr(getattr(names.get(function), "__code__", None), "co_names", ())
        for name in (function, *(name for name in uses if name not in self.sheet.functions)):
            if failure := self.program.undefined.get(name):
                raise self._never_defined(name, failure)
        if function not in names:
            absent = self.path and f"{self.path.name} has no function named {function}."
            raise CannotCheckError(absent or NOT_YET_DEFINED.format(function))
        if getattr(names[function], "__module__", None) == "nnlm.course":
            raise CannotCheckError(
                f"{function} is now nnlm.course's, which an import put in place of yours. Run "
                "the cell that defines yours again."
            )
        return names[function]

    def call(self, function: str, *arguments: Any) -> Any:
        theirs = self.named(function)
        try:
            return theirs(*arguments)
        except (Exception, SystemExit) as error:
            if (cause := self.program.cause_of(error)) is not error:
                problem = f"This needs a line that failed here. {python_fault(cause)}"
                raise CannotCheckError(problem) from error
            fault = python_fault(error)
            if isinstance(error, NotImplementedError):
                raise StudentError(self._unfilled(error)) from error
            kind = CannotCheckError if isinstance(error, _OF_THE_MACHINE) else StudentError
            if advice := numpy_form(error, fault.code):
                raise kind(f"{fault.place}: `{fault.code}` fails. {advice}") from error
            raise kind(str(fault if fault.line else f"{function} {fault}")) from error

    def tried(self, blank: str, given: Mapping[str, Any], may_change: Collection[str] = ()) -> Any:
        """Its result for copies of these arguments, which it must leave as they were."""
        copies = {name: copy.copy(value) for name, value in given.items()}
        try:
            with np.errstate(all="ignore"):
                result = self.call(blank, *copies.values())
        except StudentError as error:
            cause = error.__cause__
            if not (isinstance(cause, ValueError) and re.search("mismatch|shapes", str(cause))):
                raise
            fault = python_fault(cause)
            shapes = ", ".join(f"{n} is {v.shape}" for n, v in given.items() if hasattr(v, "shape"))
            advice = numpy_form(cause, fault.code) or CHECK_SHAPES
            raise type(error)(
                f"{fault.place}: `{fault.code}` has shapes that do not fit ({shapes}). {advice}"
            ) from cause
        for name, value in copies.items():
            if name not in may_change and not _is_restored(value, given[name]):
                raise StudentError(f"{name} was changed in place, and the network still needs it.")
        return result

    @contextmanager
    def replacing(self, functions: Mapping[str, Callable[..., Any]]) -> Iterator[None]:
        """Their other functions call these in place of their own."""
        names = self.program.names
        homes = [getattr(names.get(name), "__globals__", names) for name in self.sheet.functions]
        stand_ins = {name: _called_like(names.get(name), f) for name, f in functions.items()}
        with ExitStack() as undo:
            for home in homes:
                undo.enter_context(patch.dict(home, stand_ins))
            yield

    def _unfilled(self, error: NotImplementedError) -> str:
        """A file has line numbers to go by. In a running notebook, only the name helps."""
        *_, (frame, line) = traceback.walk_tb(error.__traceback__)
        code = frame.f_code
        place = python_fault(error).place if self.path else code.co_name
        body = inspect.getblock(linecache.getlines(code.co_filename)[code.co_firstlineno - 1 :])
        if any(re.match(r"\s*return\b", text) for text in body[line - code.co_firstlineno :]):
            return f"{place}: delete the `raise` line, which keeps your `return` from running."
        return f"{place}: {UNFILLED} Replace its `raise` line with a `return` line."

    def _never_defined(self, function: str, failure: Failure) -> StudentError:
        """A syntax error is the fault of the function in which it stands, and hides the others."""
        source, error = failure
        fault = python_fault(error)
        advice = numpy_form(error)
        if isinstance(error, NoDefinitionError):
            return StudentError(
                f"The cell that had {function} no longer defines it. It must begin with "
                f"`def {function}(...):`, and `return` its answer."
            )
        if not self.path:
            return StudentError(
                f"The cell with {function} failed when you last ran it ({fault.message}). "
                f"{advice or 'Mend the cell, and run it again.'}"
            )
        if is_python_2(error):
            return CannotCheckError(f"{self.path.name} was not run: {PYTHON_2}")
        if not isinstance(error, SyntaxError):
            return CannotCheckError(f"{function} comes after a line that failed here. {fault}")
        above = definitions("\n".join(source.splitlines()[: fault.line]))
        supplied = self.sheet.supplied
        *_, culprit = [supplied[0], *(name for name in above if name in self.sheet.functions)]
        if function == culprit or {function, culprit} <= set(supplied):
            return StudentError(f"{fault}. {advice}".strip())
        return CannotCheckError(f"Python cannot read {function} until {fault.place} is mended.")


def _is_restored(value: Any, original: Any) -> bool:
    """A nudge that was taken back may leave a rounding error."""
    if callable(value):
        return True
    return np.shape(value) == np.shape(original) and np.allclose(value, original, 1e-13, 1e-15)


def _called_like(theirs: Any, function: Callable[..., Any]) -> Callable[..., Any]:
    """`function`, which also takes its arguments by the names that `theirs` gives them."""

    def stand_in(*given: Any, **named: Any) -> Any:
        if named and callable(theirs):
            return function(*inspect.signature(theirs).bind(*given, **named).args)
        return function(*given, *named.values())

    return stand_in
