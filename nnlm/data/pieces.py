"""Files, tables and token lists as blocks of pieces: what lies between white space."""

from collections.abc import Iterable, Iterator, Mapping, Set
from pathlib import Path

from nnlm.data.segmentation import Segmentation
from nnlm.errors import NnlmError
from nnlm.files.corpus_files import Paths, corpus_files
from nnlm.files.reading import holds_nul, open_text
from nnlm.files.records import column_texts

MAX_PIECE_LENGTH = 1_000_000  # characters without white space
LINE_END = "\0"  # a piece that text cannot hold


def pieces_of_files(
    paths: Paths, encoding: str | None, column: str | None, size: int
) -> Iterator[list[str]]:
    for path in corpus_files(paths, encoding, column):
        if column is None:
            yield from _pieces(path, _plain_blocks(path, encoding, size))
        else:
            yield from _pieces(path, _column_blocks(path, encoding, column, size))


def pieces_of_lists(sentences: Iterable[Iterable[str]], size: int) -> Iterator[list[str]]:
    if isinstance(sentences, Mapping):
        raise NnlmError("The sentences must be lists of tokens; got a dict. Pass its values.")
    pieces: list[str] = []
    for sentence in sentences:
        if type(sentence) is not list and (
            isinstance(sentence, str | bytes | Mapping | Set) or not isinstance(sentence, Iterable)
        ):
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


def _plain_blocks(path: Path, encoding: str | None, size: int) -> Iterator[str]:
    with open_text(path, encoding) as file:
        line, block = 1, file.read(size + 1).removeprefix("\ufeff")  # `utf-8` keeps the mark
        while block:
            if LINE_END in block:
                raise holds_nul(path, encoding, line + block.count("\n", 0, block.find("\0")))
            yield block
            line += block.count("\n")
            block = file.read(size)


def _column_blocks(path: Path, encoding: str | None, column: str, size: int) -> Iterator[str]:
    """The column as plain text with a record on each line."""
    lines = ""
    for text in column_texts(path, encoding, column):
        lines += text.replace("\n", " ").replace(LINE_END, " ") + "\n"
        if len(lines) >= size:
            yield from (lines[at : at + size] for at in range(0, len(lines), size))
            lines = ""
    if lines:
        yield lines
