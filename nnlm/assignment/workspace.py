"""Writing the starter into a student's folder, as a Python file or a Jupyter notebook."""

import ast
import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from nnlm.assignment.sheets import PART_ONE, Sheet
from nnlm.data.fetching import NEARBY
from nnlm.experiments.questions import EXPERIMENTS, instructions
from nnlm.files.reading import PathLike

EXERCISES = "exercises.py"
STARTER = Path(__file__).with_name("starter")
_BATCHES = "range(inputs.shape[2])"


def create(
    folder: PathLike, as_notebook: bool = False, sheet: Sheet = PART_ONE
) -> dict[Path, bool]:
    """Write the starter's files that are not there yet. Says of each whether it was written."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    names = (f"exercises{sheet.suffix}.py", f"README{sheet.suffix}.md")
    files = {name: (STARTER / name).read_bytes() for name in names}
    if as_notebook:
        files = {f"exercises{sheet.suffix}.ipynb": notebook_text(sheet).encode()}
    written = {}
    for name, content in (_data_to_bring(folder) | files).items():
        target = Path(folder, name)
        written[target] = False
        with suppress(FileExistsError), open(target, "xb") as file:
            file.write(content)
            written[target] = True
    return written


def _data_to_bring(folder: PathLike) -> dict[str, bytes]:
    """The work is run from its own folder, where the data beside us would not be found."""
    found = [Path(name) for name in NEARBY if Path(name).is_file()]
    if not found or any(Path(folder, name).exists() for name in NEARBY):
        return {}
    return {"data.mat": found[0].read_bytes()}


def notebook_text(sheet: Sheet = PART_ONE) -> str:
    """`walkthrough.md`, with each fenced block as a code cell and each `{name}` filled in."""
    parts = _functions(STARTER / f"exercises{sheet.suffix}.py")
    loop = _functions(Path(__file__).parents[1] / "loop.py")["train"]
    parts["loop"] = loop.replace(_BATCHES, f"with_bar({_BATCHES})")
    parts["questions"] = "\n".join(
        f"{number}. **{e.title}.** {e.question} {instructions(e)}"
        for number, e in enumerate(EXPERIMENTS, 1)
    )
    walkthrough = (STARTER / f"walkthrough{sheet.suffix}.md").read_text("utf-8")
    pieces = re.split(r"(?s)```python\n(.*?)```", walkthrough)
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
    nodes = [n for n in ast.parse(source).body if isinstance(n, ast.FunctionDef | ast.ClassDef)]
    return {node.name: "\n".join(lines[node.lineno - 1 : node.end_lineno]) for node in nodes}
