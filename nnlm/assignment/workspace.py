"""A student's folder: creating it, and running the code in it."""

import importlib
import runpy
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from nnlm.assignment import notebook
from nnlm.assignment.saved_notebook import run_definitions
from nnlm.checks.blame import python_fault
from nnlm.checks.diagnosis import UNFILLED
from nnlm.errors import NnlmError
from nnlm.files.reading import PathLike, not_utf8

EXERCISES, NOTEBOOK = "exercises.py", "exercises.ipynb"
_FUNCTIONS = {
    *("hidden_state", "softmax_inputs", "embed_to_hid_gradient", "hid_bias_gradient"),
    *("embedding_deriv", "fprop", "backprop"),
}


class StudentError(NnlmError):
    """The student's code raised an exception; `__cause__` is that exception."""


def create(folder: PathLike, as_notebook: bool = False) -> dict[Path, bool]:
    """Write the starter's files that are not there yet. Says of each whether it was written."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    files = {name: (notebook.STARTER / name).read_bytes() for name in (EXERCISES, "README.md")}
    written = {}
    for name, content in (
        {NOTEBOOK: notebook.notebook_text().encode()} if as_notebook else files
    ).items():
        target = Path(folder, name)
        written[target] = False
        with suppress(FileExistsError), open(target, "xb") as file:
            file.write(content)
            written[target] = True
    return written


class Exercises:
    """The student's own functions, which they have asked us to run."""

    def __init__(self, work: Path | dict[str, Any]) -> None:
        """From exercises.py or a saved notebook, or from the names of a running one."""
        self.path = "This notebook" if isinstance(work, dict) else work
        if isinstance(work, dict):
            self._names = work
            return
        with self._blamed(), _importing_from(work.resolve().parent):
            is_notebook = work.suffix == ".ipynb"
            self._names = (
                run_definitions(work, _FUNCTIONS) if is_notebook else runpy.run_path(str(work))
            )

    def call(self, function: str, *arguments: Any) -> Any:
        if function not in self._names:
            raise StudentError(f"{self.path} has no function named {function}.")
        if getattr(self._names[function], "__module__", None) == "nnlm.course":
            raise StudentError(
                f"{function} is now nnlm.course's, which an import put in place of yours. Run "
                "the cell that defines yours again."
            )
        with self._blamed():
            return self._names[function](*arguments)

    @contextmanager
    def replacing(self, functions: Mapping[str, Callable[..., Any]]) -> Iterator[None]:
        """Their `fprop` and `backprop` call these in place of their own."""
        names = getattr(self._names.get("fprop"), "__globals__", {})
        own = {name: names[name] for name in functions if name in names}
        names.update(functions)
        try:
            yield
        finally:
            for name in functions:
                del names[name]
            names.update(own)

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            if isinstance(error, SyntaxError) and error.lineno is None:
                raise not_utf8(self.path) from error
            if type(error) is NnlmError and str(error).startswith(str(self.path)):
                raise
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
