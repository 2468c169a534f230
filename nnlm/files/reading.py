"""Opening users' files, compressed or not, with errors that name the file."""

import codecs
import io
import itertools
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, cast

from nnlm.errors import NnlmError
from nnlm.packing import DamagedPackingError, unpacked

PathLike = str | os.PathLike[str]
TextFile = Any  # a path, or the bytes of standard input

_ENCODINGS = "Try utf-8, cp1252, latin-1 or utf-16."
_MARKING, _MARK = "nnlm-mark", "\ud800"  # half of a surrogate pair, which no sound text holds
codecs.register_error(_MARKING, lambda error: (_MARK, cast(UnicodeDecodeError, error).end))


@contextmanager
def open_binary(path: PathLike) -> Iterator[Any]:
    """The bytes of a file, unpacked if its content is gzip, bzip2 or xz."""
    if not os.fspath(path):
        raise NnlmError("Cannot read a file whose name is empty.")
    try:
        with open(path, "rb") as file, unpacked(file) as content:
            yield content
    except DamagedPackingError as error:
        raise NnlmError(f"{path}: the compressed data is cut short or corrupt.") from error
    except OSError as error:
        raise NnlmError(f"{path}: {error.strerror or error}.") from error


def text_blocks(source: TextFile, encoding: str | None = None, size: int = 65536) -> Iterator[str]:
    """Checked text as it arrives, with one kind of line end and no byte order mark."""
    codec = "utf-8" if encoding is None else encoding
    try:
        "text".encode(codec)
    except (LookupError, TypeError, ValueError) as error:
        raise NnlmError(f"Unknown --encoding {encoding!r}. {_ENCODINGS}") from error
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(codec)(_MARKING), True)
    is_stream = isinstance(source, io.IOBase)
    line = 1
    is_first = True
    has_ended = False
    with nullcontext(source) if is_stream else open_binary(source) as file:
        while not has_ended:
            data = file.read1(size)
            has_ended = not data
            try:
                block = decoder.decode(data, final=has_ended)
            except UnicodeError:  # as from UTF-16 with no byte order mark
                block = _MARK
            if _MARK in block or "\0" in block:  # UTF-16 decodes as UTF-8, but is full of NULs
                line += re.split(f"[\0{_MARK}]", block)[0].count("\n")
                nul = "" if _MARK in block else ", as it holds a NUL character"
                raise NnlmError(
                    f"{'standard input' if is_stream else source}: line {line} is not "
                    f"{encoding or 'UTF-8'} text{nul}. Save the file again as UTF-8, or name a "
                    f"corpus's encoding with --encoding. {_ENCODINGS}"
                )
            if is_first and block:
                block = block.removeprefix("\ufeff")
                is_first = False
            if block:
                line += block.count("\n")
                yield block


def line_batches(source: TextFile, encoding: str | None = None) -> Iterator[list[str]]:
    return whole_lines(text_blocks(source, encoding))


def whole_lines(blocks: Iterator[str]) -> Iterator[list[str]]:
    """Each batch is the whole lines that have come so far, so none waits for a later one."""
    waiting: list[str] = []
    for block in blocks:
        lines, end, unfinished = block.rpartition("\n")
        if end:
            yield io.StringIO("".join([*waiting, lines, end])).readlines()
            waiting.clear()
        waiting.append(unfinished)
    if last := "".join(waiting):
        yield [last]


def text_lines(source: TextFile, encoding: str | None = None) -> Iterator[str]:
    return itertools.chain.from_iterable(line_batches(source, encoding))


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
