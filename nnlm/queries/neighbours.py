"""Where words lie: distances, nearest words and analogies."""

from typing import NamedTuple

import numpy as np

from nnlm.errors import NnlmError
from nnlm.model.model import Model
from nnlm.model.search import distances_from, smallest
from nnlm.model.vectors import Vectors
from nnlm.options import checked, one_of

METRIC_NAMES = {"euclidean": "Euclidean distance", "cosine": "cosine similarity"}
RULES = ("distance", "offset")


class Analogy(NamedTuple):
    words: list[str]  # the three that were given, as the vocabulary spells them
    answers: list[tuple[str, float]]  # best first, with its distance from word3 or its cosine
    rule: str


def chosen_metric(model: Model, metric: str | None = None) -> str:
    """By default Euclidean for next-word models, as in the course, and cosine for word2vec."""
    usual = "euclidean" if model.is_next_word else "cosine"
    return one_of("metric", metric or usual, tuple(METRIC_NAMES))


def nearest(
    model: Model | Vectors, word: str, k: int | None = None, *, metric: str | None = None
) -> list[tuple[str, float]]:
    """The k nearest other words (10 by default), with Euclidean distance or cosine similarity."""
    model = Model.of(model)
    others = len(model.vocab) - 1
    k = checked("k", k, "int", min(10, others), at_least=1, at_most=others)
    if chosen_metric(model, metric) == "cosine":
        return model.vectors.most_similar(word, topn=k)
    vectors, row = model.vectors, model.vocabulary.index(word)
    return vectors.ranking(*vectors.search().by_distance(vectors.matrix[row], k + 1), {row}, k)


def distance(model: Model | Vectors, word1: str, word2: str, *, metric: str = "euclidean") -> float:
    """How far apart two words are: "euclidean", or "cosine" (1 - their cosine similarity)."""
    model = Model.of(model)
    if chosen_metric(model, metric) == "cosine":
        return 1 - model.vectors.similarity(word1, word2)
    return float(np.linalg.norm(model.vectors[word1] - model.vectors[word2]))


def analogy(
    model: Model | Vectors,
    word1: str,
    word2: str,
    word3: str,
    k: int = 1,
    *,
    rule: str | None = None,
) -> Analogy:
    """word1 is to word2 as word3 is to what?

    The rule "distance", from Sandipan Dey's 2018 article and the default for ngram, wants a word
    as far from word3 as word2 is from word1.
    "offset" wants the nearest by cosine to word2 - word1 + word3.
    """
    model = Model.of(model)
    rule = one_of("rule", rule or ("distance" if model.is_next_word else "offset"), RULES)
    ids = [model.vocabulary.index(word) for word in (word1, word2, word3)]
    a, b, c = words = [model.vocab[i] for i in ids]
    if len(set(ids)) == len(model.vocab):
        raise NnlmError("The vocabulary has no other word to answer with.")
    k = checked("k", k, "int", at_least=1, at_most=len(model.vocab) - len(set(ids)))
    if rule == "offset":
        return Analogy(words, model.vectors.most_similar([b, c], [a], k), rule)
    vectors = model.vectors
    distances = distances_from(vectors[c], vectors.matrix)
    best = smallest(np.abs(distances - distance(model, a, b)), k + len(ids))
    return Analogy(words, vectors.ranking(best, distances[best], set(ids), k), rule)
