"""Which of a student's functions were last written in a cell that failed.

Python then keeps the function of an earlier attempt, which is not what the student sees.
"""

import re
from typing import Any

# An attempt to define a name, also in Octave's way or without its `def`.
_ATTEMPT = re.compile(r"(?mi)^[ \t]*(?:def|function(?:.*=)?) +(\w+)|^(\w+) *(?:\(.*\) *:|=(?!=))")


class FailedCells:
    def __init__(self) -> None:
        self._failed: dict[str, tuple[Any, BaseException]] = {}  # with what the name then held

    def watch(self, shell: Any) -> None:
        """Follow the cells that this IPython runs from now on."""

        def after_cell(result: Any) -> None:
            error = result and (result.error_before_exec or result.error_in_exec)
            if isinstance(error, Exception):  # Stop is no fault of the cell
                for name in map("".join, _ATTEMPT.findall(result.info.raw_cell)):
                    self._failed[name] = shell.user_ns.get(name), error

        shell.events.register("post_run_cell", after_cell)

    def among(self, names: dict[str, Any]) -> dict[str, BaseException]:
        """The error for each name that has not been defined again since."""
        return {
            name: error for name, (old, error) in self._failed.items() if names.get(name) is old
        }
