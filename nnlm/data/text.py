"""Text to token ids. It is read once, and memory follows its vocabulary, not its length.

The scan numbers each distinct piece between white space and spools the numbers to disk. Only
the distinct pieces go through the tokeniser, so its care costs next to nothing.
"""

import copy
import itertools
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Self

import numpy as np

from nnlm.data.corpus import Corpus
from nnlm.data.from_python import Sentences
from nnlm.data.pieces import LINE_END, pieces_of_files, pieces_of_lists, pieces_of_strings
from nnlm.data.reading import Reading
from nnlm.data.segmentation import Segmentation
from nnlm.data.spool import Spool
from nnlm.data.tokenisers import TOKENISERS
from nnlm.data.vocabulary import Vocabulary
from nnlm.errors import NnlmError
from nnlm.files.corpus_files import Paths as Paths
from nnlm.files.reading import PathLike
from nnlm.options import one_of

TextSource = PathLike | Paths | Iterable[str] | Iterable[Iterable[str]]

_BLOCK = 1 << 13  # characters or pieces at a time; few, so that their strings stay in the cache
_GAP = LINE_END * 2  # where some text was taken out. No context crosses it, but no </s> marks it
_MARKS = (LINE_END, _GAP)  # pieces 0 and 1, and words 0 and 1
_RARE, _BREAK, _CUT = -1, -2, -3


def opened(source: TextSource | Sentences) -> Paths | Sentences:
    if isinstance(source, Paths | Sentences):
        return source
    return Paths([source]) if isinstance(source, str | os.PathLike) else Sentences(source)


class Text:
    """Scanned files, strings or token lists. Each of the `boundaries` is read as a line's end."""

    def __init__(
        self, source: TextSource | Sentences, reading: Reading, boundaries: Iterable[str] = ()
    ) -> None:
        source = opened(source)
        self.name = str(source) if isinstance(source, Paths) else "the sentences"
        self._boundaries = set(boundaries)
        self._hidden = np.zeros(0, np.int64)  # sorted places of the pieces that were taken out
        tokeniser = one_of("tokeniser", reading.tokeniser, tuple(TOKENISERS))
        self._distinct = self._scan(self._blocks_of(source, reading))
        self._piece_counts = self._count_pieces()
        pieces = self._distinct[len(_MARKS) :]
        if isinstance(source, Paths) or source.are_strings:
            Segmentation(self.name, tokeniser).check(pieces, self._piece_counts[len(_MARKS) :])
        elif odd := [piece for piece in pieces if not isinstance(piece, str)]:
            raise NnlmError(f"A token must be a string; got {odd[0]!r}.")
        self._split_into_words(tokeniser)
        if not self.length:
            raise NnlmError(f"{self.name}: there are no words in it.")

    def _blocks_of(self, source: Paths | Sentences, reading: Reading) -> Iterator[list[str]]:
        if isinstance(source, Paths):
            return pieces_of_files(source, reading, _BLOCK)
        if reading.encoding is not None or reading.column is not None:
            raise NnlmError("encoding and column apply to files, not to text from Python.")
        if source.are_strings:
            return pieces_of_strings(self.name, source, reading)
        return pieces_of_lists(source, _BLOCK)

    def _scan(self, blocks: Iterator[list[str]]) -> list[str]:
        """Spool the number of every piece, and return the distinct ones."""
        piece_ids = _numbering()
        with Spool(np.int32) as spool:
            for pieces in blocks:
                try:
                    ids = np.fromiter(map(piece_ids.__getitem__, pieces), np.int32, len(pieces))
                except TypeError as error:
                    raise NnlmError(f"A token must be a string; got an {error}.") from error
                spool.append(ids)
            self._pieces = spool.mapped()
        return list(piece_ids)

    def _count_pieces(self) -> np.ndarray:
        counts = np.zeros(len(self._distinct), np.int64)
        for block in self._blocks():
            np.add.at(counts, block, 1)
        return counts

    def _split_into_words(self, tokeniser: str) -> None:
        self.tokeniser = tokeniser
        tokenise = TOKENISERS[tokeniser]
        boundaries = self._boundaries
        word_ids = _numbering()
        spelling = [0, 1]
        ends = [1, 2]
        for piece in self._distinct[len(_MARKS) :]:
            for word in tokenise(piece):
                spelling.append(0 if word in boundaries else word_ids[word])
            ends.append(len(spelling))
        # Piece p is the words `_spelling[_ends[p] - _lengths[p]:_ends[p]]`.
        self._spelling = np.array(spelling)
        self._ends = np.array(ends)
        self._lengths = np.diff(self._ends, prepend=0)
        self._words = list(word_ids)
        self._count_words()

    def _count_words(self) -> None:
        counts = np.bincount(self._spelling, np.repeat(self._piece_counts, self._lengths))
        self._counts = counts.astype(np.int64)
        self._counts[: len(_MARKS)] = 0

    def cut_by(self, tokeniser: str) -> Self:
        """The same text in the words of another tokeniser."""
        other = copy.copy(self)
        other._split_into_words(tokeniser)
        return other

    def line_offsets(self) -> np.ndarray:
        """On disk: 0, and the place after the end of each line that has pieces."""
        is_end = (self._lengths > 0) & (self._spelling[self._ends - 1] == 0)
        ends_alone = is_end & (self._lengths == 1)
        follows_end = True
        with Spool(np.int64) as offsets:
            offsets.append(np.zeros(1, np.int64))
            for number, block in enumerate(self._blocks()):
                follows_ends = np.concatenate([[follows_end], is_end[block]])
                is_empty = ends_alone[block] & follows_ends[:-1]
                places = np.flatnonzero(follows_ends[1:] & ~is_empty).astype(np.int64)
                offsets.append(places + number * _BLOCK + 1)
                follows_end = follows_ends[-1]
            return offsets.mapped()

    def split(self, parts: Sequence[np.ndarray]) -> list[Self]:
        """What is left, and then each part. A part is (N, 2): places to start and to stop at."""
        texts = [copy.copy(self) for _ in range(1 + len(parts))]
        rest = texts[0]
        for text, ranges in zip(texts[1:], parts, strict=True):
            lengths = np.diff(ranges).ravel()
            stops = np.cumsum(lengths)
            places = np.arange(stops[-1]) + np.repeat(ranges[:, 1] - stops, lengths)
            text._pieces = np.insert(self._pieces[places], stops, _MARKS.index(_GAP))
            text._piece_counts = text._count_pieces()
            rest._piece_counts = rest._piece_counts - text._piece_counts
            rest._hidden = np.sort(np.concatenate([rest._hidden, places]))
        for text in texts:
            text._count_words()
        return texts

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

    @property
    def words(self) -> list[str]:
        """Each once. A part of a text has those of the whole."""
        return self._words[len(_MARKS) :]

    def all_words(self) -> Vocabulary:
        return Vocabulary(self.words, self._counts[len(_MARKS) :], self.tokeniser)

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
        ids = np.array([index.get(word, absent) for word in self._words], np.int32)
        ids[_MARKS.index(_GAP)] = _CUT
        ids = ids[self._spelling]
        is_open = False  # whether the last sentence has words, and no end yet
        with Spool(np.int32) as tokens, Spool(np.int64) as offsets:
            offsets.append(np.zeros(1, np.int64))
            for block in self._blocks():
                lengths = self._lengths[block]
                shift = np.repeat(self._ends[block] - np.cumsum(lengths), lengths)
                words = ids[shift + np.arange(len(shift))]
                words = words[words != _RARE]
                follows_word = np.concatenate([[is_open], words >= 0])
                is_end = (words < 0) & follows_word[:-1]
                is_open = follows_word[-1]
                if end is not None:
                    words[is_end & (words == _BREAK)] = end
                offsets.append(tokens.length + np.cumsum(words >= 0, dtype=np.int64)[is_end])
                tokens.append(words[words >= 0])
            return Corpus(tokens.mapped(), offsets.mapped(), end)

    def _blocks(self) -> Iterator[np.ndarray]:
        for start in range(0, len(self._pieces), _BLOCK):
            block = self._pieces[start : start + _BLOCK]
            first, last = self._hidden.searchsorted([start, start + _BLOCK])
            if last > first:
                block = block.copy()
                block[self._hidden[first:last] - start] = _MARKS.index(_GAP)
            yield block


def _numbering() -> defaultdict[str, int]:
    """A dict that gives each new key the next number."""
    numbers = itertools.count()
    return defaultdict(numbers.__next__, zip(_MARKS, numbers, strict=False))
