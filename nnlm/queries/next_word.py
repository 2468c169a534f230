"""What comes next: prediction, and text made by predicting again and again."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nnlm.errors import NnlmError
from nnlm.model.model import Model
from nnlm.model.search import smallest
from nnlm.options import checked, one_of
from nnlm.rng import MAX_SEED, fresh_seed, octave_rand

RULES = ("article", "sample")
_SENTENCE_ENDS = {".", "?", "!"}


class GeneratedText(NamedTuple):
    words: list[str]  # starting with the given ones
    probabilities: list[float]  # of each word that was added
    seed: int


def predict(
    model: Model, words: str | Sequence[str], k: int | None = None
) -> list[tuple[str, float]]:
    """The k likeliest next words (10 by default) and their probabilities; ties in index order."""
    size = len(model.vocab)
    k = checked("k", min(10, size) if k is None else k, "int", at_least=1, at_most=size)
    p = _probabilities(model, context_ids(model, words))
    return [(model.vocab[i], float(p[i])) for i in smallest(-p, k)]


def generate(
    model: Model,
    words: str | Sequence[str],
    k: int | None = None,
    *,
    rule: str = "article",
    temperature: float | None = None,
    seed: int | None = None,
    min_words: int | None = None,
    max_words: int = 200,
) -> GeneratedText:
    """Continue some words at random. The result has the `words` and their `probabilities`.

    rule: "sample" draws each word by its probability, and stops at the end of the sentence.
        "article" follows Sandipan Dey's 2018 article on the assignment: it takes one of the k
        likeliest words with equal chances, and stops at a full stop.
    k: Only the k likeliest words can be chosen. Default: 3 for "article", and all for "sample".
    temperature: For "sample". Below 1 favours likely words more, and above 1 less. Default: 1.
    seed: Makes the text repeatable, as Octave's `rand('state', seed)` does.
    min_words, max_words: Limits on the length. "article" makes at least 19 words by default.
    """
    ids, size = context_ids(model, words), len(model.vocab)
    context_size, probabilities = len(ids), []
    is_sample = one_of("rule", rule, RULES) == "sample"
    if temperature is not None and not is_sample:
        raise NnlmError("temperature belongs to the rule `sample`, so choose that rule too.")
    temperature = checked(
        "temperature", 1 if temperature is None else temperature, "float", above=0
    )
    usual_k, usual_length, ends = (size, 0, _SENTENCE_ENDS) if is_sample else (3, 19, {"."})
    k = checked("k", usual_k if k is None else k, "int", at_least=1, at_most=size)
    min_words = checked(
        "min_words", usual_length if min_words is None else min_words, "int", at_least=0
    )
    max_words = checked("max_words", max_words, "int", above=context_size, at_most=1_000_000)
    seed = checked(
        "seed", fresh_seed() if seed is None else seed, "int", at_least=0, at_most=MAX_SEED
    )
    rand, shortest = octave_rand(seed), max(min_words, context_size + is_sample)
    while len(ids) < max_words and not (len(ids) >= shortest and model.vocab[ids[-1]] in ends):
        p = _probabilities(model, ids[-context_size:])
        likeliest, u = smallest(-p, k), rand.random()
        rank = _drawn(p[likeliest], temperature, u) if is_sample else int(k * u)
        ids.append(int(likeliest[rank]))
        probabilities.append(float(p[ids[-1]]))
    return GeneratedText([model.vocab[i] for i in ids], probabilities, seed)


def _drawn(p: np.ndarray, temperature: float, u: float) -> int:
    """The index that a uniform u picks, with chances in proportion to p^(1 / temperature)."""
    ends = np.cumsum((p.astype(float) / p.max()) ** (1 / temperature))
    return int(np.searchsorted(ends[:-1], u * ends[-1], "right"))


def context_ids(model: Model, words: str | Sequence[str]) -> list[int]:
    size = model.next_word_network().architecture.context_size
    words = words.split() if isinstance(words, str) else words
    if isinstance(words, set | frozenset):
        raise NnlmError("Braces make a set, which has no order. Put the words in square brackets.")
    if len(words) != size:
        raise NnlmError(f"This model predicts from {size} words; got {len(words)}.")
    return [model.vocabulary.index(word) for word in words]


def _probabilities(model: Model, ids: Sequence[int]) -> np.ndarray:
    return np.exp(model.next_word_network().log_probs(model.arrays, np.array([ids]))[0])
