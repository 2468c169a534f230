"""A student's folder: creating it, and running the code in it."""

import importlib
import runpy
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from nnlm.checks.blame import python_fault
from nnlm.checks.diagnosis import UNFILLED
from nnlm.errors import NnlmError
from nnlm.files.reading import PathLike, not_utf8

EXERCISES = "exercises.py"
_STARTER = Path(__file__).with_name("starter")


class StudentError(NnlmError):
    """The student's code raised an exception; `__cause__` is that exception."""


def create(folder: PathLike) -> dict[Path, bool]:
    """Write the starter's files that are not there yet. Says of each whether it was written."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    written = {}
    for name in (EXERCISES, "README.md"):
        target = Path(folder, name)
        written[target] = False
        with suppress(FileExistsError), open(target, "xb") as file:
            file.write((_STARTER / name).read_bytes())
            written[target] = True
    return written


class Exercises:
    """The student's own file, which they have asked us to run."""

    def __init__(self, folder: PathLike) -> None:
        self.path = Path(folder) if Path(folder).is_file() else Path(folder, EXERCISES)
        if not self.path.is_file():
            raise NnlmError(
                f"There is no {self.path}. Create it with `nnlm assignment init {folder}`."
            )
        with self._blamed(), _importing_from(self.path.resolve().parent):
            self._names = runpy.run_path(str(self.path))

    def call(self, function: str, *arguments: Any) -> Any:
        if function not in self._names:
            raise StudentError(f"{self.path} no longer has a function named {function}.")
        with self._blamed():
            return self._names[function](*arguments)

    @contextmanager
    def replacing(self, functions: Mapping[str, Callable[..., Any]]) -> Iterator[None]:
        """Their `fprop` and `backprop` call these in place of their own."""
        names = getattr(self._names.get("fprop"), "__globals__", {})
        own = dict(names)
        names.update(functions)
        try:
            yield
        finally:
            names.update(own)

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            if isinstance(error, SyntaxError) and error.lineno is None:
                raise not_utf8(self.path) from error
            fault = python_fault(error)
            if isinstance(error, NotImplementedError):
                raise StudentError(f"{fault.place}: {UNFILLED}") from error
            raise StudentError(str(fault if fault.line else f"{self.path} {fault}")) from error


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """Files beside theirs can be imported. They are forgotten after, so that an edit shows."""
    known, writes_bytecode = set(sys.modules), sys.dont_write_bytecode
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = True
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        sys.dont_write_bytecode = writes_bytecode
        for name in set(sys.modules) - known:
            if (folder / name.partition(".")[0]).is_dir() or (folder / f"{name}.py").is_file():
                del sys.modules[name]
