"""Writing that never leaves half a file."""

import itertools
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from nnlm.errors import NnlmError
from nnlm.files.reading import PathLike, belongs_to_corpus, split_variable


@contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """A file that replaces `path` only once it is complete and on disk."""
    with _temporary_beside(path) as (temporary, target):
        with open(temporary, "xb") as file:
            if target.exists():
                temporary.chmod(stat.S_IMODE(target.stat().st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)


def check_writable(path: PathLike) -> None:
    """Fail now, before any work, if `atomic_write` would."""
    with _temporary_beside(path) as (temporary, _):
        temporary.touch(exist_ok=False)


def check_not_input(path: PathLike, *inputs: object) -> None:
    """Refuse to write over a file that the same command reads."""
    for source in inputs:
        if isinstance(source, str | os.PathLike):
            folder = Path(source).resolve()
            if folder.is_dir() and belongs_to_corpus(Path(path).resolve(), folder):
                raise NnlmError(f"Cannot write {path}: it would be part of the corpus in {source}.")
            with suppress(OSError):
                if os.path.samefile(path, split_variable(source)[0]):
                    raise NnlmError(f"Cannot write {path}: it is also an input. Use another name.")


@contextmanager
def unused_name(path: PathLike) -> Iterator[Path]:
    """Claim `model.h5`, or else `model-2.h5` and so on. The claim is given up on an error."""
    first = Path(path)
    others = (first.with_stem(f"{first.stem}-{number}") for number in itertools.count(2))
    with _reported(path):
        for candidate in itertools.chain([first], others):
            with suppress(FileExistsError):
                candidate.touch(exist_ok=False)
                break
    try:
        yield candidate
    except BaseException:
        candidate.unlink()
        raise


@contextmanager
def output_path(wanted: PathLike | None, default: str, *inputs: object) -> Iterator[PathLike]:
    """The path that was asked for, or an unused default: known to be writable before long work."""
    if wanted is None:
        with unused_name(default) as path:
            check_not_input(path, *inputs)
            yield path
    else:
        check_not_input(wanted, *inputs)
        check_writable(wanted)
        yield wanted


@contextmanager
def _temporary_beside(path: PathLike) -> Iterator[tuple[Path, Path]]:
    target = Path(os.path.realpath(path))  # write through a link, not over it
    with _reported(path):
        if target.exists() and not target.is_file():
            raise NnlmError(f"Cannot write {path}: it is a folder or a device.")
        if target.exists() and not os.access(target, os.W_OK):
            raise NnlmError(f"Cannot write {path}: it is read-only.")
        if not target.parent.is_dir():
            raise NnlmError(f"Cannot write {path}: the folder {Path(path).parent} does not exist.")
        temporary = target.with_name(f".nnlm-{os.urandom(6).hex()}.tmp")
        try:
            yield temporary, target
        finally:
            temporary.unlink(missing_ok=True)


@contextmanager
def _reported(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise NnlmError(f"Cannot write {path}: {error.strerror or error}.") from error
