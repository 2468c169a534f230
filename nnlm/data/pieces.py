"""Files, tables, strings and token lists as blocks of pieces: what lies between white space."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from nnlm.data.books import Cleaner
from nnlm.data.from_python import Sentences
from nnlm.data.old_books import OldCleaner
from nnlm.data.reading import LINES, Reading
from nnlm.data.segmentation import Segmentation
from nnlm.data.tokenisers import BY_LETTERS
from nnlm.errors import NnlmError
from nnlm.files.corpus_files import Paths, corpus_files, lines_of
from nnlm.files.reading import text_blocks
from nnlm.files.web_pages import without_markup
from nnlm.options import one_of

MAX_PIECE_LENGTH = 1_000_000  # characters without white space
LINE_END = "\0"  # a piece that text cannot hold
_STRINGS_AT_A_TIME = 128


def pieces_of_files(paths: Paths, reading: Reading, size: int) -> Iterator[list[str]]:
    encoding = reading.encoding
    column = reading.column
    lines = reading.lines and one_of("lines", reading.lines, LINES)
    cleaner = (Cleaner if reading.edition >= 5 else OldCleaner)(always_join=lines == "join")
    for path in corpus_files(paths, encoding, column):
        if column is not None:
            yield from _pieces(path, map("".join, lines_of(Paths([path]), encoding, column)))
            continue
        blocks = text_blocks(path, encoding, size)
        if reading.edition >= 5:
            blocks = without_markup(path, blocks)
        yield from _pieces(path, blocks if lines == "keep" else cleaner.clean(blocks))
    cleaner.report(paths)


def pieces_of_strings(name: str, strings: Sentences, reading: Reading) -> Iterator[list[str]]:
    """Each string is a line as it is, unless the lines are to be joined."""
    if reading.tokeniser not in BY_LETTERS:
        strings.refuse_single_words()
    lines = strings.lines()
    blocks = iter(lambda: "".join(itertools.islice(lines, _STRINGS_AT_A_TIME)), "")
    cleaner = Cleaner(always_join=True)
    joins = reading.lines and one_of("lines", reading.lines, LINES) == "join"
    yield from _pieces(name, cleaner.clean(blocks) if joins else blocks)
    cleaner.report(name)


def pieces_of_lists(sentences: Sentences, size: int) -> Iterator[list[str]]:
    pieces: list[str] = []
    for sentence in sentences.token_lists():
        pieces.extend(sentence)
        pieces.append(LINE_END)
        if len(pieces) >= size:
            yield pieces
            pieces = []
    yield pieces


def _pieces(name: Path | str, blocks: Iterator[str]) -> Iterator[list[str]]:
    unfinished = ""
    for block in filter(None, blocks):
        pieces = (unfinished + block).replace("\n", f" {LINE_END} ").split()
        unfinished = "" if block[-1].isspace() else pieces.pop()
        if len(unfinished) > MAX_PIECE_LENGTH:
            Segmentation(str(name)).check([unfinished])
            raise NnlmError(f"{name}: over {MAX_PIECE_LENGTH:,} characters have no space.")
        yield pieces
    yield [*unfinished.split(), LINE_END]
