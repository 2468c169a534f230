"""Reading other tools' word vectors: word2vec text and binary, GloVe, Embedding Projector."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np

from nnlm.errors import NnlmError
from nnlm.files.reading import PathLike, first_bytes, open_binary, open_text

MAX_DIMENSIONS = 100_000
_MAX_WORD_BYTES = 10_000
_MAX_LINE = 32 * MAX_DIMENSIONS
_NUMBER = r"[-+]?(?:[\d.]+(?:e[-+]?\d+)?|nan|inf)"
_fields = re.compile(r"[ \t]+").split
_Row = tuple[str, Sequence[str] | np.ndarray]


def labels_path(path: PathLike) -> Path:
    """The Projector's labels are a second file, named as gensim names it."""
    vectors = Path(path)
    return vectors.with_name(vectors.stem.removesuffix("_tensor") + "_metadata.tsv")


def looks_like_vectors(head: bytes) -> bool:
    """Whether a file starts with `count dim`, or with a word and then numbers."""
    start = head.decode("utf-8-sig", "replace").lstrip()
    return bool(re.match(rf"[^ \t\r\n]+[ \t]+{_NUMBER}(?!\S)", start, re.IGNORECASE))


def read_vectors(path: PathLike) -> tuple[list[str], np.ndarray]:
    """The words and their (V, d) float32 vectors. The content decides the format."""
    if _is_binary(first_bytes(path)):
        with open_binary(path) as file:
            count, dimensions = map(int, file.readline().split())
            return _collected(path, _binary_rows(path, file, dimensions), count, dimensions)
    with open_text(path) as text:
        lines = (line.strip(" \t\n") for line in iter(lambda: text.readline(_MAX_LINE), ""))
        top = next(filter(None, lines), "")
        first, rest = _fields(top), map(_fields, filter(None, lines))
        rows = itertools.chain([first], rest)
        may_have_labels = labels_path(path).exists() or Path(path).suffix.lower() == ".tsv"
        if may_have_labels and all(map(_is_number, top.split("\t"))):
            with open_text(labels_path(path)) as file_of_labels:
                labels = [line.rstrip("\n") for line in file_of_labels if line.strip()]
            labelled = zip(itertools.chain(labels, itertools.repeat("")), rows, strict=False)
            return _collected(path, labelled, len(labels), len(first), "its labels file")
        if len(first) == 2 and all(field.isdecimal() for field in first):
            count, dimensions = map(int, first)
            return _collected(path, _text_rows(rest, dimensions), count, dimensions)
        return _collected(path, _text_rows(rows, len(first) - 1), None, len(first) - 1)


def _is_binary(head: bytes) -> bool:
    """A header, and then not a row of numbers but bytes that text does not have."""
    header = re.match(rb"\d+ \d+ ?\n", head)
    if not header:
        return False
    rest = head[header.end() :].decode("utf-8", "replace")
    if re.match(rf"\S+(?: {_NUMBER}){{2}}\s", rest, re.IGNORECASE):
        return False
    return bool(re.search("[\0-\x08\x0e-\x1f\ufffd]", rest[:1000]))


def _is_number(field: str) -> bool:
    return bool(re.fullmatch(_NUMBER, field, re.IGNORECASE))


def _text_rows(rows: Iterable[list[str]], dimensions: int) -> Iterator[_Row]:
    for fields in rows:
        parts = len(fields) - dimensions
        if parts < 2 or _is_number(fields[parts - 1]):
            parts = 1  # otherwise the word has spaces, as a few in GloVe's largest file do
        yield " ".join(fields[:parts]), fields[parts:]


def _binary_rows(path: PathLike, file: BinaryIO, dimensions: int) -> Iterator[_Row]:
    while True:
        word = bytearray()
        while (byte := file.read(1)) not in (b" ", b""):
            word += byte
            if len(word) > _MAX_WORD_BYTES:
                raise NnlmError(f"{path}: a word is longer than {_MAX_WORD_BYTES:,} bytes.")
        if not byte and not word.strip():
            return
        values = file.read(4 * dimensions)
        # word2vec.c ends a row with LF, and gensim does not.
        yield word.lstrip(b"\n").decode(), np.frombuffer(values, "<f4", len(values) // 4)


def _collected(
    path: PathLike,
    rows: Iterable[_Row],
    count: int | None,
    dimensions: int,
    says: str = "the header",
) -> tuple[list[str], np.ndarray]:
    """Check every row. Memory follows the rows that are there, not those that a header promises."""
    if not 0 < dimensions <= MAX_DIMENSIONS:
        raise NnlmError(f"{path}: vectors need 1 to {MAX_DIMENSIONS:,} values, not {dimensions}.")
    row_of: dict[str, int] = {}
    values = bytearray()
    for number, (word, fields) in enumerate(rows, 1):
        where = f"{path}: row {number} ({word[:40]!r})"
        if count is not None and number > count:
            raise NnlmError(f"{where} is past the {count} rows that {says} promises.")
        if len(fields) != dimensions:
            raise NnlmError(f"{where} has {len(fields)} values, not {dimensions}.")
        if row_of.setdefault(word, number) != number:
            raise NnlmError(f"{where} repeats the word of row {row_of[word]}.")
        try:
            with np.errstate(over="ignore"):
                vector = np.array(fields, np.float32)
        except ValueError as error:
            raise NnlmError(f"{where}: {error}.") from error
        if not np.isfinite(vector).all():
            raise NnlmError(f"{where} holds NaN or Inf.")
        values += vector.tobytes()
    if len(row_of) < (count or 1):
        raise NnlmError(f"{path}: row {len(row_of) + 1} is missing; {says} promises {count} rows.")
    return list(row_of), np.frombuffer(values, np.float32).reshape(-1, dimensions)
