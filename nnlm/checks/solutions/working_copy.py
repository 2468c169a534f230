"""The copy of a Python port's folder on which it is run."""

import itertools
import os
import shutil
from pathlib import Path

_MOST_FOLDERS, _MOST_FILES, _MOST_BYTES = 200, 2000, 100 * 2**20


def copy_folder(path: Path, target: Path) -> None:
    """The named file and what lies beside it, as far as the limits go: code first, then by size."""
    folder = path if path.is_dir() else path.parent
    files: list[Path] = []
    for parent, folders, names in itertools.islice(os.walk(folder), _MOST_FOLDERS):
        folders[:] = [name for name in folders if not name.startswith((".", "__", "venv"))]
        files += (Path(parent, name) for name in names if name != "data.mat")
    files = [file for file in files if file.is_file() and os.access(file, os.R_OK)]
    files.sort(key=lambda f: (f != path, f.suffix != ".py", len(f.parts), f.stat().st_size))
    target.mkdir(parents=True)
    room = _MOST_BYTES
    for file in files[:_MOST_FILES]:
        if (size := file.stat().st_size) <= room or file == path:
            room -= size
            (copy := target / file.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
