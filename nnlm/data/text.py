"""Text to token ids. It is read once, and memory follows its vocabulary, not its length.

The scan numbers each distinct piece between white space and spools the numbers to disk. Only
the distinct pieces go through the tokeniser, so its care costs next to nothing.
"""

from __future__ import annotations

import itertools
import os
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

import numpy as np

from nnlm.data.corpus import Corpus
from nnlm.data.tokenisers import TOKENISERS
from nnlm.data.vocabulary import Vocabulary
from nnlm.errors import NnlmError
from nnlm.files.reading import PathLike, belongs_to_corpus, not_utf8, open_text

TextSource = PathLike | Iterable[Iterable[str]]

MAX_PIECE_LENGTH = 1_000_000  # characters without white space
_BLOCK = 1 << 13  # characters or pieces at a time; few, so that their strings stay in the cache
_LINE_END = "\0"  # a piece that text cannot hold
_RARE, _BREAK = -1, -2


class Text:
    """A scanned file, folder or iterable of token lists."""

    def __init__(self, source: TextSource, tokeniser: str) -> None:
        if isinstance(source, str | os.PathLike):
            self.name, blocks = os.fspath(source), _pieces_of_files(Path(source))
        else:
            self.name, blocks = "the sentences", _pieces_of_lists(source)
        self.tokeniser = tokeniser
        piece_ids = _numbering(_LINE_END)
        with tempfile.TemporaryFile() as spool:
            for pieces in blocks:
                try:
                    ids = np.fromiter(map(piece_ids.__getitem__, pieces), np.int32, len(pieces))
                except TypeError as error:
                    raise NnlmError(f"A token must be a string; got an {error}.") from error
                spool.write(ids.data)
            self._pieces = _mapped(spool, np.int32)
        self._split_into_words(list(piece_ids))

    def _split_into_words(self, pieces: list[str]) -> None:
        if odd := [piece for piece in pieces if not isinstance(piece, str)]:
            raise NnlmError(f"A token must be a string; got {odd[0]!r}.")
        tokenise, word_ids = TOKENISERS[self.tokeniser], _numbering(_LINE_END)
        spelling, ends = [0], [1]  # piece 0 is word 0, the line end
        for piece in pieces[1:]:
            for word in tokenise(piece):
                spelling.append(word_ids[word])
            ends.append(len(spelling))
        # Piece p is the words `_spelling[_ends[p] - _lengths[p]:_ends[p]]`.
        self._spelling, self._ends = np.array(spelling), np.array(ends)
        self._lengths = np.diff(self._ends, prepend=0)
        self._words = list(word_ids)

        piece_counts = np.zeros(len(pieces), np.int64)
        for block in self._blocks():
            np.add.at(piece_counts, block, 1)
        self._counts = np.bincount(self._spelling, np.repeat(piece_counts, self._lengths)).astype(
            np.int64
        )
        self._counts[0] = 0

    def vocabulary(self, min_count: int, size: int | None = None) -> Vocabulary:
        """The words seen at least `min_count` times, most frequent first."""
        frequent = np.flatnonzero(self._counts >= min_count)
        kept = frequent[np.argsort(-self._counts[frequent], kind="stable")][:size]
        if len(self._words) == 1:
            raise NnlmError(f"{self.name}: there are no words in it.")
        if len(kept) == 0:
            raise NnlmError(
                f"{self.name}: no word reaches min_count {min_count} (the commonest occurs "
                f"{self._counts.max()} times). Lower --min-count, or bring more text."
            )
        if len(kept) == 1:
            raise NnlmError(
                f"{self.name}: the vocabulary has only one word ({self._words[kept[0]][:40]!r}) at "
                f"min_count {min_count}, and training needs at least two."
            )
        return Vocabulary([self._words[i] for i in kept], self._counts[kept], self.tokeniser)

    def encode(self, vocabulary: Vocabulary, break_at_rare: bool) -> Corpus:
        """The corpus, on disk, without the words that the vocabulary lacks.

        word2vec closes the gap. For n-grams that would invent phrases, so `break_at_rare`
        ends the sentence there.
        """
        index = {word: i for i, word in enumerate(vocabulary.words)} | {_LINE_END: _BREAK}
        absent = _BREAK if break_at_rare else _RARE
        ids = np.array([index.get(word, absent) for word in self._words], np.int32)[self._spelling]
        written = last_offset = 0
        with tempfile.TemporaryFile() as tokens, tempfile.TemporaryFile() as offsets:
            offsets.write(np.zeros(1, np.int64).data)
            for block in self._blocks():
                lengths = self._lengths[block]
                shift = np.repeat(self._ends[block] - np.cumsum(lengths), lengths)
                words = ids[shift + np.arange(len(shift))]
                known = words >= 0
                ends = written + np.cumsum(known, dtype=np.int64)[words == _BREAK]
                ends = ends[np.diff(ends, prepend=last_offset) > 0]  # no empty sentences
                written += tokens.write(words[known].data) // 4
                offsets.write(ends.data)
                last_offset = ends.max(initial=last_offset)
            return Corpus(_mapped(tokens, np.int32), _mapped(offsets, np.int64))

    def _blocks(self) -> Iterator[np.ndarray]:
        return (self._pieces[at : at + _BLOCK] for at in range(0, len(self._pieces), _BLOCK))


def _numbering(first: str) -> defaultdict[str, int]:
    """A dict that gives each new key the next number."""
    return defaultdict(itertools.count(1).__next__, {first: 0})


def _mapped(file: IO[bytes], dtype: type) -> np.ndarray:
    """What was written, as an array that outlives the nameless file's handle."""
    file.flush()
    return np.asarray(np.memmap(file, dtype, "r+")) if file.tell() else np.empty(0, dtype)


def _pieces_of_files(root: Path) -> Iterator[list[str]]:
    paths = [root]
    if root.is_dir():
        paths = [p for p in sorted(root.rglob("*")) if p.is_file() and belongs_to_corpus(p, root)]
    for path in paths:
        with open_text(path) as file:
            unfinished = ""
            while block := file.read(_BLOCK):
                if _LINE_END in block:
                    raise not_utf8(path)
                pieces = (unfinished + block).replace("\n", f" {_LINE_END} ").split()
                unfinished = "" if block[-1].isspace() else pieces.pop()
                if len(unfinished) > MAX_PIECE_LENGTH:
                    raise NnlmError(f"{path}: over {MAX_PIECE_LENGTH:,} characters have no space.")
                yield pieces
            yield [*unfinished.split(), _LINE_END]


def _pieces_of_lists(sentences: Iterable[Iterable[str]]) -> Iterator[list[str]]:
    pieces: list[str] = []
    for sentence in sentences:
        if isinstance(sentence, str | bytes) or not isinstance(sentence, Iterable):
            raise NnlmError(
                f"A sentence must be a list of tokens, like line.split(); got {sentence!r:.60}."
            )
        pieces.extend(sentence)
        pieces.append(_LINE_END)
        if len(pieces) >= _BLOCK:
            yield pieces
            pieces = []
    yield pieces
