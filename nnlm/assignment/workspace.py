"""Writing the starter into a student's folder."""

from contextlib import suppress
from pathlib import Path

from nnlm.assignment import notebook
from nnlm.data.fetching import NEARBY
from nnlm.files.reading import PathLike

EXERCISES, NOTEBOOK = "exercises.py", "exercises.ipynb"


def create(folder: PathLike, as_notebook: bool = False) -> dict[Path, bool]:
    """Write the starter's files that are not there yet. Says of each whether it was written."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    files = {name: (notebook.STARTER / name).read_bytes() for name in (EXERCISES, "README.md")}
    if as_notebook:
        files = {NOTEBOOK: notebook.notebook_text().encode()}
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
