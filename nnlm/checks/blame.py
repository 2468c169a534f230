"""Where an exception lies in the user's own code, and whether it shows that code to be wrong."""

import re
import sysconfig
import traceback
from pathlib import Path
from typing import Any, NamedTuple

from nnlm.checks.solutions.running import Program
from nnlm.errors import NnlmError

PYTHON_2 = (
    "it is written in Python 2. Convert a copy with `pip install fissix` and then "
    "`python -m fissix -w -x sorted FOLDER`, and change `/` to `//` between whole numbers."
)
_OLD_NAMES = {"xrange", "raw_input", "unicode", "long", "reduce", "cPickle", "basestring"}
_OLD_SYNTAX = re.compile(
    r"""(?m)(?:^|:)[ \t]*(?:print(?: +[\w>]| *["'])|except [\w.]+, *\w+:|raise \w+,)|lambda \("""
)
_OLD_DIVISION = re.compile("'float' object cannot be interpreted|slice indices must be integers")
_NNLM = str(Path(__file__).parents[1])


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
    others = [_NNLM, *map(sysconfig.get_path, ["stdlib", "purelib", "platlib"])]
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


class Unfollowable(BaseException):
    """Their code may be right, but is too unlike the course's to be tried.

    Their `except Exception` does not catch it.
    """


def record_of(
    error: BaseException, program: Program, input_is_valid: bool = False
) -> dict[str, Any]:
    """A fault, or else the reason why the stage could not be tried."""
    if isinstance(error, Unfollowable):
        return {"unfit": str(error)}
    cause = program.cause_of(error)
    if is_python_2(cause):
        return {"unfit": PYTHON_2}
    fault = python_fault(cause)
    if (cause is error or isinstance(cause, SyntaxError)) and _is_evidence(cause, input_is_valid):
        return fault._asdict()
    reason = str(fault)[:400].rstrip(".")
    reason += "" if reason.endswith("?") else "."
    if isinstance(cause, ModuleNotFoundError):
        reason += " Install it beside nnlm."
    elif _OLD_DIVISION.search(fault.message):
        reason += " If it is written in Python 2, change `/` to `//` between whole numbers."
    return {"unfit": reason}


def is_python_2(error: BaseException) -> bool:
    if not isinstance(error, SyntaxError):
        return isinstance(error, NameError | ImportError) and error.name in _OLD_NAMES
    file = Path(error.filename or "")
    source = file.read_text("latin-1") if file.is_file() else error.text or ""
    return isinstance(error, TabError) or bool(_OLD_SYNTAX.search(re.sub("#.*", "", source)))


def _is_evidence(error: BaseException, input_is_valid: bool) -> bool:
    """Other errors can come from a missing file, a library's version, or how nnlm called it."""
    if isinstance(error, NameError | SyntaxError | NotImplementedError):
        return True
    can_be_theirs = input_is_valid and isinstance(error, ValueError | IndexError | RuntimeError)
    is_about_shapes = re.search("shape|dimension|out of bounds", str(error))
    return bool(can_be_theirs and is_about_shapes) and not isinstance(error, NnlmError)
