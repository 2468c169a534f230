"""Taking a student's functions out of a saved notebook, without its training and its plots."""

import ast
import json
import linecache
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from nnlm.errors import NnlmError
from nnlm.files.reading import open_text

_OTHER_LANGUAGE = re.compile(r"\s*%%(?!time\b|capture\b)")  # a cell such as %%writefile
_IPYTHON_LINE = re.compile(r"(\s*)(?:(?:[\w, ]+=\s*)?[%!?].*|[\w.]+\?+\s*)")  # a magic, or help
_BLOCKS = ast.Try | ast.If | ast.With


def run_definitions(path: Path, wanted: set[str]) -> dict[str, Any]:
    """Run just the statements that the wanted names depend on, in the notebook's order."""
    statements, count = _statements(path, wanted), 0
    while count < (count := len(wanted)):
        wanted = wanted.union(*(_used(node) for _, node in statements if _defined(node) & wanted))
    names: dict[str, Any] = {"__name__": "exercises", "display": print}
    # `import *` goes first, so that it cannot replace their functions.
    for cell, node in sorted(statements, key=lambda statement: "*" not in _defined(statement[1])):
        code = compile(ast.Module([node], []), cell, "exec")
        if "*" in _defined(node):
            with suppress(ImportError):
                exec(code, names)
        elif _defined(node) & wanted:
            exec(code, names)
    return names


def _statements(path: Path, wanted: set[str]) -> list[tuple[str, ast.stmt]]:
    """A cell that is no Python is passed over, unless a wanted function is nowhere else."""
    statements, broken = [], []
    for cell, source in _code_cells(path):
        linecache.cache[cell] = (len(source), None, source.splitlines(True), cell)  # for errors
        try:
            statements += [(cell, node) for node in _parsed(source, cell).body]
        except SyntaxError as error:
            broken.append((error, set(re.findall(r"def +(\w+)", source))))
    missing = wanted.difference(*(_defined(node) for _, node in statements))
    for fault, functions in broken:
        if functions & missing:
            raise fault
    return statements


def _code_cells(path: Path) -> Iterator[tuple[str, str]]:
    try:
        with open_text(path) as file:
            cells = json.load(file)["cells"]
        sources = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    except (ValueError, LookupError, TypeError) as error:
        raise NnlmError(f"{path}: this is not a Jupyter notebook that can be read.") from error
    for number, source in enumerate(sources, 1):
        if not _OTHER_LANGUAGE.match(source):
            yield f"{path}, code cell {number}", source


def _parsed(source: str, cell: str) -> ast.Module:
    """Each line that only IPython understands becomes `pass`."""
    lines = source.split("\n")
    while True:
        try:
            return ast.parse("\n".join(lines), cell)
        except SyntaxError as error:
            at = min(error.lineno or 1, len(lines)) - 1
            if not (magic := _IPYTHON_LINE.fullmatch(lines[at])):
                raise
            lines[at] = magic[1] + "pass"


def _defined(node: ast.AST) -> set[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return {node.name}
    if isinstance(node, ast.Import | ast.ImportFrom):
        return {(alias.asname or alias.name).partition(".")[0] for alias in node.names}
    if isinstance(node, _BLOCKS | ast.ExceptHandler):
        return set().union(*map(_defined, ast.iter_child_nodes(node)))
    return _names(node, ast.Store) if isinstance(node, ast.Assign | ast.AnnAssign) else set()


def _used(node: ast.stmt) -> set[str]:
    """The names that it takes from other statements."""
    if not isinstance(node, ast.FunctionDef):
        return _names(node, ast.Load)
    arguments = {part.arg for part in ast.walk(node) if isinstance(part, ast.arg)}
    return _names(node, ast.Load) - _names(node, ast.Store) - arguments


def _names(node: ast.AST, use: type) -> set[str]:
    return {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, use)}
