"""A solution's files, and the copy on which they are run."""

import itertools
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

_MOST_FOLDERS = 200
_MOST_FILES = 2000
_MOST_BYTES = 100 * 2**20


class Solution(NamedTuple):
    kind: Literal["exercises", "port", "octave"]
    folder: Path
    files: Mapping[str, Path]  # by the name that each has in the copy, such as fprop.m
    run: tuple[str, ...]  # those to run, in this order; the last is the main one
    others: Set[Path] = frozenset()  # the files and folders of other solutions

    @property
    def main(self) -> Path:
        return self.files[self.run[-1]]


def is_clutter(name: str) -> bool:
    """What editors, archivers and installers leave behind."""
    return name.startswith((".", "venv")) or name in ("__MACOSX", "__pycache__", "site-packages")


@contextmanager
def working_copy(solution: Solution) -> Iterator[Path]:
    """A scratch folder with the solution, and with what lies beside it as far as the limits go."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        copy = Path(scratch).resolve() / "above" / "own"  # so that `..` is inside too
        beside = {str(path.relative_to(solution.folder)): path for path in _beside(solution)}
        for name, path in {**beside, **solution.files}.items():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy / name)
        yield copy


def _beside(solution: Solution) -> list[Path]:
    """Code first, and then the smallest files. Links are left out, as they may lead anywhere."""
    left_out = {*solution.others, *solution.files.values()}

    def wanted(parent: str, names: list[str]) -> list[Path]:
        paths = (Path(parent, name) for name in names if not is_clutter(name))
        return [path for path in paths if path not in left_out and not path.is_symlink()]

    files: list[Path] = []
    for parent, folders, names in itertools.islice(os.walk(solution.folder), _MOST_FOLDERS):
        folders[:] = [path.name for path in wanted(parent, folders)]
        files += wanted(parent, names)
    files = [f for f in files if f.name != "data.mat" and f.is_file() and os.access(f, os.R_OK)]
    files.sort(key=lambda file: (file.suffix not in (".py", ".m"), file.stat().st_size))
    totals = itertools.accumulate(file.stat().st_size for file in files)
    return files[: min(sum(total <= _MOST_BYTES for total in totals), _MOST_FILES)]
