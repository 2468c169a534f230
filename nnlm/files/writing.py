"""Writing that never leaves half a file, and never replaces a file of another kind."""

import itertools
import os
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from nnlm.errors import NnlmError
from nnlm.files.reading import PathLike, belongs_to_corpus, split_variable


class FileKind(NamedTuple):
    """What is being written. It may replace only an empty file, or one that `matches`."""

    noun: str
    matches: Callable[[Path], bool]


@contextmanager
def atomic_write(path: PathLike, kind: FileKind, overwrite: bool = False) -> Iterator[BinaryIO]:
    """A file that replaces `path` only once it is complete and on disk."""
    with _temporary_beside(path, kind, overwrite) as (temporary, target):
        with open(temporary, "xb") as file:
            if target.exists():
                temporary.chmod(stat.S_IMODE(target.stat().st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)


def check_output(path: PathLike, kind: FileKind, overwrite: bool, *inputs: object) -> None:
    """Fail now, before any work, if `atomic_write` would, or if the same command reads `path`."""
    _check_not_input(path, *inputs)
    with _temporary_beside(path, kind, overwrite) as (temporary, _):
        temporary.touch(exist_ok=False)


def write_unused(name: PathLike, write: Callable[[Path], object]) -> Path:
    """Write `model.h5`, or else `model-2.h5` and so on. A name is taken only by a whole file."""
    first = Path(name)
    with _reported(name), tempfile.TemporaryDirectory(".tmp", ".nnlm-", first.parent) as folder:
        write(finished := Path(folder, first.name))
        for candidate in _numbered(first):
            with suppress(FileExistsError):
                candidate.touch(exist_ok=False)  # of two runs that end together, only one gets it
                break
        os.replace(finished, candidate)
    return candidate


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
        self._wanted, self._default = wanted, default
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
        if not overwrite and target.exists() and target.stat().st_size and not _holds(path, kind):
            raise NnlmError(
                f"Cannot write {path}: it exists, and is not {kind.noun}. Use another name, or "
                "replace it with --force (overwrite=True in Python)."
            )
        temporary = target.with_name(f".nnlm-{os.urandom(6).hex()}.tmp")
        try:
            yield temporary, target
        finally:
            temporary.unlink(missing_ok=True)


def _holds(path: PathLike, kind: FileKind) -> bool:
    with suppress(NnlmError):  # a file that cannot be read as that kind is not of it
        return kind.matches(Path(path))
    return False


@contextmanager
def _reported(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise NnlmError(f"Cannot write {path}: {error.strerror or error}.") from error
