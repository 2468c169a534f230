"""From texts to a vocabulary and three splits."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass

from nnlm.data.corpus import Corpus
from nnlm.data.reading import SENTENCES
from nnlm.data.sentences import cut_between_sentences, in_sentences, training_vocabulary
from nnlm.data.text import Text
from nnlm.data.vocabulary import Vocabulary
from nnlm.errors import NnlmError

_MOST_HELD_OUT_TOKENS = 20_000  # a split: scoring one costs its length times the vocabulary


@dataclass(frozen=True)
class Texts:
    """A training text, and any held-out texts that were given with it."""

    train: Text
    given: Mapping[str, Text]  # by "valid" and "test"
    cases: str | None  # None for word2vec

    def __post_init__(self) -> None:
        for text in (self.train, *self.given.values()):
            if not text.length:
                raise NnlmError(f"{text.name}: there are no words in it.")

    @property
    def cut_off(self) -> list[str]:
        """The splits that come from the end of the training text."""
        if self.cases is None or "valid" in self.given:
            return []
        return ["valid"] if self.given else ["valid", "test"]

    def vocabulary(self, min_count: int) -> Vocabulary:
        if self.cases == SENTENCES:
            return training_vocabulary(self.train, self._sizes(self.train.length), min_count)
        return self.train.vocabulary(min_count)

    def encoded(self, text: Text, vocabulary: Vocabulary) -> Corpus:
        if self.cases == SENTENCES:
            return in_sentences(text, vocabulary)
        return text.encode(vocabulary, break_at_rare=self.cases is not None)

    def splits(self, vocabulary: Vocabulary) -> tuple[Corpus, Corpus, Corpus]:
        corpus = self.encoded(self.train, vocabulary)
        if self.cases == SENTENCES:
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
