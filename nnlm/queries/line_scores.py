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
from nnlm.display import printable
from nnlm.errors import log
from nnlm.model.model import Model
from nnlm.model.scoring import Split
from nnlm.queries.shading import is_unknown, shaded_lines
from nnlm.queries.typed_text import Line, check_ordered, lines_to_score, tokeniser_of, tokens_of

_BATCH_LINES = 1024
_REMEMBERED_PIECES = 1 << 16
_ABSENT = -1


class ScoredLine(NamedTuple):
    log_prob: float | None  # natural; None from a model that cannot score every word
    words: list[str]  # as they were given or cut, with </s> after each sentence
    read_as: list[str | None]  # as the model reads each; None if it lacks it and <unk>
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
            read_as = [word for token in line.read_as for word in (token or "-").split()]
            ends = 0 if line.log_prob is None else read_as.count(END)
            self.ends += ends
            self.words += len(read_as) - ends - line.read_as.count("")
            self.unknown += read_as.count(UNKNOWN)
            self.unscored += line.surprisals.count(None)
            self.surprisal -= line.log_prob or 0
        return self

    @property
    def perplexity(self) -> float | None:
        return math.exp(self.surprisal / (self.words + self.ends)) if self.surprisal else None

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


def score(
    model: Model,
    sentences: str | Iterable[Line],
    *,
    charge_unknown: bool = True,
    end: bool = True,
    lines: str | None = None,
) -> Scores:
    """Score text: `score(model, "the cat sat")[0].log_prob`.

    `sentences` is a string with a sentence on each line, or strings, or lists of tokens. Each gets
    its natural `log_prob`, its `words`, what they were `read_as`, and their `surprisals` in nats.
    The result also has the `log_prob` and `perplexity` of them all. A model that learned in the
    course's way gives None for each word that it cannot score, and for every total.

    A list gets one surprisal for each of its tokens, even if the model reads that as several words.

    end: Score the </s> after each line too. False suits a fragment of a sentence.
    charge_unknown: An unknown word gets only its share of the probability of <unk>, which stands
        for many words. False gives it all of that, as `evaluate` and the research papers do.
    lines: "join" scores a wrapped book by its paragraphs, as training reads it. "keep" is like the
        default, but does not warn that the text looks wrapped.
    """
    scorer = Scorer(model, "The text", charge_unknown, end)
    if isinstance(sentences, str):
        sentences = list(io.StringIO(sentences, newline=None)) or [""]
    check_ordered(sentences, "sentences must be a string, strings, or lists of tokens")
    given = iter(sentences)
    batches = iter(lambda: list(itertools.islice(given, _BATCH_LINES)), [])
    scores = Scores([], scorer.limitation)
    with cores.working():
        for batch in lines_to_score(batches, lines, "The text"):
            scores += scorer(batch)
    return scores


class Scorer:
    """Scores batches of lines, on the threads at hand."""

    def __init__(self, model: Model, name: str, charge_unknown: bool, end: bool) -> None:
        self._model = model
        self._network = model.next_word_network()
        self._tokenise = functools.lru_cache(_REMEMBERED_PIECES)(tokeniser_of(model))
        self._segmentation = Segmentation(name, model.vocabulary.tokeniser)
        self._end = [END] if end and model.knows_sentences else []
        self.limitation = None
        self._charge = 0.0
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
        model = self._model
        n = self._network.ngram_size
        tokens = list(map(tokens_of, lines))
        pieces = list(map(self._pieces, tokens))
        indices = model.vocabulary.indices
        cut = [list(itertools.chain(*p)) for p in pieces]
        ids = np.array([indices.get(word, _ABSENT) for words in cut for word in words], np.int32)
        charges = self._charge * (ids == _ABSENT)
        offsets = np.cumsum([0, *map(len, cut)])
        if model.knows_sentences:
            ids[ids == _ABSENT] = indices[UNKNOWN]
            sentences = np.union1d(offsets, np.flatnonzero(ids == indices[END]) + 1)
            ngrams = Corpus(ids, sentences, indices[END]).ngrams(n)
        else:
            ngrams = Corpus(ids, np.unique(offsets), _ABSENT).ngrams(n)
        can_score = (ngrams != _ABSENT).all(axis=1)
        losses = np.full(len(ids), None)
        cases = Split(self._network, ngrams[can_score])
        places = np.flatnonzero(can_score)[cases.order]
        losses[places] = cases.losses(model.arrays) + charges[places]
        read_as = [None if i == _ABSENT else model.vocab[i] for i in ids.tolist()]
        scored = []
        for number, (start, stop) in enumerate(itertools.pairwise(offsets)):
            surprisals = losses[start:stop].tolist()
            total = None if self.limitation else math.fsum(-loss for loss in surprisals)
            line = ScoredLine(total, cut[number], read_as[start:stop], surprisals)
            is_typed = isinstance(lines[number], str)
            scored.append(line if is_typed else _by_token(line, tokens[number], pieces[number]))
        return scored

    def _pieces(self, tokens: list[str]) -> list[list[str]]:
        """Each token's words, and last the line's end. An end is scored only after a word."""
        pieces = []
        last = END
        for words in [*map(self._tokenise, tokens), self._end]:
            if END in words and self._model.knows_sentences:
                pairs = itertools.pairwise([last, *words])
                words = [word for before, word in pairs if word != END or before != END]
            pieces.append(words)
            last = words[-1] if words else last
        return pieces


def _by_token(line: ScoredLine, tokens: list[str], pieces: list[list[str]]) -> ScoredLine:
    """With the figures of each token's words summed."""
    names = [*tokens, *pieces[-1]]
    ends = np.cumsum([0, *map(len, pieces[: len(names)])])
    grouped = ScoredLine(line.log_prob, names, [], [])
    for start, stop in itertools.pairwise(ends):
        read_as: list[Any] = line.read_as[start:stop]
        surprisals: list[Any] = line.surprisals[start:stop]
        grouped.read_as.append(None if None in read_as else " ".join(read_as))
        grouped.surprisals.append(None if None in surprisals else math.fsum(surprisals))
    return grouped


def line_text(line: ScoredLine, by_word: bool) -> str:
    """The log probability and then the text, or each word with its surprisal, between tabs."""
    words = [
        f"{word}={read}" if is_unknown(word, read) and read else word
        for word, read in zip(line.words, line.read_as, strict=True)
    ]
    if by_word:
        fields = [f"{word} {_figure(s)}" for word, s in zip(words, line.surprisals, strict=True)]
    else:
        fields = [" ".join(words)] if words else []
    return "\t".join([_figure(line.log_prob), *map(printable, fields)])


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.4f}"
