"""Which of a student's functions were last written in a cell that failed.

Python then keeps the function of an earlier attempt, which is not what the student sees.
"""

import re
from typing import Any

from nnlm.assignment.marks import FUNCTIONS

_DEFINITION = re.compile(rf"(?m)^[ \t]*def +({'|'.join(FUNCTIONS)})\b")


class FailedCells(dict[str, BaseException]):
    """By function, the error of the latest cell that defines it, if that cell had one."""

    def watch(self, shell: Any) -> None:
        """Follow the cells that this IPython runs from now on."""
        shell.events.register("pre_run_cell", self._before)
        shell.events.register("post_run_cell", self._after)

    def _before(self, info: Any) -> None:
        for name in _DEFINITION.findall(info.raw_cell):
            self.pop(name, None)

    def _after(self, result: Any) -> None:
        error = result and (result.error_before_exec or result.error_in_exec)
        if isinstance(error, Exception):  # Stop is no fault of the cell
            self.update(dict.fromkeys(_DEFINITION.findall(result.info.raw_cell), error))
