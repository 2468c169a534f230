"""Writing that never leaves half a file, and never loses what a file held.

A file of another kind is refused. One of the same kind is moved to an unused name, unless the new
file holds all that it did. `overwrite` lifts both rules.
"""

import filecmp
import itertools
import os
import shutil
import stat
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from nnlm.errors import NnlmError
from nnlm.files.folders import belongs_to_corpus
from nnlm.files.reading import PathLike, split_variable

_PAUSES = (0.01, 0.05, 0.2, 0.5, 1.0, 1.0)  # seconds


def same_bytes(new: Path, old: Path) -> bool:
    return filecmp.cmp(new, old, shallow=False)


class FileKind(NamedTuple):
    """What is being written, and how to judge a file that is in its way."""

    noun: str
    matches: Callable[[Path], bool]  # whether a file is of this kind
    supersedes: Callable[[Path, Path], bool] = same_bytes  # whether the new has all the old had
    # The other files that one needs, and their names once it has moved: (old, moved) -> copies.
    companions: Callable[[Path, Path], dict[Path, Path]] = lambda old, moved: {}


@contextmanager
def atomic_write(path: PathLike, kind: FileKind, overwrite: bool = False) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is complete and on disk."""
    with _temporary_beside(path, kind, overwrite) as (temporary, target):
        with open(temporary, "xb") as file:
            if target.exists():
                temporary.chmod(stat.S_IMODE(target.stat().st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        if overwrite or (_has_content(target) and _holds(kind.supersedes, temporary, target)):
            _patiently(os.replace, temporary, target)
            return
        while not _claimed(temporary, target):  # another process may take the name at any moment
            with suppress(FileNotFoundError):
                _set_aside(target, path, kind)


def check_output(path: PathLike, kind: FileKind, overwrite: bool, *inputs: object) -> None:
    """Fail now, before any work, if `atomic_write` would, or if the same command reads `path`."""
    _check_not_input(path, *inputs)
    with _temporary_beside(path, kind, overwrite) as (temporary, _):
        temporary.touch(exist_ok=False)


def write_unused(name: PathLike, write: Callable[[Path], object]) -> Path:
    """Write `model.h5`, or else `model-2.h5` and so on. A name is taken only by a whole file."""
    first = Path(name)
    with (
        _reported(name),
        tempfile.TemporaryDirectory(
            ".tmp", ".nnlm-", first.parent, ignore_cleanup_errors=True
        ) as folder,
    ):
        write(finished := Path(folder, first.name))
        return next(path for path in _numbered(first) if _claimed(finished, path))


class Output:
    """Where a command's result will go: the path that was asked for, or else an unused default."""

    def __init__(
        self,
        wanted: PathLike | None,
        default: str,
        kind: FileKind,
        overwrite: bool,
        *inputs: object,
    ) -> None:
        self._wanted = wanted
        self._default = default
        unused = next(path for path in _numbered(Path(default)) if not os.path.lexists(path))
        check_output(unused if wanted is None else wanted, kind, overwrite, *inputs)

    def write(self, write: Callable[[PathLike], object]) -> PathLike:
        if self._wanted is None:
            return write_unused(self._default, write)
        write(self._wanted)
        return self._wanted


def is_same_file(first: PathLike | None, second: PathLike | None) -> bool:
    """Whether two names lead to one file, which need not exist yet."""
    if first is None or second is None:
        return False
    with suppress(OSError):
        return os.path.samefile(first, second)
    return os.path.normcase(os.path.realpath(first)) == os.path.normcase(os.path.realpath(second))


def _claimed(file: Path, name: Path) -> bool:
    """Give a file a name, unless that is in use. Of two that try at once, only one gets it."""
    try:
        os.link(file, name)
    except FileExistsError:
        return False
    except OSError:  # FAT and some cloud drives have no hard links
        if os.path.lexists(name):
            return False
        _patiently(os.replace, file, name)
    return True


def _set_aside(target: Path, path: PathLike, kind: FileKind) -> None:
    """Move a file to an unused name, and say so. An empty one is deleted."""
    old = target if os.path.islink(path) else Path(path)
    for moved in _numbered(old.with_stem(f"{old.stem}-old")):
        companions = kind.companions(Path(path), moved)
        if not any(map(os.path.lexists, companions.values())):
            with suppress(FileExistsError):
                moved.touch(exist_ok=False)
                break
    try:
        _patiently(os.replace, target, moved)
    finally:
        if is_empty := not _has_content(moved):
            _patiently(os.unlink, moved)
    if is_empty:
        return
    for companion, copy in companions.items():
        shutil.copy2(companion, copy)
    warnings.warn(
        f"What {path} held is now in {moved}. To replace a file and keep no copy, use --force "
        "(overwrite=True in Python)."
    )


def _numbered(first: Path) -> Iterator[Path]:
    yield first
    for number in itertools.count(2):
        yield first.with_stem(f"{first.stem}-{number}")


def _check_not_input(path: PathLike, *inputs: object) -> None:
    for source in inputs:
        if isinstance(source, tuple):  # several paths
            _check_not_input(path, *source)
        elif isinstance(source, str | os.PathLike) and source:
            file = split_variable(source)[0]
            if file.is_dir() and belongs_to_corpus(Path(path).resolve(), file.resolve()):
                raise NnlmError(f"Cannot write {path}: it would be part of the corpus in {source}.")
            if file.exists() and is_same_file(path, file):
                raise NnlmError(f"Cannot write {path}: it is also an input. Use another name.")


@contextmanager
def _temporary_beside(
    path: PathLike, kind: FileKind, overwrite: bool
) -> Iterator[tuple[Path, Path]]:
    target = Path(os.path.realpath(path))  # write through a link, not over it
    with _reported(path):
        if not os.fspath(path):
            raise NnlmError("Cannot write a file whose name is empty.")
        if target.exists() and not target.is_file():
            raise NnlmError(f"Cannot write {path}: it is a folder or a device.")
        if target.exists() and not os.access(target, os.W_OK):
            raise NnlmError(f"Cannot write {path}: it is read-only.")
        if not target.parent.is_dir():
            raise NnlmError(f"Cannot write {path}: the folder {Path(path).parent} does not exist.")
        if not overwrite and _has_content(target) and not _holds(kind.matches, Path(path)):
            raise NnlmError(
                f"Cannot write {path}: it exists, and is not {kind.noun}. Use another name, or "
                "replace it with --force (overwrite=True in Python)."
            )
        temporary = target.with_name(f".nnlm-{os.urandom(6).hex()}.tmp")
        try:
            yield temporary, target
        finally:
            with suppress(OSError):  # it has been renamed; or else it is only left over
                _patiently(os.unlink, temporary)


def _patiently(change: Callable[..., None], *files: Path) -> None:
    """On Windows, a virus scanner holds a new file for a moment."""
    for seconds in _PAUSES:
        with suppress(PermissionError):
            return change(*files)
        time.sleep(seconds)
    return change(*files)


def _has_content(file: Path) -> bool:
    return file.exists() and file.stat().st_size > 0


def _holds(test: Callable[..., bool], *files: Path) -> bool:
    with suppress(NnlmError):  # a file that cannot be read passes no test
        return test(*files)
    return False


@contextmanager
def _reported(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise NnlmError(f"Cannot write {path}: {error.strerror or error}.") from error
