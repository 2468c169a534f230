"""From texts to a vocabulary and three splits.

In sentences, as the literature counts, every word is a case, and so is the </s> that ends each
line. A rare or unknown word is read as <unk>.
"""

import itertools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from nnlm.data.corpus import Corpus
from nnlm.data.reading import SENTENCES, Reading
from nnlm.data.text import Text
from nnlm.data.vocabulary import END, START, UNKNOWN, Vocabulary

_MOST_HELD_OUT_TOKENS = 20_000  # a split: scoring one costs its length times the vocabulary
_BLOCK = 1 << 16  # tokens at a time, as the corpus is on disk


@dataclass(frozen=True)
class Texts:
    """A training text, and any held-out texts that were given with it."""

    train: Text
    given: Mapping[str, Text]  # by "valid" and "test"
    reading: Reading  # its `cases` is None for word2vec

    @property
    def cut_off(self) -> list[str]:
        """The splits that come from the end of the training text."""
        if self.given:
            return [] if "valid" in self.given else ["valid"]
        if self.reading.cases:
            return ["valid", "test"]
        return ["valid"] if self.reading.hold_out else []

    def vocabulary(self, min_count: int) -> Vocabulary:
        if self.reading.cases == SENTENCES:
            return training_vocabulary(self.train, self._sizes(self.train.length), min_count)
        return self.train.vocabulary(min_count)

    def encoded(self, text: Text, vocabulary: Vocabulary) -> Corpus:
        if self.reading.cases == SENTENCES:
            return in_sentences(text, vocabulary)
        return text.encode(vocabulary, break_at_rare=self.reading.cases is not None)

    def splits(self, vocabulary: Vocabulary) -> tuple[Corpus, Corpus, Corpus]:
        corpus = self.encoded(self.train, vocabulary)
        if self.reading.cases == SENTENCES:
            train, *rest = cut_between_sentences(corpus, self._sizes(self.train.length))
        else:
            train, *rest = _cut(corpus, self._sizes(len(corpus)))
        held = dict(zip(self.cut_off, rest, strict=True))
        held |= {name: self.encoded(text, vocabulary) for name, text in self.given.items()}
        nothing = corpus.part(len(corpus), len(corpus))
        return train, held.get("valid", nothing), held.get("test", nothing)

    def _sizes(self, tokens: int) -> list[int]:
        """Each is a twentieth, up to a limit."""
        return [min(tokens // 20, _MOST_HELD_OUT_TOKENS) for _ in self.cut_off]


def _cut(corpus: Corpus, sizes: list[int]) -> list[Corpus]:
    cuts = list(itertools.accumulate(sizes, initial=len(corpus) - sum(sizes)))
    train = corpus.part(0, cuts[0]) if any(sizes) else corpus
    return [train, *(corpus.part(*ends) for ends in itertools.pairwise(cuts))]


def boundaries_of(vocabulary: Vocabulary) -> tuple[str, ...]:
    """The markers that part two sentences. Only a model of format 3 can have <s> as a word."""
    return (END,) if START in vocabulary.indices else (START, END)


def in_sentences(text: Text, vocabulary: Vocabulary, boundaries: Iterable[str] = (END,)) -> Corpus:
    """A text in the words of a vocabulary that has <unk> and </s>."""
    end, unknown = vocabulary.indices[END], vocabulary.indices[UNKNOWN]
    return text.encode_sentences(vocabulary.indices, unknown, end, boundaries)


def cut_between_sentences(corpus: Corpus, sizes: list[int]) -> list[Corpus]:
    """The start of the corpus, and then parts of about these sizes from its end."""
    cuts = [len(corpus)]
    for size in reversed(sizes):
        place = cuts[0] - size
        start = int(corpus.offsets[np.searchsorted(corpus.offsets, place, "right") - 1])
        cuts.insert(0, start if place - start <= size // 2 else place)  # a long line is cut
    return [corpus.part(*ends) for ends in itertools.pairwise([0, *cuts])]


def training_vocabulary(text: Text, held_out: list[int], min_count: int) -> Vocabulary:
    """The commonest first, counted without the parts of these sizes at the text's end."""
    markers = [END, UNKNOWN]
    words = list(dict.fromkeys([*markers, *text.all_words().words]))
    train, *_ = cut_between_sentences(in_sentences(text, Vocabulary(words)), held_out)
    counts = np.zeros(len(words), np.int64)
    for start in range(0, len(train), _BLOCK):
        np.add.at(counts, train.tokens[start : start + _BLOCK], 1)
    text.check_enough_words(counts[len(markers) :], words[len(markers) :], min_count)
    is_kept = counts >= min_count
    is_kept[: len(markers)] = True
    counts[words.index(UNKNOWN)] += counts[~is_kept].sum()
    kept = np.flatnonzero(is_kept)
    kept = kept[np.argsort(-counts[kept], kind="stable")]
    return Vocabulary([words[i] for i in kept], counts[kept], text.tokeniser)
