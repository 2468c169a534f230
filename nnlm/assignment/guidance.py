"""Advice on a line that fails, or on a cell that is run too early."""

import re
import traceback
from types import TracebackType
from typing import Any

import numpy as np

from nnlm.assignment.sheets import FUNCTIONS, PART_ONE, SHEETS, Sheet
from nnlm.errors import NnlmError
from nnlm.options import checked

_TOP_LEVEL = ("<module>", "<listcomp>", "<cell line")  # the last is IPython 7's name for it
NOT_YET_DEFINED = "There is no `{}` yet. First run the cell that defines it."
_FIRST = {name: NOT_YET_DEFINED.format(name) for name in ("train", "text", *FUNCTIONS)} | {
    "data": "There is no `data` yet. First run the cell that loads it, in section 1.",
    "model": "There is no `model` yet. First run the first cell of section 4 to its end.",
}
_NOT_IN_NUMPY = {
    "repmat": "NumPy needs no `repmat`: a column is added to every column by itself.",
    "s": "The logistic function s is `logistic` here.",
    "size": "Octave's `size(A, 1)` is `A.shape[0]` in NumPy.",
}
_POWER = "Octave's `A ^ b` is `A ** b` in NumPy, and `e ^ A` is `np.exp(A)`."
_SYNTAX = {
    r"[\w)\]]\.?'": "Octave's `A'` is `A.T` in NumPy.",
    r"\.[*/]": "Octave's `.*` and `./` are `*` and `/` in NumPy, and its `*` is `@`.",
    r"\^": _POWER,
}


_guided = [PART_ONE]


def guide(part: int = 1) -> None:
    """In IPython, say in one line what to do about a cell that is run too early or stopped."""
    from IPython import get_ipython

    _guided[:] = [SHEETS[checked("part", part, "int", at_least=1, at_most=len(SHEETS))]]
    if shell := get_ipython():
        errors = NameError, SyntaxError, KeyboardInterrupt, NotImplementedError
        shell.set_custom_exc(errors, _show)


def guided_sheet() -> Sheet:
    """That of this notebook, for as long as none of its functions is defined."""
    return _guided[0]


def _show(
    shell: Any, kind: type, error: BaseException, trace: TracebackType, tb_offset: int | None = None
) -> None:
    functions = [frame.name for frame in traceback.extract_tb(trace)]
    if advice := _advice(error, functions):
        shell.showtraceback((NnlmError, NnlmError(advice), trace))
        return
    shell.showtraceback((kind, error, trace), tb_offset=tb_offset)
    if isinstance(error, SyntaxError) and (form := numpy_form(error)):
        print(form)


def _advice(error: BaseException, functions: list[str]) -> str | None:
    """A name that is missing inside one of the student's functions is that function's fault."""
    is_top_level = bool(functions) and functions[-1].startswith(_TOP_LEVEL)
    if isinstance(error, NameError) and (is_top_level or error.name in FUNCTIONS):
        return _FIRST.get(error.name or "")
    if isinstance(error, NotImplementedError) and functions[-1] in FUNCTIONS:
        return f"`{functions[-1]}` is not filled in yet. Do that, and run its cell and this one."
    if type(error) is KeyboardInterrupt:
        what = "Training stopped" if "train" in functions else "Stopped"
        return f"{what}. Run the cell again to start it afresh."
    return None


def numpy_form(error: BaseException, code: str = "") -> str:
    """Advice if `code`, the line that raised `error`, looks like Octave; otherwise nothing."""
    if isinstance(error, SyntaxError):
        line = re.sub(r"""#.*|"[^"]*"|(?<![\w)\].])[rfb]?'[^']*'""", "", error.text or "")
        return " ".join(advice for sign, advice in _SYNTAX.items() if re.search(sign, line))
    code = code.partition("#")[0]
    if isinstance(error, NameError) and error.name:
        if error.name in _NOT_IN_NUMPY:
            return _NOT_IN_NUMPY[error.name]
        if error.name in np.__all__ and re.search(rf"\b{error.name} *[(^]", code):
            return _POWER if error.name == "e" else f"In NumPy, write `np.{error.name}`."
    if isinstance(error, TypeError) and re.search(r"bitwise_xor|for \^", str(error)):
        return _POWER
    if isinstance(error, TypeError) and "'numpy.ndarray' object is not callable" in str(error):
        return "NumPy indexes with square brackets: Octave's `A(i, :)` is `A[i]`."
    if isinstance(error, IndexError) and re.search(r"embeddings\[ *:", code):
        return "A word's vector is a row of the table, and not a column."
    if isinstance(error, np.exceptions.AxisError) and "sum" in code:
        return "NumPy counts axes from 0: `sum(A, 2)` is `A.sum(axis=1, keepdims=True)`."
    is_elementwise = "*" in code and not re.search(r"@|dot|matmul|einsum", code)
    if isinstance(error, ValueError) and "broadcast" in str(error) and is_elementwise:
        return "In NumPy `A * B` multiplies element by element. The matrix product is `A @ B`."
    return ""
