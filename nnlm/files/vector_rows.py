"""Cutting the rows of a vector file into words and numbers, a block of rows at a time.

Words arrive as they are in the file, with a surrogate for each byte that is not UTF-8.
"""

import io
import itertools
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import BinaryIO, NamedTuple

import numpy as np

from nnlm.files.reading import PathLike, open_binary

MAX_DIMENSIONS = 100_000
MAX_WORD_BYTES = 10_000
NUMBER = r"[-+]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|(?i:nan|inf))"
_MAX_LINE = 32 * MAX_DIMENSIONS
_BLOCK_BYTES = 1 << 18  # stays in the processor's cache
_REST_OF_PHRASE = re.compile(rb"(?:[ -~]|[\xc2-\xf4][\x80-\xbf]{1,3}){1,100} ")

is_number = re.compile(NUMBER).fullmatch
fields_of = re.compile(r"[^ \t]+").findall  # other white space, such as U+00A0, is part of a word
_first_field = re.compile(r"([^ \t]*)[ \t]*").match


class Block(NamedTuple):
    words: list[str]
    values: np.ndarray  # (rows, d) float32


class FaultyRow(Exception):
    """The word and the fault of the row that follows the last block."""


@contextmanager
def open_lines(path: PathLike) -> Iterator[Iterator[str]]:
    with open_binary(path) as file, io.TextIOWrapper(file, "utf-8-sig", "surrogateescape") as text:
        yield (line.rstrip("\n") for line in iter(lambda: text.readline(_MAX_LINE), ""))


def numbers_at_end(line: str) -> int:
    """How many values a row seems to have. Its first field is the word, even if a number."""
    return len(list(itertools.takewhile(is_number, reversed(fields_of(line)[1:]))))


def text_blocks(lines: Iterable[str], dimensions: int) -> Iterator[Block]:
    """Rows `word 1 2 3`."""
    for batch in _batches(lines, dimensions):
        starts = [_first_field(line) for line in batch]
        values = _table([start.string[start.end() :] for start in starts if start], dimensions)
        if values is not None:
            yield Block([start[1] for start in starts if start], values)
        else:
            yield from (_row(*_word_and_values(line, dimensions), dimensions) for line in batch)


def labelled_blocks(lines: Iterable[str], labels: list[str], dimensions: int) -> Iterator[Block]:
    """Rows of numbers alone, whose words are in another file."""
    words = itertools.chain(labels, itertools.repeat(""))
    for batch in _batches(lines, dimensions):
        values = _table(batch, dimensions)
        if values is not None:
            yield Block(list(itertools.islice(words, len(batch))), values)
        else:
            yield from (_row(next(words), fields_of(line), dimensions) for line in batch)


def _batches(lines: Iterable[str], dimensions: int) -> Iterator[list[str]]:
    lines = iter(lines)
    rows = _BLOCK_BYTES // (10 * (dimensions + 1)) + 1
    return iter(lambda: list(itertools.islice(lines, rows)), [])


def _table(rows: list[str], dimensions: int) -> np.ndarray | None:
    """All the rows in one call, or None if any of them needs a closer look."""
    if not all(row and not row.isspace() for row in rows):  # loadtxt would pass over it
        return None
    try:
        values = np.loadtxt(rows, np.float32, comments=None, ndmin=2)
    except ValueError:
        return None
    return values if values.shape == (len(rows), dimensions) else None


def _word_and_values(line: str, dimensions: int) -> tuple[str, list[str]]:
    fields = fields_of(line)
    parts = len(fields) - dimensions  # of the word
    is_empty = parts == 0 and line[0] in " \t" and is_number(fields[0])
    # A surplus value, or two rows run together, must not pass for a word with spaces.
    has_spaces = (
        parts > 1
        and not is_number(fields[parts - 1])
        and sum(bool(is_number(part)) for part in fields[1:parts]) < dimensions
    )
    if not (is_empty or has_spaces):
        parts = 1
    return " ".join(fields[:parts]), fields[parts:]


def _row(word: str, fields: list[str], dimensions: int) -> Block:
    if len(fields) != dimensions:
        raise FaultyRow(word, f"has {len(fields)} values, not {dimensions}")
    try:
        with np.errstate(over="ignore"):
            return Block([word], np.array([fields], np.float32))
    except ValueError:
        culprit = next(itertools.filterfalse(is_number, fields))
        raise FaultyRow(word, f"has {culprit[:40]!r} in place of a number") from None


def binary_blocks(file: BinaryIO, dimensions: int, limit: int | None) -> Iterator[Block]:
    """Rows of a word, a space and float32s. word2vec.c ends each with LF, and gensim does not."""
    width = 4 * dimensions
    longest_row = 2 * MAX_WORD_BYTES + width
    data = b""
    start = 0
    rows_left = -1 if limit is None else limit
    while rows_left:
        more = file.read(max(_BLOCK_BYTES, longest_row))
        data = data[start:] + more
        start = 0
        view = memoryview(data)
        stop = len(data) - longest_row if more else len(data)  # a row that starts here is whole
        words, values = [], []
        while start < stop and rows_left:
            space = data.find(b" ", start, start + MAX_WORD_BYTES + 1)
            end = space + 1 + width
            if space < 0 or end > len(data):
                break
            if data[end : end + 1] != b"\n" and _REST_OF_PHRASE.match(data, space + 1):
                space = _end_of_phrase(data, space, dimensions)
                end = space + 1 + width
            words.append(data[start:space].lstrip(b"\n"))
            values.append(view[space + 1 : end])
            start = end
            rows_left = rows_left - 1
        if words:
            matrix = np.frombuffer(b"".join(values), "<f4").reshape(-1, dimensions)
            yield Block(list(map(_decoded, words)), matrix)
        if start < stop and rows_left and (more or data[start:].strip()):
            raise _unfinished_row(data[start:], dimensions)
        if not more:
            return


def _decoded(raw: bytes) -> str:
    return raw.decode("utf-8", "surrogateescape")


def _end_of_phrase(data: bytes, space: int, dimensions: int) -> int:
    """The space that ends a word such as `new york`, which gensim writes but cannot read.

    Letters, and floats read out of step, give absurd sizes, so it is the first to give none.
    """
    rest = _REST_OF_PHRASE.match(data, space + 1)
    last = min(rest.end() if rest else 0, len(data) - 4 * dimensions)
    for candidate in (at for at in range(space, last) if data[at] == ord(" ")):
        with np.errstate(invalid="ignore"):
            sizes = np.abs(np.frombuffer(data, "<f4", dimensions, candidate + 1))
            if ((sizes == 0) | ((sizes > 1e-15) & (sizes < 1e12))).all():
                return candidate
    return space


def _unfinished_row(data: bytes, dimensions: int) -> FaultyRow:
    word, _, values = data.lstrip(b"\n").partition(b" ")
    if len(word) >= MAX_WORD_BYTES:
        return FaultyRow(_decoded(word), f"has a word of over {MAX_WORD_BYTES:,} bytes")
    return FaultyRow(_decoded(word), f"has {len(values) // 4} values, not {dimensions}")
