"""From texts to a vocabulary and three splits.

In sentences, as the literature counts, every word is a case, and so is the </s> that ends each
line. A rare or unknown word is read as <unk>.
"""

import itertools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnlm.data.corpus import Corpus
from nnlm.data.dataset import Dataset
from nnlm.data.holding_out import held_out_lines
from nnlm.data.reading import SENTENCES, Reading
from nnlm.data.repeats import Copies, copies_among
from nnlm.data.text import Text
from nnlm.data.tokenisers import BY_LETTERS
from nnlm.data.vocabulary import END, START, UNKNOWN, Vocabulary

_HELD_OUT = ("valid", "test")
_MOST_HELD_OUT_TOKENS = 20_000  # a split: scoring one costs its length times the vocabulary
_BLOCK = 1 << 16  # tokens at a time, as the corpus is on disk


@dataclass(frozen=True)
class Texts:
    """A training text, and any held-out texts that were given with it."""

    name: str
    whole: Text
    given: Mapping[str, Text]  # by "valid" and "test"
    given_names: Mapping[str, str]
    reading: Reading  # its `cases` is None for word2vec

    @cached_property
    def _parts(self) -> dict[str, Text]:
        """By "train", "valid" and "test". The last two lack what must come from the text's end."""
        parts = {"train": self.whole, **self.given}
        wanted = self._wanted()
        if not wanted or self.reading.edition < 5:
            return parts
        share = _split_size(self.whole.length) / self.whole.length
        lines = held_out_lines(self.whole.line_offsets(), share, len(wanted)) if share else None
        if lines is None:
            return parts
        return parts | dict(zip(["train", *wanted], self.whole.split(lines), strict=True))

    def _wanted(self) -> list[str]:
        """The splits that come out of the training text."""
        if self.given:
            return [] if "valid" in self.given else ["valid"]
        if self.reading.cases:
            return ["valid", "test"]
        return ["valid"] if self.reading.hold_out else []

    @property
    def _at_the_end(self) -> list[str]:
        """Those that are cut from its end: for a model before format 5, or from very few lines."""
        return [name for name in self._wanted() if name not in self._parts]

    def dataset(self, vocabulary: Vocabulary | None = None) -> Dataset:
        """In the words of its training text, unless others are given."""
        is_counted = vocabulary is not None
        if vocabulary is None:
            vocabulary = self._vocabulary()
        splits = self._splits(vocabulary)
        if self._at_the_end and not (is_counted or self.reading.cases):
            # ns and hs would otherwise know the counts of the held-out words.
            vocabulary.counts[:] -= np.bincount(splits[1].tokens, minlength=len(vocabulary))
        names = self.given_names
        return Dataset(
            self.name, vocabulary, *splits, None, names, self.reading, self._copies(splits)
        )

    def dataset_after(self, earlier: Vocabulary) -> Dataset:
        """With an earlier model's words first, and their counts added to those of this text."""
        seen = self._parts["train"].all_words()
        frequent = np.flatnonzero(seen.counts >= (self.reading.min_count or 1))
        frequent = frequent[np.argsort(-seen.counts[frequent], kind="stable")]
        markers = [END, UNKNOWN] if self.reading.cases == SENTENCES else []
        words = list(dict.fromkeys([*earlier.words, *markers, *(seen.words[i] for i in frequent)]))
        dataset = self.dataset(Vocabulary(words, tokeniser=self.whole.tokeniser))
        dataset.vocabulary.counts[:] = _counts_in(dataset.train, len(words))
        return dataset.after(np.pad(earlier.counts, (0, len(words) - len(earlier))))

    def _vocabulary(self) -> Vocabulary:
        train = self._parts["train"]
        min_count = self.reading.min_count or 1
        if self.reading.cases != SENTENCES:
            return train.vocabulary(min_count)
        every, corpus = self._in_all_words
        learned, *_ = cut_between_sentences(corpus, self._sizes(train.length))
        counts = _counts_in(learned, len(every))
        return _with_rare_words_unknown(train, every.words, counts, min_count)

    @cached_property
    def _in_all_words(self) -> tuple[Vocabulary, Corpus]:
        """Every word of the texts, and the training text in those."""
        vocabulary = _all_words(self._parts.values())
        return vocabulary, in_sentences(self._parts["train"], vocabulary)

    def encoded(self, text: Text, vocabulary: Vocabulary) -> Corpus:
        if self.reading.cases == SENTENCES:
            return in_sentences(text, vocabulary)
        return text.encode(vocabulary, break_at_rare=self.reading.cases is not None)

    def _splits(self, vocabulary: Vocabulary) -> tuple[Corpus, Corpus, Corpus]:
        corpora = {name: self.encoded(text, vocabulary) for name, text in self._parts.items()}
        corpus = corpora["train"]
        if self.reading.cases == SENTENCES:
            train, *rest = cut_between_sentences(corpus, self._sizes(self.whole.length))
        else:
            train, *rest = _cut(corpus, self._sizes(len(corpus)))
        corpora |= dict(zip(self._at_the_end, rest, strict=True))
        nothing = corpus.part(len(corpus), len(corpus))
        return train, corpora.get("valid", nothing), corpora.get("test", nothing)

    def _sizes(self, tokens: int) -> list[int]:
        return [_split_size(tokens) for _ in self._at_the_end]

    def _copies(self, splits: tuple[Corpus, Corpus, Corpus]) -> Copies:
        """They are looked for in the text's own words: not in letters, and with no <unk>.

        An older model keeps the verdict that it began with.
        """
        if self.reading.edition < 5 or self._at_the_end or len(self._parts) == 1:
            return copies_among(*splits, whole_lines=self.reading.edition >= 4)
        texts = self._parts
        if self.whole.tokeniser in BY_LETTERS:
            texts = {name: text.cut_by("words") for name, text in texts.items()}
            vocabulary = _all_words(texts.values())
            train = in_sentences(texts["train"], vocabulary)
        else:
            vocabulary, train = self._in_all_words
        nothing = train.part(len(train), len(train))
        valid, test = (
            in_sentences(texts[n], vocabulary) if n in texts else nothing for n in _HELD_OUT
        )
        return copies_among(train, valid, test)


def _split_size(tokens: int) -> int:
    """A twentieth, up to a limit."""
    return min(tokens // 20, _MOST_HELD_OUT_TOKENS)


def _all_words(texts: Iterable[Text]) -> Vocabulary:
    words = itertools.chain([END, UNKNOWN], *(text.words for text in texts))
    return Vocabulary(list(dict.fromkeys(words)))


def _counts_in(corpus: Corpus, words: int) -> np.ndarray:
    counts = np.zeros(words, np.int64)
    for start in range(0, len(corpus), _BLOCK):
        np.add.at(counts, corpus.tokens[start : start + _BLOCK], 1)
    return counts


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


def _with_rare_words_unknown(
    text: Text, words: list[str], counts: np.ndarray, min_count: int
) -> Vocabulary:
    """The commonest first. `words` begins with </s> and <unk>, which are always kept."""
    text.check_enough_words(counts[2:], words[2:], min_count)
    is_kept = counts >= min_count
    is_kept[:2] = True
    counts[words.index(UNKNOWN)] += counts[~is_kept].sum()
    kept = np.flatnonzero(is_kept)
    kept = kept[np.argsort(-counts[kept], kind="stable")]
    return Vocabulary([words[i] for i in kept], counts[kept], text.tokeniser)
