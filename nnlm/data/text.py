"""Text to token ids. It is read once, and memory follows its vocabulary, not its length.

The scan numbers each distinct piece between white space and spools the numbers to disk. Only
the distinct pieces go through the tokeniser, so its care costs next to nothing.
"""

import itertools
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from nnlm.data.corpus import Corpus
from nnlm.data.pieces import LINE_END, pieces_of_files, pieces_of_lists
from nnlm.data.reading import Reading
from nnlm.data.segmentation import Segmentation
from nnlm.data.spool import Spool
from nnlm.data.tokenisers import TOKENISERS
from nnlm.data.vocabulary import Vocabulary
from nnlm.errors import NnlmError
from nnlm.files.corpus_files import Paths as Paths
from nnlm.files.reading import PathLike
from nnlm.options import one_of

TextSource = PathLike | Paths | Iterable[Iterable[str]]

_BLOCK = 1 << 13  # characters or pieces at a time; few, so that their strings stay in the cache
_RARE, _BREAK = -1, -2


class Text:
    """Scanned files, folders or token lists. Each of the `boundaries` is read as a line's end."""

    def __init__(
        self, source: TextSource, reading: Reading, boundaries: Iterable[str] = ()
    ) -> None:
        if isinstance(source, str | os.PathLike):
            source = Paths([source])
        if isinstance(source, Paths):
            self.name = str(source)
            blocks = pieces_of_files(source, reading, _BLOCK)
        elif reading.encoding is None and reading.column is None:
            self.name = "the sentences"
            blocks = pieces_of_lists(source, _BLOCK)
        else:
            raise NnlmError("encoding and column apply to files, not to lists of tokens.")
        self.tokeniser = one_of("tokeniser", reading.tokeniser, tuple(TOKENISERS))
        pieces = self._scan(blocks)
        piece_counts = np.zeros(len(pieces), np.int64)
        for block in self._blocks():
            np.add.at(piece_counts, block, 1)
        if isinstance(source, Paths):
            Segmentation(self.name, self.tokeniser).check(pieces[1:], piece_counts[1:])
        elif odd := [piece for piece in pieces if not isinstance(piece, str)]:
            raise NnlmError(f"A token must be a string; got {odd[0]!r}.")
        self._split_into_words(pieces, piece_counts, set(boundaries))
        if not self.length:
            raise NnlmError(f"{self.name}: there are no words in it.")

    def _scan(self, blocks: Iterator[list[str]]) -> list[str]:
        """Spool the number of every piece, and return the distinct ones."""
        piece_ids = _numbering(LINE_END)
        with Spool(np.int32) as spool:
            for pieces in blocks:
                try:
                    ids = np.fromiter(map(piece_ids.__getitem__, pieces), np.int32, len(pieces))
                except TypeError as error:
                    raise NnlmError(f"A token must be a string; got an {error}.") from error
                spool.append(ids)
            self._pieces = spool.mapped()
        return list(piece_ids)

    def _split_into_words(
        self, pieces: list[str], piece_counts: np.ndarray, boundaries: set[str]
    ) -> None:
        tokenise = TOKENISERS[self.tokeniser]
        word_ids = _numbering(LINE_END)
        spelling, ends = [0], [1]  # piece 0 is word 0, the line end
        for piece in pieces[1:]:
            for word in tokenise(piece):
                spelling.append(0 if word in boundaries else word_ids[word])
            ends.append(len(spelling))
        # Piece p is the words `_spelling[_ends[p] - _lengths[p]:_ends[p]]`.
        self._spelling = np.array(spelling)
        self._ends = np.array(ends)
        self._lengths = np.diff(self._ends, prepend=0)
        self._words = list(word_ids)
        counts = np.bincount(self._spelling, np.repeat(piece_counts, self._lengths))
        self._counts = counts.astype(np.int64)
        self._counts[0] = 0

    def vocabulary(self, min_count: int, size: int | None = None) -> Vocabulary:
        """The words seen at least `min_count` times, most frequent first."""
        frequent = np.flatnonzero(self._counts >= min_count)
        kept = frequent[np.argsort(-self._counts[frequent], kind="stable")][:size]
        self.check_enough_words(self._counts, self._words, min_count)
        return Vocabulary([self._words[i] for i in kept], self._counts[kept], self.tokeniser)

    def check_enough_words(self, counts: np.ndarray, words: list[str], min_count: int) -> None:
        kept = np.flatnonzero(counts >= min_count)
        if len(kept) == 0:
            raise NnlmError(
                f"{self.name}: no word reaches min_count {min_count} (the commonest occurs "
                f"{counts.max(initial=0)} times). Lower --min-count (min_count= in Python), or "
                "bring more text. For a list of names, choose the tokeniser `letters`."
            )
        if len(kept) == 1:
            raise NnlmError(
                f"{self.name}: the vocabulary has only one word ({words[kept[0]][:40]!r}) at "
                f"min_count {min_count}, and training needs at least two."
            )

    @property
    def length(self) -> int:
        """The number of its words."""
        return int(self._counts.sum())

    def all_words(self) -> Vocabulary:
        return Vocabulary(self._words[1:], self._counts[1:], self.tokeniser)

    def encode(self, vocabulary: Vocabulary, break_at_rare: bool) -> Corpus:
        """The corpus, on disk, without the words that the vocabulary lacks.

        word2vec closes the gap. For n-grams that would invent phrases, so `break_at_rare`
        ends the sentence there.
        """
        index = vocabulary.indices | {LINE_END: _BREAK}
        return self._encoded(index, _BREAK if break_at_rare else _RARE, None)

    def encode_sentences(
        self, index: dict[str, int], unknown: int, end: int, boundaries: Iterable[str]
    ) -> Corpus:
        """The corpus, on disk, with the word `end` after each line, or part of one, with words."""
        return self._encoded(index | dict.fromkeys([LINE_END, *boundaries], _BREAK), unknown, end)

    def _encoded(self, index: dict[str, int], absent: int, end: int | None) -> Corpus:
        ids = np.array([index.get(word, absent) for word in self._words], np.int32)[self._spelling]
        is_open = False  # whether the last sentence has words, and no end yet
        with Spool(np.int32) as tokens, Spool(np.int64) as offsets:
            offsets.append(np.zeros(1, np.int64))
            for block in self._blocks():
                lengths = self._lengths[block]
                shift = np.repeat(self._ends[block] - np.cumsum(lengths), lengths)
                words = ids[shift + np.arange(len(shift))]
                words = words[words != _RARE]
                follows_word = np.concatenate([[is_open], words >= 0])
                is_end = (words == _BREAK) & follows_word[:-1]
                is_open = follows_word[-1]
                if end is not None:
                    words[is_end] = end
                offsets.append(tokens.length + np.cumsum(words >= 0, dtype=np.int64)[is_end])
                tokens.append(words[words >= 0])
            return Corpus(tokens.mapped(), offsets.mapped(), end)

    def _blocks(self) -> Iterator[np.ndarray]:
        return (self._pieces[at : at + _BLOCK] for at in range(0, len(self._pieces), _BLOCK))


def _numbering(first: str) -> defaultdict[str, int]:
    """A dict that gives each new key the next number."""
    return defaultdict(itertools.count(1).__next__, {first: 0})
