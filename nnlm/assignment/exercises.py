"""A student's own functions: loading them, calling them, and saying whose fault an error is."""

import inspect
import linecache
import re
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path
from typing import Any

from nnlm.assignment.marks import FUNCTIONS
from nnlm.assignment.octave_habits import numpy_form
from nnlm.checks.blame import python_fault
from nnlm.checks.diagnosis import UNFILLED
from nnlm.checks.solutions.cells import ANY_NAME, Cell
from nnlm.checks.solutions.loader import load_program
from nnlm.checks.solutions.notebooks import LeftOut, Listener, run_cells, run_notebook
from nnlm.checks.solutions.program import Failure, Program
from nnlm.errors import NnlmError
from nnlm.files.reading import open_text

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


def is_notebook(path: Path) -> bool:
    return path.name.lower().removesuffix(".json").endswith(".ipynb")


class Exercises:
    """The student's own functions, which they have asked us to run."""

    def __init__(self, program: Program, path: Path | None = None) -> None:
        self.program, self.path = program, path or "This notebook"
        self.failed_cells: Mapping[str, BaseException] = {}

    @classmethod
    def among(cls, names: dict[str, Any]) -> "Exercises":
        """From the globals of a running notebook."""
        return cls(Program(names, []))

    @classmethod
    def load(cls, path: Path, whole: bool = True, listener: Listener | None = None) -> "Exercises":
        """A file that Python cannot read, or that is not to run `whole`, is run like one cell."""
        file = path.resolve()
        with _in_folder(file.parent):
            if is_notebook(file):
                return cls(run_notebook(file, FUNCTIONS, listener), path)
            if whole:
                program = load_program(file)
                if program.names.keys() >= set(FUNCTIONS):
                    return cls(program, path)
            with open_text(file) as text:
                cell = Cell(str(file), text.read())
            return cls(run_cells([cell], FUNCTIONS), path)

    def call(self, function: str, *arguments: Any) -> Any:
        names = self.program.names
        uses = getattr(getattr(names.get(function), "__code__", None), "co_names", ())
        for name in (function, *(name for name in uses if name not in FUNCTIONS)):
            if failed := self.failed_cells.get(name):
                raise StudentError(_about_failed_cell(name, failed))
        if function not in names:
            if failure := self._failure_to_set({function}):
                raise _explained(failure)
            raise CannotCheckError(f"{self._name} has no function named {function}.")
        if getattr(names[function], "__module__", None) == "nnlm.course":
            raise CannotCheckError(
                f"{function} is now nnlm.course's, which an import put in place of yours. Run "
                "the cell that defines yours again."
            )
        try:
            return names[function](*arguments)
        except (Exception, SystemExit) as error:
            missing = {error.name, ANY_NAME} if isinstance(error, NameError) else set()
            if failure := self._failure_to_set(missing):
                raise _explained(failure) from error
            fault = python_fault(error)
            if isinstance(error, NotImplementedError):
                raise StudentError(self._unfilled(error)) from error
            kind = CannotCheckError if isinstance(error, _OF_THE_MACHINE) else StudentError
            if advice := numpy_form(error, fault.code):
                raise kind(f"{fault.place}: `{fault.code}` fails. {advice}") from error
            raise kind(str(fault if fault.line else f"{function} {fault}")) from error

    def doubt_about(self, function: str) -> str | None:
        """Why a wrong result may not be its own: a line that sets one of its globals failed."""
        code = getattr(self.program.names.get(function), "__code__", None)
        failure = self._failure_to_set(set(code.co_names) if code else set())
        error = failure and _explained(failure)
        return str(error) if isinstance(error, CannotCheckError) else None

    @contextmanager
    def replacing(self, functions: Mapping[str, Callable[..., Any]]) -> Iterator[None]:
        """Their other functions call these in place of their own."""
        names = self.program.names
        homes = [getattr(names.get(name), "__globals__", names) for name in FUNCTIONS]
        with ExitStack() as undo:
            for name, function in functions.items():
                stand_in = _called_like(names.get(name), function)
                for home in homes:
                    if name in home:
                        undo.callback(home.__setitem__, name, home[name])
                    else:
                        undo.callback(home.pop, name, None)
                    home[name] = stand_in
            yield

    @property
    def _name(self) -> str:
        return Path(self.path).name

    def _unfilled(self, error: NotImplementedError) -> str:
        """A file has line numbers to go by. In a running notebook, only the name helps."""
        *_, (frame, line) = traceback.walk_tb(error.__traceback__)
        code = frame.f_code
        place = python_fault(error).place if isinstance(self.path, Path) else code.co_name
        body = inspect.getblock(linecache.getlines(code.co_filename)[code.co_firstlineno - 1 :])
        if any(re.match(r"\s*return\b", text) for text in body[line - code.co_firstlineno :]):
            return f"{place}: delete the `raise` line, which keeps your `return` from running."
        return f"{place}: {UNFILLED} Replace its `raise` line with a `return` line."

    def _failure_to_set(self, names: set[Any]) -> Failure | None:
        return next((f for f in reversed(self.program.failures) if f.defines & names), None)


def _about_failed_cell(function: str, error: BaseException) -> str:
    advice = numpy_form(error) or "Mend the cell, and run it again."
    message = python_fault(error).message
    return f"The cell with {function} failed when you last ran it ({message}). {advice}"


def _explained(failure: Failure) -> StudentError:
    """A syntax error fails everywhere. Any other line may have worked where they ran it."""
    error = failure.error
    if isinstance(error, LeftOut):
        return CannotCheckError(f"{error}, and this needs what it sets.")
    fault = python_fault(error)
    if not isinstance(error, SyntaxError):
        return CannotCheckError(f"This needs a line that failed here. {fault}")
    if "Missing parentheses" in error.msg:
        return CannotCheckError(f"{fault.place} is Python 2. Write it as print(...) for Python 3.")
    if advice := numpy_form(error):
        return StudentError(f"{fault}. {advice}")
    return StudentError(str(fault))


def _called_like(theirs: Any, function: Callable[..., Any]) -> Callable[..., Any]:
    """`function`, which also takes its arguments by the names that `theirs` gives them."""

    def stand_in(*given: Any, **named: Any) -> Any:
        if named and callable(theirs):
            return function(*inspect.signature(theirs).bind(*given, **named).args)
        return function(*given, *named.values())

    return stand_in


@contextmanager
def _in_folder(folder: Path) -> Iterator[None]:
    """Their code finds the files beside it, and leaves no bytecode there."""
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    sys.path.insert(0, str(folder))
    try:
        with chdir(folder):
            yield
    finally:
        sys.dont_write_bytecode = before
