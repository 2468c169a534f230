"""Text as batches of whole lines, for a command that answers each line."""

import codecs
import io
import itertools
from collections.abc import Iterator

from nnlm.errors import NnlmError
from nnlm.files.corpus_files import Paths, corpus_files
from nnlm.files.reading import PathLike, holds_nul, open_text
from nnlm.files.records import column_texts

_BATCH_CHARACTERS, _BATCH_RECORDS = 1 << 16, 256
_STREAM = "standard input"


def lines_of_file(path: PathLike, encoding: str | None, column: str | None) -> Iterator[list[str]]:
    """The lines of a file or a folder. In a table, each record's text is one line."""
    for file in corpus_files(Paths([path]), encoding, column):
        if column is None:
            with open_text(file, encoding) as text:
                yield from _checked(
                    file, encoding, iter(lambda: text.readlines(_BATCH_CHARACTERS), [])
                )
        else:
            records = iter(column_texts(file, encoding, column))
            while batch := list(itertools.islice(records, _BATCH_RECORDS)):
                yield [record.replace("\0", " ") for record in batch]


def lines_of_stream(stream: io.BufferedIOBase, encoding: str | None) -> Iterator[list[str]]:
    """Each batch is the lines that have come so far, so none waits for a later one."""
    return _checked(_STREAM, encoding, _arrivals(stream, encoding))


def _arrivals(stream: io.BufferedIOBase, encoding: str | None) -> Iterator[list[str]]:
    try:
        "text".encode(encoding or "utf-8")
    except (LookupError, ValueError) as error:
        raise NnlmError(f"Unknown --encoding {encoding!r}. Try utf-8 or latin-1.") from error
    decoder = io.IncrementalNewlineDecoder(
        codecs.getincrementaldecoder(encoding or "utf-8")(), translate=True
    )
    unfinished, has_ended = "", False
    while not has_ended:
        block = stream.read1(_BATCH_CHARACTERS)
        has_ended = not block
        try:
            *lines, unfinished = (unfinished + decoder.decode(block, has_ended)).split("\n")
        except UnicodeError as error:
            raise NnlmError(
                f"{_STREAM} is not {encoding or 'UTF-8'} text. Unpack it if it is compressed, or "
                "name its encoding with --encoding, such as cp1252, latin-1 or utf-16."
            ) from error
        if has_ended and unfinished:
            lines.append(unfinished)
        if lines:
            yield lines


def _checked(
    name: PathLike, encoding: str | None, batches: Iterator[list[str]]
) -> Iterator[list[str]]:
    done = 0
    for lines in batches:
        if not done:
            lines[0] = lines[0].removeprefix("\ufeff")  # `utf-8` keeps the byte order mark
        for number, line in enumerate(lines, done + 1):
            if "\0" in line:
                raise holds_nul(name, encoding, number)
        done += len(lines)
        yield lines
