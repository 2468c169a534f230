"""Writing the starter into a student's folder."""

from contextlib import suppress
from pathlib import Path

from nnlm.assignment import notebook
from nnlm.files.reading import PathLike

EXERCISES, NOTEBOOK = "exercises.py", "exercises.ipynb"


def create(folder: PathLike, as_notebook: bool = False) -> dict[Path, bool]:
    """Write the starter's files that are not there yet. Says of each whether it was written."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    files = {name: (notebook.STARTER / name).read_bytes() for name in (EXERCISES, "README.md")}
    written = {}
    for name, content in (
        {NOTEBOOK: notebook.notebook_text().encode()} if as_notebook else files
    ).items():
        target = Path(folder, name)
        written[target] = False
        with suppress(FileExistsError), open(target, "xb") as file:
            file.write(content)
            written[target] = True
    return written
