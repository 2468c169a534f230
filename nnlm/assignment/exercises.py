"""A student's own functions: loading them, calling them, and saying whose fault an error is."""

import inspect
import linecache
import re
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, chdir, contextmanager, nullcontext
from pathlib import Path
from typing import Any
from unittest.mock import patch

from nnlm.assignment.guidance import NOT_YET_DEFINED, numpy_form
from nnlm.assignment.marks import FUNCTIONS
from nnlm.assignment.own_cells import NoDefinitionError
from nnlm.checks.blame import PYTHON_2, is_python_2, python_fault
from nnlm.checks.diagnosis import UNFILLED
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
def beside_made_up_data(copy: Path) -> Iterator[None]:
    """In a working copy, where whatever their code trains has a few batches and ends at once."""
    data = MadeUpData(copy, material.small_sizes(material.PYTHON_BATCHSIZE))
    with chdir(copy), data.in_place_of_any(), patch.object(sys, "path", [str(copy), *sys.path]):
        try:
            yield
        finally:
            for module in modules_in(copy):
                sys.modules.pop(module.__name__, None)


class Exercises:
    """The student's own functions, which they have asked us to run."""

    def __init__(self, program: Program, path: Path | None = None) -> None:
        self.program = program
        self.path = path  # there is no path in a running notebook

    @classmethod
    def load(
        cls, path: Path, seconds: float | None, after: Callable[..., None] = lambda *_: None
    ) -> "Exercises":
        """What a saved notebook prints is of the made-up data, and so is not shown."""
        with unprinted() if is_notebook(path) else nullcontext():
            return cls(run_program([path], seconds, "exercises", after), path)

    def call(self, function: str, *arguments: Any) -> Any:
        names = self.program.names
        uses = getattr(getattr(names.get(function), "__code__", None), "co_names", ())
        for name in (function, *(name for name in uses if name not in FUNCTIONS)):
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
        try:
            return names[function](*arguments)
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

    @contextmanager
    def replacing(self, functions: Mapping[str, Callable[..., Any]]) -> Iterator[None]:
        """Their other functions call these in place of their own."""
        names = self.program.names
        homes = [getattr(names.get(name), "__globals__", names) for name in FUNCTIONS]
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
        *_, culprit = ["fprop", *(name for name in above if name in FUNCTIONS)]
        if function == culprit or {function, culprit} == {"fprop", "backprop"}:
            return StudentError(f"{fault}. {advice}".strip())
        return CannotCheckError(f"Python cannot read {function} until {fault.place} is mended.")


def _called_like(theirs: Any, function: Callable[..., Any]) -> Callable[..., Any]:
    """`function`, which also takes its arguments by the names that `theirs` gives them."""

    def stand_in(*given: Any, **named: Any) -> Any:
        if named and callable(theirs):
            return function(*inspect.signature(theirs).bind(*given, **named).args)
        return function(*given, *named.values())

    return stand_in
