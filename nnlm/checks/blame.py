"""Pointing from an exception to the line of the user's own code."""

import sysconfig
import traceback
from pathlib import Path
from typing import NamedTuple


class Fault(NamedTuple):
    message: str
    file: str = ""
    line: int = 0
    code: str = ""  # the statement there

    @property
    def place(self) -> str:
        return f"{self.file}, line {self.line}"

    def __str__(self) -> str:
        where = f"{self.place}: " if self.line else ""
        code = f"`{self.code[:120]}` " if self.code else ""
        return f"{where}{code}raised {self.message}"


def python_fault(error: BaseException) -> Fault:
    """The innermost line that is neither a library's nor nnlm's."""
    if isinstance(error, SyntaxError):
        name = Path(error.filename or "").name
        return Fault(f"{type(error).__name__}: {error.msg}", name, error.lineno or 0)
    others = [
        str(Path(__file__).parents[1]),
        *map(sysconfig.get_path, ["stdlib", "purelib", "platlib"]),
    ]
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith("<frozen")
        and not any(Path(frame.filename).is_relative_to(folder) for folder in others)
    ]
    message = f"{type(error).__name__}: {error}".removesuffix(": ")
    if isinstance(error, IndexError):
        message += ". Is an index off by one?"
    if not frames:
        return Fault(message)
    frame = frames[-1]
    name = "your cell" if "ipykernel" in frame.filename else Path(frame.filename).name
    return Fault(message, name, frame.lineno or 0, frame.line or "")
