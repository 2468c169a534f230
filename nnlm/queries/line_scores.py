"""The probability of each line of a text, and the surprisal of each of its words."""

import functools
import io
import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from nnlm import cores
from nnlm.data.corpus import Corpus
from nnlm.data.segmentation import Segmentation
from nnlm.data.vocabulary import END, UNKNOWN
from nnlm.display import cell_text
from nnlm.errors import log
from nnlm.model.model import Model
from nnlm.model.scoring import Split
from nnlm.queries.shading import shaded_lines
from nnlm.queries.typed_text import Line, check_ordered, tokeniser_of, words_of

_BATCH_LINES, _REMEMBERED_PIECES = 1024, 1 << 16
_ABSENT = -1


class ScoredLine(NamedTuple):
    log_prob: float | None  # natural; None from a model that cannot score every word
    words: list[str]  # as the tokeniser cut them, with </s> after each sentence
    read_as: list[str | None]  # each word itself, or <unk>; None if the model has neither
    surprisals: list[float | None]  # in nats; None where the model cannot tell


@dataclass
class Tally:
    """What the lines so far add up to."""

    words: int = 0
    ends: int = 0
    unknown: int = 0
    unscored: int = 0
    surprisal: float = 0.0

    def add(self, lines: Iterable[ScoredLine]) -> "Tally":
        for line in lines:
            ends = 0 if line.log_prob is None else line.words.count(END)
            self.ends += ends
            self.words += len(line.words) - ends
            self.unknown += line.read_as.count(UNKNOWN)
            self.unscored += line.surprisals.count(None)
            self.surprisal -= line.log_prob or 0
        return self

    @property
    def perplexity(self) -> float | None:
        return math.exp(self.surprisal / (self.words + self.ends)) if self.ends else None

    def __str__(self) -> str:
        if self.unscored:
            return f"{self.unscored:,} of {self.words:,} words could not be scored."
        if self.perplexity is None:
            return "There were no words to score."
        return (
            f"Words: {self.words:,}, with {self.unknown:,} read as {UNKNOWN}. "
            f"Sentences: {self.ends:,}. Perplexity: {self.perplexity:.3f}."
        )


class Scores(list[ScoredLine]):
    """One entry a line. In a notebook it shows as the words, shaded by their surprisal."""

    def __init__(self, lines: Iterable[ScoredLine], limitation: str | None) -> None:
        super().__init__(lines)
        self.limitation = limitation  # why there are no totals, if there are none

    @property
    def log_prob(self) -> float | None:
        """Of all the lines together."""
        return None if self.limitation else -Tally().add(self).surprisal

    @property
    def perplexity(self) -> float | None:
        return Tally().add(self).perplexity

    def _notes(self) -> list[str]:
        return [note for note in (self.limitation, str(Tally().add(self))) if note]

    def __repr__(self) -> str:
        return "\n".join([*(line_text(line, by_word=False) for line in self), *self._notes()])

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))

    def _repr_html_(self) -> str:
        return shaded_lines(self, self._notes())


def score(model: Model, sentences: str | Iterable[Line], *, charge_unknown: bool = True) -> Scores:
    """Score text: `score(model, "the cat sat")[0].log_prob`.

    `sentences` is a string with a sentence on each line, or strings, or lists of tokens. Each gets
    its natural `log_prob`, its `words`, what they were `read_as`, and their `surprisals` in nats.
    The result also has the `log_prob` and `perplexity` of them all. A model that learned in the
    course's way gives None for each word that it cannot score, and for every total.

    charge_unknown: An unknown word gets only its share of the probability of <unk>, which stands
        for many words. False gives it all of that, as `evaluate` and the research papers do.
    """
    scorer = Scorer(model, "The text", charge_unknown)
    if isinstance(sentences, str):
        sentences = list(io.StringIO(sentences, newline=None)) or [""]
    check_ordered(sentences, "sentences must be a string, strings, or lists of tokens")
    lines, scores = iter(sentences), Scores([], scorer.limitation)
    with cores.working():
        while batch := list(itertools.islice(lines, _BATCH_LINES)):
            scores += scorer(batch)
    return scores


class Scorer:
    """Scores batches of lines, on the threads at hand."""

    def __init__(self, model: Model, name: str, charge_unknown: bool) -> None:
        self._model, self._network = model, model.next_word_network()
        self._tokenise = functools.lru_cache(_REMEMBERED_PIECES)(tokeniser_of(model))
        self._segmentation = Segmentation(name)
        self.limitation, self._charge = None, 0.0
        if model.knows_sentences and charge_unknown:
            # <unk> is shared equally among the training tokens that were read as it.
            tokens = model.vocabulary.counts[model.vocabulary.indices[UNKNOWN]]
            self._charge = math.log(max(tokens, 1))
            if not model.vocabulary.counts.any():
                log.warning(
                    "This .mat file has no counts, so unknown words get all of <unk>'s probability "
                    "and score too well. Score with the model's .h5 file, or convert that again."
                )
        if not model.knows_sentences:
            self.limitation = (
                f"This model learned only {self._network.ngram_size}-grams of known words, so it "
                "cannot score a line's first words or its end, an unknown word, or those just "
                "after one, and it gives no totals."
            )

    def __call__(self, lines: Sequence[Line]) -> list[ScoredLine]:
        self._segmentation.check(" ".join(line for line in lines if isinstance(line, str)).split())
        model, n = self._model, self._network.ngram_size
        indices, cut = model.vocabulary.indices, [words_of(line, self._tokenise) for line in lines]
        if model.knows_sentences:
            cut = list(map(_with_ends, cut))
        ids = np.array([indices.get(word, _ABSENT) for words in cut for word in words], np.int32)
        charges = self._charge * (ids == _ABSENT)
        offsets = np.cumsum([0, *map(len, cut)])
        if model.knows_sentences:
            ids[ids == _ABSENT] = indices[UNKNOWN]
            sentences = np.append(0, np.flatnonzero(ids == indices[END]) + 1)
            ngrams = Corpus(ids, sentences, indices[END]).ngrams(n)
        else:
            ngrams = Corpus(ids, np.unique(offsets), _ABSENT).ngrams(n)
        can_score = (ngrams != _ABSENT).all(axis=1)
        losses, cases = np.full(len(ids), None), Split(self._network, ngrams[can_score])
        places = np.flatnonzero(can_score)[cases.order]
        losses[places] = cases.losses(model.arrays) + charges[places]
        read_as = [None if i == _ABSENT else model.vocab[i] for i in ids.tolist()]
        scored = []
        for words, (start, stop) in zip(cut, itertools.pairwise(offsets), strict=True):
            surprisals = losses[start:stop].tolist()
            total = None if self.limitation else math.fsum(-loss for loss in surprisals)
            scored.append(ScoredLine(total, words, read_as[start:stop], surprisals))
        return scored


def _with_ends(words: list[str]) -> list[str]:
    """One </s> after each sentence, whether it was typed or the line ends there."""
    pairs = itertools.pairwise([END, *words, END])
    return [word for before, word in pairs if word != END or before != END]


def line_text(line: ScoredLine, by_word: bool) -> str:
    """The log probability and then the text, or each word with its surprisal, between tabs."""
    words = [
        word if read in (word, None) else f"{word}={read}"
        for word, read in zip(line.words, line.read_as, strict=True)
    ]
    if by_word:
        fields = [f"{word} {_figure(s)}" for word, s in zip(words, line.surprisals, strict=True)]
    else:
        fields = [" ".join(words)] if words else []
    return "\t".join([_figure(line.log_prob), *map(cell_text, fields)])


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.4f}"
