"""What comes next: prediction, and text made by predicting again and again."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nnlm.data.vocabulary import END, UNKNOWN
from nnlm.errors import NnlmError, log
from nnlm.model.model import Model
from nnlm.model.search import smallest
from nnlm.options import checked, one_of
from nnlm.queries.typed_text import tokeniser_of, words_of
from nnlm.rng import checked_seed, fresh_seed, octave_rand

RULES = ("article", "sample")
_SENTENCE_ENDS = {".", "?", "!"}


class GeneratedText(NamedTuple):
    words: list[str]  # starting with the given ones
    probabilities: list[float]  # of each word that was added
    seed: int


def predict(
    model: Model, words: str | Sequence[str] = "", k: int | None = None
) -> list[tuple[str, float]]:
    """The k likeliest next words (10 by default) and their probabilities; ties in index order.

    A model of sentences takes any number of words, and reads an unknown one as <unk>. A model of
    the course's n-grams takes exactly as many as it predicts from.
    """
    return likeliest_after(model, context_ids(model, words), k)


def likeliest_after(model: Model, ids: Sequence[int], k: int | None) -> list[tuple[str, float]]:
    size = len(model.vocab)
    k = checked("k", k, "int", min(10, size), at_least=1, at_most=size)
    p = _probabilities(model, ids)
    return [(model.vocab[i], float(p[i])) for i in smallest(-p, k)]


def generate(
    model: Model,
    words: str | Sequence[str] = "",
    k: int | None = None,
    *,
    rule: str | None = None,
    temperature: float | None = None,
    seed: int | None = None,
    min_words: int | None = None,
    max_words: int = 200,
) -> GeneratedText:
    """Continue some words at random. The result has the `words` and their `probabilities`.

    A model of sentences starts from any number of words, or none, and adds at least one. Under
    either rule it stops when it draws </s>, which is not shown.

    rule: "sample" draws each word by its probability, and stops at the end of the sentence.
        "article" follows Sandipan Dey's 2018 article on the assignment: it takes one of the k
        likeliest words with equal chances, and stops at a full stop.
        Default: "sample" for a model of sentences, and otherwise "article".
    k: Only the k likeliest words can be chosen. Default: 3 for "article", and all for "sample".
    temperature: For "sample". Below 1 favours likely words more, and above 1 less. Default: 1.
    seed: Makes the text repeatable, as Octave's `rand('state', seed)` does.
    min_words, max_words: Limits on the length. "article" makes at least 19 words by default.
    """
    ids, size = context_ids(model, words), len(model.vocab)
    given, probabilities = len(ids), []
    if rule is None:
        rule = "sample" if model.knows_sentences else "article"
    is_sample = one_of("rule", rule, RULES) == "sample"
    if temperature is not None and not is_sample:
        raise NnlmError("temperature belongs to the rule `sample`, so choose that rule too.")
    usual_k, usual_length, ends = (size, 0, _SENTENCE_ENDS) if is_sample else (3, 19, {"."})
    temperature = checked("temperature", temperature, "float", 1, above=0)
    k = checked("k", k, "int", usual_k, at_least=1, at_most=size)
    min_words = checked("min_words", min_words, "int", usual_length, at_least=0)
    max_words = checked("max_words", max_words, "int", above=given, at_most=1_000_000)
    seed = checked_seed(fresh_seed() if seed is None else seed)
    rand, shortest = octave_rand(seed), max(min_words, given + (is_sample or model.knows_sentences))
    end = None
    if model.knows_sentences:  # it has a word for the end, so a full stop is like any other
        end, ends = model.vocabulary.indices[END], set()
    while len(ids) < max_words and not (len(ids) >= shortest and model.vocab[ids[-1]] in ends):
        p = _probabilities(model, ids)
        if end is not None and len(ids) < shortest:
            likeliest = smallest(-p, min(k + 1, size))
            likeliest = likeliest[likeliest != end][:k]
        else:
            likeliest = smallest(-p, k)
        u = rand.random()
        rank = _drawn(p[likeliest], temperature, u) if is_sample else int(len(likeliest) * u)
        if likeliest[rank] == end:
            break
        ids.append(int(likeliest[rank]))
        probabilities.append(float(p[ids[-1]]))
    return GeneratedText([model.vocab[i] for i in ids], probabilities, seed)


def _drawn(p: np.ndarray, temperature: float, u: float) -> int:
    """The index that a uniform u picks, with chances in proportion to p^(1 / temperature)."""
    ends = np.cumsum((p.astype(float) / p.max()) ** (1 / temperature))
    return int(np.searchsorted(ends[:-1], u * ends[-1], "right"))


def context_ids(model: Model, words: str | Sequence[str]) -> list[int]:
    size = model.next_word_network().architecture.context_size
    if model.knows_sentences:
        return _known_or_unknown(model, words_of(words, tokeniser_of(model)))
    words = words.split() if isinstance(words, str) else words
    if isinstance(words, set | frozenset):
        raise NnlmError("Braces make a set, which has no order. Put the words in square brackets.")
    if len(words) != size:
        raise NnlmError(f"This model predicts from {size} words; got {len(words)}.")
    return [model.vocabulary.index(word) for word in words]


def as_in_the_course(model: Model) -> Model:
    """The same weights, asked as Octave would: a full context, and only of known words."""
    return replace(model, data={}) if model.knows_sentences else model


def _known_or_unknown(model: Model, words: list[str]) -> list[int]:
    found = {word: model.vocabulary.find(word) for word in words}
    if unknown := [word for word, index in found.items() if index is None]:
        log.warning(f"Not in the vocabulary, and so read as {UNKNOWN}: {' '.join(unknown)}")
    absent = model.vocabulary.indices[UNKNOWN]
    return [absent if (index := found[word]) is None else index for word in words]


def _probabilities(model: Model, ids: Sequence[int]) -> np.ndarray:
    network = model.next_word_network()
    size = network.ngram_size - 1
    context = np.array(ids[-size:], int)
    if model.knows_sentences:  # </s> fills all that lies before this sentence
        end = model.vocabulary.indices[END]
        context = np.append(np.full(size + 1 - len(context), end), context)
        context[: np.flatnonzero(context == end)[-1]] = end
    return np.exp(network.log_probs(model.arrays, context[None, -size:])[0])
