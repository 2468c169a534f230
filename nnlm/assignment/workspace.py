"""A student's folder: creating it, and running the code in it."""

import runpy
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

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
        with self._blamed():
            self._names = runpy.run_path(str(self.path))

    def call(self, function: str, *arguments: Any) -> Any:
        if function not in self._names:
            raise StudentError(f"{self.path} no longer has a function named {function}.")
        with self._blamed():
            return self._names[function](*arguments)

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except SyntaxError as error:
            if error.lineno is None:
                raise not_utf8(self.path) from error
            raise StudentError(
                f"{self.path}, line {error.lineno}: SyntaxError: {error.msg}"
            ) from error
        except (Exception, SystemExit) as error:
            frames = [
                f for f in traceback.extract_tb(error.__traceback__) if f.filename == str(self.path)
            ]
            where = f"{self.path}, line {frames[-1].lineno}" if frames else self.path
            if isinstance(error, NotImplementedError):
                raise StudentError(f"{where}: this blank is not filled in yet.") from error
            code = f" `{frames[-1].line}`" if frames else ""
            raise StudentError(f"{where}:{code} raised {type(error).__name__}: {error}") from error
