"""In a running notebook: which cell each of the exercises' functions has, and how it last ran.

After a failed cell, Python keeps an earlier attempt, which is not what the student sees. Only a
function's own cell can fail it. That is the cell that last defined it, known by the cell's id.
"""

import re
import sys
from typing import Any

from nnlm.assignment.sheets import FUNCTIONS
from nnlm.checks.solutions.running import Failure, Program

_DEFINITION = r"(?m)^[ \t]*((def|class) +{0}\b|{0} *=(?!=)|(function|from .* import) .*\b{0}\b)"
_cell_of: dict[str, str | None] = {}  # by function
_failed: dict[str, tuple[Any, Failure]] = {}  # by function: what its name then held, and the cell


class NoDefinitionError(Exception):
    """A function's cell ran, but no longer has the function."""


def running_notebook(names: dict[str, Any]) -> Program:
    undefined = {name: cell for name, (old, cell) in _failed.items() if names.get(name) is old}
    return Program(names, undefined=undefined)


def _after_cell(result: Any) -> None:
    if not (result and result.info):
        return
    error = result.error_before_exec or result.error_in_exec
    if isinstance(error, KeyboardInterrupt):  # Stop is no fault of the cell
        return
    source = result.info.raw_cell
    cell = _id_of(result.info)
    for name in FUNCTIONS:
        has_it = bool(re.search(_DEFINITION.format(name), source))
        is_its_cell = cell == _cell_of[name] if cell and _cell_of.get(name) else has_it
        if has_it and not error:
            _cell_of[name] = cell
            _failed.pop(name, None)
        elif is_its_cell:
            _failed[name] = _shell.user_ns.get(name), Failure(source, error or NoDefinitionError())


def _id_of(info: Any) -> str | None:
    """A terminal sends none, and a cell is then known by its `def` alone."""
    metadata = getattr(_shell, "parent_header", {}).get("metadata") or {}
    colabs = (metadata.get("colab") or {}).get("cell_id")
    return getattr(info, "cell_id", None) or metadata.get("cellId") or colabs


if "IPython" in sys.modules and (_shell := sys.modules["IPython"].get_ipython()):
    _shell.events.register("post_run_cell", _after_cell)
