"""Files, tables and token lists as blocks of pieces: what lies between white space."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from nnlm.data.books import as_clean_copy
from nnlm.data.reading import LINES, Reading
from nnlm.data.segmentation import Segmentation
from nnlm.errors import NnlmError, log
from nnlm.files.corpus_files import Paths, corpus_files, lines_of
from nnlm.files.reading import text_blocks
from nnlm.options import one_of

MAX_PIECE_LENGTH = 1_000_000  # characters without white space
_NO_SENTENCE = (str, bytes, dict, set, frozenset)
LINE_END = "\0"  # a piece that text cannot hold


def pieces_of_files(paths: Paths, reading: Reading, size: int) -> Iterator[list[str]]:
    encoding = reading.encoding
    column = reading.column
    changes = set[str]()
    for path in corpus_files(paths, encoding, column):
        if column is not None:
            blocks: Iterator[str] = map("".join, lines_of(Paths([path]), encoding, column))
        elif reading.lines and one_of("lines", reading.lines, LINES) == "keep":
            blocks = text_blocks(path, encoding, size)
        else:
            blocks = as_clean_copy(text_blocks(path, encoding, size), bool(reading.lines), changes)
        yield from _pieces(path, blocks)
    if changes:
        log.info(f"{paths}: {' and '.join(sorted(changes))}. `--lines keep` reads it as it is.")


def pieces_of_lists(sentences: Iterable[Iterable[str]], size: int) -> Iterator[list[str]]:
    if isinstance(sentences, Mapping):
        raise NnlmError("The sentences must be lists of tokens; got a dict. Pass its values.")
    pieces: list[str] = []
    for sentence in sentences:
        if isinstance(sentence, _NO_SENTENCE) or not hasattr(sentence, "__iter__"):
            raise NnlmError(
                "A sentence must be a list of tokens, like line.split(); "
                f"got the {type(sentence).__name__} {sentence!r:.60}."
            )
        pieces.extend(sentence)
        pieces.append(LINE_END)
        if len(pieces) >= size:
            yield pieces
            pieces = []
    yield pieces


def _pieces(path: Path, blocks: Iterator[str]) -> Iterator[list[str]]:
    unfinished = ""
    for block in blocks:
        pieces = (unfinished + block).replace("\n", f" {LINE_END} ").split()
        unfinished = "" if block[-1].isspace() else pieces.pop()
        if len(unfinished) > MAX_PIECE_LENGTH:
            Segmentation(str(path)).check([unfinished])
            raise NnlmError(f"{path}: over {MAX_PIECE_LENGTH:,} characters have no space.")
        yield pieces
    yield [*unfinished.split(), LINE_END]
