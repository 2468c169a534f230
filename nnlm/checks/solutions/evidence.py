"""Whether an error shows that a Python port is wrong, or only that nnlm could not run it."""

import ast
import re
from collections.abc import Collection
from pathlib import Path

from nnlm.checks.blame import python_fault
from nnlm.checks.solutions.program import Program
from nnlm.checks.solutions.recordings import Record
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


class Unfit(BaseException):
    """Their code may be right, but is too unlike the course's to be tried.

    Their `except Exception` does not catch it.
    """


def syntax_record(program: Program, needed: Collection[str] | None) -> Record | None:
    """The syntax error that kept a needed routine, or with None any code, from being defined."""
    for error, defines in program.failures:
        if isinstance(error, SyntaxError) and (needed is None or defines & set(needed)):
            file = Path(error.filename or "")
            source = file.read_text("latin-1") if file.is_file() else error.text or ""
            if isinstance(error, TabError) or _OLD_SYNTAX.search(re.sub("#.*", "", source)):
                return {"unfit": PYTHON_2}
            return python_fault(error)._asdict()
    return None


def record_of(error: BaseException, program: Program, input_is_valid: bool) -> Record:
    cause = program.cause_of(error)
    if isinstance(cause, NameError | ImportError) and cause.name in _OLD_NAMES:
        return {"unfit": PYTHON_2}
    fault = python_fault(cause)
    if cause is error and _is_evidence(error, program, input_is_valid):
        return fault._asdict()
    reason = f"{str(fault)[:400].rstrip('.')}."
    if isinstance(cause, ModuleNotFoundError):
        reason += " Install it beside nnlm."
    elif _OLD_DIVISION.search(fault.message):
        reason += " If it is written in Python 2, change `/` to `//` between whole numbers."
    return {"unfit": reason}


def _is_evidence(error: BaseException, program: Program, input_is_valid: bool) -> bool:
    """Other errors can come from a missing file, a library's version, or how nnlm called it."""
    if isinstance(error, NameError):
        return _is_set_nowhere(error.name, program)
    if isinstance(error, ValueError | IndexError) and not isinstance(error, NnlmError):
        return input_is_valid and bool(re.search("shape|dimension|out of bounds", str(error)))
    return isinstance(error, NotImplementedError)


def _is_set_nowhere(name: str | None, program: Program) -> bool:
    """Else a part of their program that was not run may be what sets it."""
    not_run = any(isinstance(f.error, ImportError | SyntaxError) for f in program.failures)
    if not name or not_run or not program.modules:
        return False
    for module in program.modules:
        for node in ast.walk(ast.parse(Path(module["__file__"]).read_bytes())):
            if isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Store):
                return False
            if name in (getattr(node, "name", None), getattr(node, "asname", None)):
                return False
    return True
