"""What the notebook says when a cell is run too early, is stopped, or is written in Octave."""

import traceback
from types import TracebackType
from typing import Any

from nnlm.assignment.marks import BLANKS
from nnlm.assignment.octave_habits import numpy_form
from nnlm.errors import NnlmError

_TOP_LEVEL = ("<module>", "<listcomp>", "<cell line")  # the last is IPython 7's name for it
_FIRST = {
    "data": "There is no `data` yet. First run the cell that loads it, in section 1.",
    "model": "There is no `model` yet. First fill in the five blanks, and train in section 4.",
    **{
        name: f"There is no `{name}` yet. First run the cell that defines it."
        for name in ("train", *(blank.function for blank in BLANKS))
    },
}


def guide() -> None:
    """In IPython, say in one line what to do about a cell that is run too early or stopped."""
    from IPython import get_ipython

    if shell := get_ipython():
        shell.set_custom_exc((NameError, SyntaxError, KeyboardInterrupt), _show)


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
    if isinstance(error, NameError) and functions[-1].startswith(_TOP_LEVEL):
        return _FIRST.get(error.name or "")
    if type(error) is KeyboardInterrupt:
        what = "Training stopped" if "train" in functions else "Stopped"
        return f"{what}. Run the cell again to start it afresh."
    return None
