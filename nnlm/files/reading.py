"""Opening users' files, gzipped or not, with errors that name the file."""

import io
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO, cast

from nnlm.errors import NnlmError

PathLike = str | os.PathLike[str]

# What nnlm itself may leave in a corpus's folder.
_NOT_CORPUS = {".h5", ".hdf5", ".mat", ".bin", ".vec", ".glove", ".png", ".svg", ".gif"}


def belongs_to_corpus(path: Path, folder: Path) -> bool:
    """Whether a file at `path` is read when `folder` is given as text."""
    return (
        path.is_relative_to(folder)
        and path.suffix.lower() not in _NOT_CORPUS
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


@contextmanager
def open_binary(path: PathLike) -> Iterator[BinaryIO]:
    try:
        with open(path, "rb") as file:
            if file.peek(2)[:2] == b"\x1f\x8b":
                import gzip

                yield cast(BinaryIO, gzip.GzipFile(fileobj=file))
            else:
                yield file
    except UnicodeDecodeError as error:
        raise not_utf8(path) from error
    except (EOFError, zlib.error) as error:
        raise NnlmError(f"{path}: the gzip data is cut short or corrupt.") from error
    except OSError as error:
        raise NnlmError(f"{path}: {error.strerror or error}.") from error


@contextmanager
def open_text(path: PathLike) -> Iterator[TextIO]:
    with open_binary(path) as file:
        yield io.TextIOWrapper(file, encoding="utf-8-sig")


def not_utf8(path: PathLike) -> NnlmError:
    return NnlmError(
        f"{path}: this is not UTF-8 text. Save text again as UTF-8, and unpack any archive but .gz."
    )


def first_bytes(path: PathLike) -> bytes:
    """Enough of a file to tell its format."""
    with open_binary(path) as file:
        return file.read(1024)


def split_variable(path: PathLike) -> tuple[Path, str | None]:
    """`workspace.mat:model2` names one variable of a file."""
    file, _, variable = os.fspath(path).rpartition(":")
    if not os.path.exists(path) and variable.isidentifier() and os.path.isfile(file):
        return Path(file), variable
    return Path(path), None
