"""Opening users' files, compressed or not, with errors that name the file."""

import codecs
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TextIO, cast

from nnlm.errors import NnlmError
from nnlm.files.folders import belongs_to_corpus as belongs_to_corpus
from nnlm.packing import DamagedPackingError, unpacked

PathLike = str | os.PathLike[str]

_MARKING, _MARK = "nnlm-mark", "\ud800"  # half of a surrogate pair, which no sound text holds
codecs.register_error(_MARKING, lambda error: (_MARK, cast(UnicodeDecodeError, error).end))


@contextmanager
def open_binary(path: PathLike) -> Iterator[BinaryIO]:
    """The bytes of a file, unpacked if its content is gzip, bzip2 or xz."""
    if not os.fspath(path):
        raise NnlmError("Cannot read a file whose name is empty.")
    try:
        with open(path, "rb") as file, unpacked(file) as content:
            yield content
    except UnicodeDecodeError as error:
        raise not_utf8(path) from error
    except DamagedPackingError as error:
        raise NnlmError(f"{path}: the compressed data is cut short or corrupt.") from error
    except OSError as error:
        raise NnlmError(f"{path}: {error.strerror or error}.") from error


@contextmanager
def open_text(path: PathLike, encoding: str | None = None) -> Iterator[TextIO]:
    """The text of a file: UTF-8, with or without a byte order mark, unless `encoding` is named."""
    with open_binary(path) as file:
        try:
            text = io.TextIOWrapper(file, "utf-8-sig" if encoding is None else encoding)
        except (LookupError, TypeError, ValueError) as error:
            raise NnlmError(
                f"Unknown --encoding {encoding!r}. Try utf-8, cp1252, latin-1 or utf-16."
            ) from error
        try:
            yield text
        except UnicodeError as error:
            raise _wrong_encoding(path, encoding, _undecodable_line(path, text.encoding)) from error


def _wrong_encoding(path: PathLike, encoding: str | None, line: int | None) -> NnlmError:
    return NnlmError(
        f"{path}: {f'line {line}' if line else 'this'} is not {encoding or 'UTF-8'} text. Save the "
        "file again as UTF-8, or name a corpus's encoding with --encoding, such as cp1252, "
        "latin-1 or utf-16."
    )


def holds_nul(path: PathLike, encoding: str | None, line: int) -> NnlmError:
    """UTF-16 that is read as anything else decodes without an error, but is full of NULs."""
    return NnlmError(
        f"{path}: line {line} is not {encoding or 'UTF-8'} text, as it holds a NUL character. "
        "Remove that or, if the file is UTF-16, say so with --encoding utf-16."
    )


def not_utf8(path: PathLike) -> NnlmError:
    return NnlmError(
        f"{path}: this is not UTF-8 text. Save text again as UTF-8, and unpack any archive but "
        ".gz, .bz2 and .xz."
    )


def _undecodable_line(path: PathLike, encoding: str) -> int | None:
    """Found by reading again, so that sound files pay nothing. A pipe cannot tell."""
    if not os.path.isfile(path):
        return None
    line = 1
    with open_binary(path) as file, suppress(UnicodeError):  # as from UTF-16 with no mark
        text = io.TextIOWrapper(file, encoding, errors=_MARKING)
        while block := text.read(1 << 14):
            sound, mark, _ = block.partition(_MARK)
            line += sound.count("\n")
            if mark:
                return line
    return None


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
