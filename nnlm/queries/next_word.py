"""What comes next: prediction, and text made by predicting again and again."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nnlm.errors import NnlmError
from nnlm.model.model import Model
from nnlm.model.search import smallest
from nnlm.options import checked
from nnlm.rng import MAX_SEED, fresh_seed, octave_rand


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
    k: int = 3,
    *,
    seed: int | None = None,
    min_words: int = 19,
    max_words: int = 200,
) -> GeneratedText:
    """Append one of the k likeliest words, chosen uniformly, until a full stop ends the text."""
    ids = context_ids(model, words)
    context_size, probabilities = len(ids), []
    k = checked("k", k, "int", at_least=1, at_most=len(model.vocab))
    min_words = checked("min_words", min_words, "int", at_least=0)
    max_words = checked("max_words", max_words, "int", above=context_size, at_most=1_000_000)
    seed = checked(
        "seed", fresh_seed() if seed is None else seed, "int", at_least=0, at_most=MAX_SEED
    )
    rand = octave_rand(seed)
    while len(ids) < max_words and not (len(ids) >= min_words and model.vocab[ids[-1]] == "."):
        p = _probabilities(model, ids[-context_size:])
        ids.append(int(smallest(-p, k)[int(k * rand.random())]))
        probabilities.append(float(p[ids[-1]]))
    return GeneratedText([model.vocab[i] for i in ids], probabilities, seed)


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
