"""Copying one student's folders, files and zips into a scratch folder, within limits."""

import lzma
import re
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import IO, NamedTuple

from nnlm.assignment.finding import is_clutter, is_untouched
from nnlm.errors import NnlmError


class Limits(NamedTuple):
    megabytes: int
    files: int


STUDENT_LIMITS, CLASS_LIMITS = Limits(200, 2_000), Limits(5_000, 50_000)
_DEEPEST_ZIP = 3
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, UnicodeError)
_ADDED_SUFFIX = re.compile(r"(\.(?:ipynb|py|m))\.(?:json|txt)$")
_COPY_NUMBER = re.compile(r"(?: ?\(\d+\)|-\d+)(?=\.(?:py|m)$)")  # a browser's, or Canvas's


class Part(NamedTuple):
    """One entry of a class."""

    path: Path
    name: str  # as the student named it


def is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def gather(parts: Iterable[Part], target: Path) -> None:
    """Copy the parts into one folder, unpack their zips, and give files their own names back."""
    copier = Copier(STUDENT_LIMITS)
    target.mkdir()
    for part in parts:
        copier.copy(part.path, target if part.path.is_dir() else target / part.name)
    for _ in range(_DEEPEST_ZIP):
        for path in [path for path in sorted(target.rglob("*")) if is_zip(path)]:
            copier.unzip(path, _unused(path.with_name(f"{path.stem}_zip")))
            path.unlink()
    for path in sorted(target.rglob("*")):
        if path.is_file():
            _restore_name(path)


class Copier:
    """Counts the bytes that it writes, since a zip's own account of its sizes may be false."""

    def __init__(self, limits: Limits) -> None:
        self._limits, self._bytes, self._files = limits, 0, 0

    def copy(self, source: Path, target: Path) -> None:
        """Links inside a folder are left out, as they may lead anywhere."""
        if source.is_dir():
            for path in sorted(source.iterdir()):
                if not path.is_symlink() and not is_clutter(path.name):
                    self.copy(path, target / path.name)
        elif source.is_file():
            with open(source, "rb") as file:
                self._write(file, target)

    def unzip(self, source: Path, target: Path) -> None:
        target.mkdir(parents=True)
        try:
            with zipfile.ZipFile(source) as archive:
                for member in archive.infolist():
                    # No `..`, root or drive is kept, so that nothing lands outside the target.
                    names = re.split(r"[/\\:]", member.filename)
                    kept = [name for name in names if name.strip(". ")]
                    if kept and names[-1] and not any(map(is_clutter, kept)):
                        with archive.open(member) as file:
                            self._write(file, target.joinpath(*kept))
        except _DAMAGE as error:
            raise NnlmError(
                f"{source.name} is damaged or has a password, and cannot be unpacked."
            ) from error

    def _write(self, source: IO[bytes], target: Path) -> None:
        self._files += 1
        self._check()
        target.parent.mkdir(parents=True, exist_ok=True)
        with open(_unused(target), "xb") as file:
            while chunk := source.read(2**20):
                self._bytes += len(chunk)
                self._check()
                file.write(chunk)

    def _check(self) -> None:
        megabytes, files = self._limits
        if self._files > files or self._bytes > megabytes * 10**6:
            raise NnlmError(
                f"Unpacked, this is more than {megabytes:,} MB or {files:,} files. Take out the "
                "code by hand, and mark that."
            )


def _unused(path: Path) -> Path:
    free, number = path, 0
    while free.exists():
        number += 1
        free = path.with_stem(f"{path.stem} ({number})")
    return free


def _restore_name(path: Path) -> None:
    """`fprop (1).m` is no function's name, and `exercises.ipynb.json` is no notebook's."""
    plain = path.with_name(_ADDED_SUFFIX.sub(r"\1", path.name))
    own = path.with_name(_COPY_NUMBER.sub("", plain.name))
    if own == path:
        return
    path = path if plain == path else path.rename(_unused(plain))
    if path == own:
        return
    if not own.exists() or (is_untouched(own) and not is_untouched(path)):
        path.replace(own)
    elif own.stem in ("fprop", "train") and not is_untouched(path):
        if own.read_bytes() != path.read_bytes():
            raise NnlmError(f"There are two versions of {own.name}. Keep the one to mark.")
        path.unlink()
