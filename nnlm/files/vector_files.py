"""Reading other tools' word vectors: word2vec text and binary, GloVe, Embedding Projector."""

import itertools
import os
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nnlm.errors import NnlmError
from nnlm.files import vector_rows
from nnlm.files.reading import PathLike, open_binary
from nnlm.files.vector_labels import find_labels, labels_path, read_labels
from nnlm.files.vector_rows import MAX_DIMENSIONS, NUMBER, Block, FaultyRow, is_number, open_lines
from nnlm.options import checked

_SAMPLE_ROWS = 50
_HEADER = r"[ \t]*([0-9]{1,18})[ \t]+([0-9]{1,18})[ \t]*"
_VALUE = rf"[ \t]+{NUMBER}(?![^ \t\r\n])"
_TWO_VALUES = rf"[ \t]{NUMBER}{_VALUE}"
_has_bad_bytes = re.compile("[\udc80-\udcff]").search


class _Source(NamedTuple):
    kind: str  # "word2vec", "glove" or "projector"
    dimensions: int
    promised: int | None  # rows, by the header or the labels
    blocks: Iterator[Block]


def read_vectors(path: PathLike, limit: int | None = None) -> tuple[list[str], np.ndarray]:
    """The words and (V, d) float32 vectors of the first `limit` rows. Content decides the format.

    Rows with an odd word are mended or left out, with one warning for them all.
    """
    if limit is not None:
        limit = checked("limit", limit, "int", at_least=1)
    table = _read(path, limit)
    if table.odd_rows:
        how_many = "1 odd row:" if table.odd_rows == 1 else f"{table.odd_rows:,} odd rows. First,"
        warnings.warn(f"{path} has {how_many} {table.first_odd}.", stacklevel=2)
    return list(table.row_of), table.matrix()


def looks_like_vectors(head: bytes) -> bool:
    """Whether a file starts with `count dim`, or with a word and then numbers."""
    line = head.decode("utf-8-sig", "replace").lstrip(" \t\r\n").partition("\n")[0]
    return bool(re.match(rf"[^ \t\r]+{_VALUE}", line) or re.search(_TWO_VALUES, line))


def holds_vectors(path: PathLike, words: Sequence[str] | None) -> bool:
    """Whether a file is surely word vectors: it has a header or labels, or else these very words.

    Nothing but its words tells a GloVe file from any other table. With `words` None, as they are
    not known yet, it gets the benefit of the doubt.
    """
    try:
        if not os.path.isfile(path):
            return False
        if _read(path, _SAMPLE_ROWS).source.kind != "glove" or words is None:
            return True
        return _read(path, len(words) + 1).row_of.keys() == set(words)
    except NnlmError:
        return False


def _read(path: PathLike, limit: int | None) -> "_Table":
    with _opened(path, limit) as source:
        if not 0 < source.dimensions <= MAX_DIMENSIONS:
            raise NnlmError(
                f"{path}: vectors need 1 to {MAX_DIMENSIONS:,} values, not {source.dimensions}."
            )
        # Room is made for no more than the file can hold, whatever its header promises.
        room = os.path.getsize(path) // (4 * source.dimensions)
        table = _Table(source, min(room, source.promised or 0, limit or room))
        try:
            for block in source.blocks:
                table.add(block)
        except FaultyRow as fault:
            raise NnlmError(f"{path}: {table.about_next_row(*fault.args)}.") from None
    if source.promised is not None and table.rows < min(source.promised, limit or source.promised):
        raise NnlmError(f"{path}: row {table.rows + 1} is missing from {table.promise()}.")
    if not table.row_of:
        raise NnlmError(f"{path}: there are no words with vectors in it.")
    return table


@contextmanager
def _opened(path: PathLike, limit: int | None) -> Iterator[_Source]:
    if _is_binary(path):
        with open_binary(path) as file:
            count, dimensions = map(int, file.readline().split())
            blocks = vector_rows.binary_blocks(file, dimensions, limit)
            yield _Source("word2vec", dimensions, count, blocks)
    else:
        with _open_rows(path) as lines:
            yield _text_source(path, lines, limit)


@contextmanager
def _open_rows(path: PathLike) -> Iterator[Iterator[str]]:
    with open_lines(path) as lines:
        yield filter(None, (line.rstrip(" \t") for line in lines))


def _is_binary(path: PathLike) -> bool:
    """A header, and then not a row of numbers but bytes that text does not have."""
    with open_binary(path) as file:
        head = file.read(2 * vector_rows.MAX_WORD_BYTES).decode("utf-8", "replace")
    header = re.match(_HEADER + "\n", head)
    if not header:
        return False
    rest = head[header.end() :]
    row = rest.lstrip("\r\n").partition("\n")[0]
    if re.search(rf"[ \t]{NUMBER}[ \t\r]*$" if int(header[2]) == 1 else _TWO_VALUES, row):
        return False
    # A handful of floats may all be printable.
    return bool(re.search("[\0-\x08\x0e-\x1f\ufffd]", rest)) or Path(path).suffix == ".bin"


def _text_source(path: PathLike, lines: Iterator[str], limit: int | None) -> _Source:
    top = list(itertools.islice(lines, 5))
    first = top[0] if top else ""
    lines = itertools.chain(top, lines)
    if all(is_number(cell.strip(" ")) for cell in first.split("\t")):
        if labels_file := find_labels(path):
            labels = read_labels(labels_file, path)
            dimensions = first.count("\t") + 1
            blocks = vector_rows.labelled_blocks(itertools.islice(lines, limit), labels, dimensions)
            return _Source("projector", dimensions, len(labels), blocks)
        if Path(path).suffix.lower() == ".tsv":
            raise NnlmError(
                f"{path}: its words should be in {labels_path(path)}, which is missing."
            )
    if header := re.fullmatch(_HEADER, first):
        next(lines)
        kind = "word2vec"
        count = int(header[1])
        dimensions = int(header[2])
    else:  # the first row may be the odd one, so the top rows vote
        votes = Counter(filter(None, map(vector_rows.numbers_at_end, top)))
        kind = "glove"
        count = None
        dimensions = max(votes, key=votes.__getitem__, default=0)
    blocks = vector_rows.text_blocks(itertools.islice(lines, limit), dimensions)
    return _Source(kind, dimensions, count, blocks)


class _Table:
    """The rows so far, checked."""

    def __init__(self, source: _Source, capacity: int) -> None:
        self.source = source
        self.rows = self.odd_rows = 0
        self.first_odd = ""
        self.row_of: dict[str, int] = {}
        self._values = np.empty((capacity, source.dimensions), np.float32)

    def add(self, block: Block) -> None:
        start = len(self.row_of)
        values = block.values if self._admit_all(block) else block.values[self._admit_each(block)]
        end = len(self.row_of)
        if end > len(self._values):
            self._values.resize((end + end // 8, self.source.dimensions), refcheck=False)
        self._values[start:end] = values

    def _admit_all(self, block: Block) -> bool:
        """Take the whole block, if nothing in it is odd or faulty."""
        end = self.rows + len(block.words)
        row_of = dict(zip(block.words, itertools.count(self.rows + 1)))
        is_plain = (
            (self.source.promised is None or end <= self.source.promised)
            and len(row_of) == len(block.words)
            and self.row_of.keys().isdisjoint(block.words)
            and "" not in row_of
            and " " not in (letters := "".join(block.words))
            and not _has_bad_bytes(letters)
            and bool(np.isfinite(block.values).all())
        )
        if is_plain:
            self.row_of |= row_of
            self.rows = end
        return is_plain

    def _admit_each(self, block: Block) -> list[bool]:
        kept = []
        for word, is_finite in zip(block.words, np.isfinite(block.values).all(axis=1), strict=True):
            if self.rows == self.source.promised:
                raise FaultyRow(word, f"is past {self.promise()}")
            if not is_finite:
                raise FaultyRow(word, "holds NaN or Inf")
            kept.append(self._admit(word))
            self.rows += 1
        return kept

    def _admit(self, word: str) -> bool:
        """Whether the row is kept."""
        oddity = ""
        if _has_bad_bytes(word):
            word = _escaped(word)
            oddity = "is not UTF-8, and is kept with its bad bytes escaped"
        elif " " in word and self.source.kind != "projector":
            oddity = "has spaces in its word, and is kept"
        is_kept = bool(word) and word not in self.row_of
        if is_kept:
            self.row_of[word] = self.rows + 1
        elif word:
            oddity = f"repeats the word of row {self.row_of[word]}, and is left out"
        else:
            oddity = "has no word, and is left out"
        if oddity:
            self.odd_rows += 1
            self.first_odd = self.first_odd or self.about_next_row(word, oddity)
        return is_kept

    def about_next_row(self, word: str, remark: str) -> str:
        return f"row {self.rows + 1} ({_escaped(word)[:40]!r}) {remark}"

    def promise(self) -> str:
        says = "its labels file" if self.source.kind == "projector" else "the header"
        return f"the {self.source.promised} rows that {says} promises"

    def matrix(self) -> np.ndarray:
        self._values.resize((len(self.row_of), self.source.dimensions), refcheck=False)
        return self._values


def _escaped(word: str) -> str:
    return word.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")
