"""The assignment as a Jupyter notebook: writing it, and taking a student's code back out."""

import ast
import json
import linecache
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nnlm.errors import NnlmError
from nnlm.experiments.questions import EXPERIMENTS, describe
from nnlm.files.reading import open_text

STARTER = Path(__file__).with_name("starter")


def notebook_text() -> str:
    """`walkthrough.md`, with each fenced block as a code cell and each `{name}` filled in."""
    parts = _functions(STARTER / "exercises.py")
    parts["loop"] = _functions(Path(__file__).parents[1] / "loop.py")["train"]
    parts["questions"] = "\n".join(
        f"{number}. **{e.title}.** {e.question} Try: {'; '.join(map(describe, e.runs))}."
        for number, e in enumerate(EXPERIMENTS, 1)
    )
    pieces = re.split(
        r"```python\n(.*?)```", (STARTER / "walkthrough.md").read_text("utf-8"), flags=re.S
    )
    cells: list[dict[str, Any]] = []
    for number, piece in enumerate(pieces):
        if source := re.sub(r"(?m)^\{(\w+)\}$", lambda name: parts[name[1]], piece).strip():
            code: dict[str, Any] = {"cell_type": "code", "execution_count": None, "outputs": []}
            kind = code if number % 2 else {"cell_type": "markdown"}
            cells.append({**kind, "id": f"cell-{number}", "metadata": {}, "source": source})
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = {"nbformat": 4, "nbformat_minor": 5, "metadata": {"kernelspec": kernel}}
    return json.dumps(notebook | {"cells": cells}, indent=1) + "\n"


def _functions(path: Path) -> dict[str, str]:
    lines = (source := path.read_text("utf-8")).splitlines()
    functions = (node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef))
    return {node.name: "\n".join(lines[node.lineno - 1 : node.end_lineno]) for node in functions}


def run_definitions(path: Path, wanted: set[str]) -> dict[str, Any]:
    """Run just the statements that the wanted names depend on, and so no training and no plot."""
    statements = list(_statements(path, wanted))
    for _ in statements:  # until nothing more is needed
        needed = [(cell, node) for cell, node in statements if _defined(node) & (wanted | {"*"})]
        used = {n.id for _, node in needed for n in ast.walk(node) if isinstance(n, ast.Name)}
        local = {
            name
            for _, node in needed
            if isinstance(node, ast.FunctionDef)
            for name in _locals(node)
        }
        if (grown := wanted | (used - local)) == wanted:
            break
        wanted = grown
    names: dict[str, Any] = {"__name__": "exercises"}
    for cell, node in statements:
        if _defined(node) & (wanted | {"*"}):
            exec(compile(ast.Module([node], []), cell, "exec"), names)
    return names


def _statements(path: Path, wanted: set[str]) -> Iterator[tuple[str, ast.stmt]]:
    try:
        with open_text(path) as file:
            cells = json.load(file)["cells"]
        sources = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    except (ValueError, LookupError, TypeError) as error:
        raise NnlmError(f"{path}: this is not a Jupyter notebook that can be read.") from error
    for number, source in enumerate(sources, 1):
        cell, code = f"{path}, code cell {number}", re.sub(r"(?m)^[%!].*", "", source)  # no magics
        linecache.cache[cell] = (len(code), None, code.splitlines(True), cell)  # for error messages
        try:
            yield from ((cell, node) for node in ast.parse(code, cell).body)
        except SyntaxError:
            if wanted & set(re.findall(r"def +(\w+)", code)):
                raise


def _defined(node: ast.stmt) -> set[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return {node.name}
    if isinstance(node, ast.Import | ast.ImportFrom):
        return {(alias.asname or alias.name).partition(".")[0] for alias in node.names}
    return _locals(node) if isinstance(node, ast.Assign | ast.AnnAssign) else set()


def _locals(node: ast.AST) -> set[str]:
    """The names that get a value inside a statement."""
    parts = list(ast.walk(node))
    stored = {n.id for n in parts if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    return stored | {n.arg for n in parts if isinstance(n, ast.arg)}
