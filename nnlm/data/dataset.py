"""A vocabulary with its training, validation and test corpora."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from nnlm.data.corpus import Corpus
from nnlm.data.reading import SENTENCES, Reading
from nnlm.data.repeats import Copies
from nnlm.data.vocabulary import Vocabulary
from nnlm.display import Displayed, Table

COURSE_FINGERPRINT = "9b0c428e3eec254c5e738195be0e0bb07ab6d8c273d8d0f8b1540560cc4b3318"
SAMPLE_FINGERPRINT = "bf945edf8af07a5ff6febc72c0a80307dad5772da45b74704c9ede030751bfd3"
PUBLISHED = (COURSE_FINGERPRINT, SAMPLE_FINGERPRINT)  # everyone has the same splits


@dataclass(frozen=True, repr=False)
class Dataset(Displayed):
    """A vocabulary with its training, validation and test text. `load_dataset` makes one."""

    name: str
    vocabulary: Vocabulary
    train: Corpus
    valid: Corpus
    test: Corpus
    ngram_size: int | None = None  # None for running text
    split_names: Mapping[str, str] = field(default_factory=dict)  # of "valid" and "test", if given
    reading: Reading = field(default_factory=Reading)  # of running text
    copies: Copies = field(default_factory=Copies)
    # (V,): the part of the vocabulary's counts that is from the text of an `init` model.
    earlier_counts: np.ndarray | None = None

    @classmethod
    def of_ngrams(cls, name: str, words: Sequence[str], splits: Sequence[np.ndarray]) -> Dataset:
        """From three (N, n) arrays of 0-based indices."""
        counts = np.bincount(splits[0].ravel(), minlength=len(words))
        train, valid, test = map(Corpus.of_ngrams, splits)
        return cls(name, Vocabulary(words, counts), train, valid, test, splits[0].shape[1])

    def __repr__(self) -> str:
        words, tokens = len(self.vocabulary), len(self.train)
        return f"<Dataset: {self.name}, {words:,} words, {tokens:,} training tokens>"

    def _tables(self) -> list[Table]:
        n = self.ngram_size
        rows = []
        splits = {"training": self.train, "validation": self.valid, "test": self.test}
        for name, corpus in splits.items():
            first = " ".join(self.vocabulary.words[token] for token in corpus.tokens[: n or 8])
            rows.append([name, first, f"{len(corpus) // (n or 1):,}"])
        header = ["split", "starts with", f"{n}-grams" if n else "tokens"]
        return [Table(header, rows, 2, f"{self.name}: {len(self.vocabulary):,} words")]

    def record(self) -> dict[str, str]:
        """What a model keeps, so that it can tell this data from any other."""
        record = {"name": self.name, "fingerprint": self.fingerprint}
        if not self.ngram_size:
            record |= {"tokeniser": self.vocabulary.tokeniser, "edition": str(self.reading.edition)}
        chosen = {"min_count": self.reading.min_count, "lines": self.reading.lines}
        record |= {name: str(value) for name, value in chosen.items() if value}
        if self.train.boundary is not None:
            record["cases"] = SENTENCES
        for split, name in self.split_names.items():
            text = self.valid if split == "valid" else self.test
            record |= {split: name, f"{split}_fingerprint": fingerprint_of(self.vocabulary, text)}
        return record

    def after(self, earlier_counts: np.ndarray) -> Dataset:
        """With these counts from an earlier text, in place of any that it had."""
        counts = self.own_counts + earlier_counts
        vocabulary = Vocabulary(self.vocabulary.words, counts, self.vocabulary.tokeniser)
        return replace(self, vocabulary=vocabulary, earlier_counts=earlier_counts)

    @property
    def own_counts(self) -> np.ndarray:
        """(V,): those of the training text alone."""
        counts = self.vocabulary.counts
        return counts if self.earlier_counts is None else counts - self.earlier_counts

    @property
    def earlier_tokens(self) -> int:
        """How much other text the `init` model has learned."""
        return 0 if self.earlier_counts is None else int(self.earlier_counts.sum())

    @property
    def repeated_splits(self) -> list[str]:
        """The splits of running text that are mostly a copy of the training text."""
        return list(self.copies.of_training)

    @property
    def test_repeats_validation(self) -> bool:
        """Settings are chosen by the validation text, so a copy of that is no test."""
        return self.copies.test_of_validation

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the content, the same whatever file format it came from."""
        return fingerprint_of(self.vocabulary, self.train, self.valid, self.test)


def fingerprint_of(vocabulary: Vocabulary, *corpora: Corpus) -> str:
    import hashlib

    digest = hashlib.sha256("\0".join(vocabulary.words).encode(errors="replace"))
    for corpus in corpora:
        digest.update(np.ascontiguousarray(corpus.tokens, "<i4").data)
        digest.update(np.ascontiguousarray(corpus.offsets, "<i8").data)
    return digest.hexdigest()
