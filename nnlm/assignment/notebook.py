"""Writing the assignment as a Jupyter notebook."""

import ast
import json
import re
from pathlib import Path
from typing import Any

from nnlm.assignment.marks import BLANKS
from nnlm.checks.solutions.cells import SKIP_TAG
from nnlm.experiments.questions import EXPERIMENTS, instructions

STARTER = Path(__file__).with_name("starter")
_BATCHES = "range(inputs.shape[2])"


def notebook_text() -> str:
    """`walkthrough.md`, with each fenced block as a code cell and each `{name}` filled in."""
    parts = _functions(STARTER / "exercises.py")
    loop = _functions(Path(__file__).parents[1] / "loop.py")["train"]
    parts["loop"] = loop.replace(_BATCHES, f"with_bar({_BATCHES})")
    parts["questions"] = "\n".join(
        f"{number}. **{e.title}.** {e.question} {instructions(e)}"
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
            metadata = {"tags": [_tag(source)]} if number % 2 else {}
            cells.append({**kind, "id": f"cell-{number}", "metadata": metadata, "source": source})
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = {"nbformat": 4, "nbformat_minor": 5, "metadata": {"kernelspec": kernel}}
    return json.dumps(notebook | {"cells": cells}, indent=1) + "\n"


def _tag(source: str) -> str:
    """Of a cell that loads data, trains or draws, a check runs only imports and definitions."""
    if any(source.startswith(f"def {blank.function}(") for blank in BLANKS):
        return "nnlm-answer"
    is_shown = not source.startswith(("def ", "import ", "check("))
    return SKIP_TAG if is_shown else "nnlm-supplied"


def _functions(path: Path) -> dict[str, str]:
    lines = (source := path.read_text("utf-8")).splitlines()
    functions = (node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef))
    return {node.name: "\n".join(lines[node.lineno - 1 : node.end_lineno]) for node in functions}
