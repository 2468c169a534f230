"""Where words lie: distances, nearest words and analogies."""

from typing import NamedTuple

import numpy as np

from nnlm.data.vocabulary import END, UNKNOWN
from nnlm.display import Ranking, Table
from nnlm.errors import NnlmError
from nnlm.model.model import Model
from nnlm.model.search import distances_from, smallest
from nnlm.model.vectors import Vectors
from nnlm.options import checked, one_of

METRIC_NAMES = {"euclidean": "Euclidean distance", "cosine": "cosine similarity"}
RULES = ("distance", "offset")


class _ByDistance(Ranking):
    """Answers whose distances are close to a wanted one. They are ranked by how close."""

    wanted: float
    pair: str  # whose distance that is

    def _table(self) -> Table:
        rows = [[word, f"{x:#.4g}", f"{abs(x - self.wanted):#.3g}"] for word, x in self]
        note = f"The distance {self.pair} is {self.wanted:#.4g}. The smallest miss ranks first."
        return Table([*self.header, "miss"], rows, 1, self.title, [note])


class Analogy(NamedTuple):
    words: list[str]  # the three that were given, as the vocabulary spells them
    answers: Ranking  # best first, with its distance from word3 or its cosine
    rule: str

    def _repr_html_(self) -> str:
        return self.answers._repr_html_()


def chosen_metric(model: Model, metric: str | None = None) -> str:
    """By default Euclidean, as in the course. But the cosine suits word2vec and tied models, in
    which a vector's length follows the word's frequency."""
    is_untied = model.network and model.network.top is model.network.output_layer
    usual = "euclidean" if model.is_next_word and is_untied else "cosine"
    return one_of("metric", metric or usual, tuple(METRIC_NAMES))


def nearest(
    model: Model | Vectors,
    word: str,
    k: int | None = None,
    *,
    metric: str | None = None,
    markers: bool = False,
) -> Ranking:
    """The k nearest other words (10 by default), with Euclidean distance or cosine similarity.

    </s> and <unk> are left out, unless you ask for `markers`.
    """
    model = Model.of(model)
    vectors = model.vectors
    row = model.vocabulary.index(word)
    left_out = {row} | _markers(model, markers)
    others = len(model.vocab) - len(left_out)
    k = checked("k", k, "int", min(10, others), at_least=1, at_most=others)
    if (metric := chosen_metric(model, metric)) == "cosine":
        found = vectors.search().by_cosine(vectors.get_vector(row, norm=True), k + len(left_out))
    else:
        found = vectors.search().by_distance(vectors.matrix[row], k + len(left_out))
    ranking = vectors.ranking(*found, left_out, k)
    return ranking.labelled(f"Nearest to {model.vocab[row]}", "word", METRIC_NAMES[metric])


def _markers(model: Model, are_wanted: bool) -> set[int]:
    indices = model.vocabulary.indices
    return {indices[marker] for marker in (END, UNKNOWN) if marker in indices and not are_wanted}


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
    markers: bool = False,
) -> Analogy:
    """word1 is to word2 as word3 is to what?

    The rule "distance", from Sandipan Dey's 2018 article and the default for the course's network,
    wants a word as far from word3 as word2 is from word1. "offset" wants the nearest by cosine to
    word2 - word1 + word3. </s> and <unk> are left out, unless you ask for `markers`.
    """
    model = Model.of(model)
    usual = "offset" if chosen_metric(model) == "cosine" else "distance"
    rule = one_of("rule", rule or usual, RULES)
    ids = [model.vocabulary.index(word) for word in (word1, word2, word3)]
    a, b, c = words = [model.vocab[i] for i in ids]
    vectors = model.vectors
    left_out = set(ids) | _markers(model, markers)
    if len(left_out) == len(model.vocab):
        raise NnlmError("The vocabulary has no other word to answer with.")
    k = checked("k", k, "int", at_least=1, at_most=len(model.vocab) - len(left_out))
    if rule == "offset":
        found = vectors.most_similar([b, c], [a], k + len(left_out))
        kept = [(w, cosine) for w, cosine in found if vectors.key_to_index[w] not in left_out]
        answers = Ranking(kept[:k])
        measure = f"cosine with {b} - {a} + {c}"
    else:
        distances = distances_from(vectors[c], vectors.matrix)
        wanted = distance(model, a, b)
        best = smallest(np.abs(distances - wanted), k + len(left_out))
        answers = _ByDistance(vectors.ranking(best, distances[best], left_out, k))
        answers.wanted = wanted
        answers.pair = f"from {a} to {b}"
        measure = f"distance from {c}"
    return Analogy(words, answers.labelled(f"{a} is to {b} as {c} is to …", "word", measure), rule)
