"""What comes next: prediction, and text made by predicting again and again."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from nnlm.data.vocabulary import END, UNKNOWN
from nnlm.display import Ranking
from nnlm.errors import NnlmError, log
from nnlm.model.model import Model
from nnlm.model.search import smallest
from nnlm.options import checked, one_of
from nnlm.queries.typed_text import tokeniser_of, tokens_of
from nnlm.rng import MAX_SEED, checked_seed, fresh_seed, octave_rand

RULES = ("article", "sample")
_SENTENCE_ENDS = {".", "?", "!"}


class GeneratedText(NamedTuple):
    words: list[str]  # starting with the given ones
    probabilities: list[float]  # of each word that was added
    seed: int


class Prediction(Ranking):
    """The likeliest next words, with their probabilities."""

    context: Sequence[str] = ()  # the words before, as the model read them


def predict(model: Model, words: str | Sequence[str] = "", k: int | None = None) -> Prediction:
    """The k likeliest next words (10 by default) and their probabilities; ties in index order.

    A model of sentences takes any number of words, and reads an unknown one as <unk>. A model of
    the course's n-grams takes exactly as many as it predicts from.
    """
    ids = context_ids(model, words)
    size = len(model.vocab)
    k = checked("k", k, "int", min(10, size), at_least=1, at_most=size)
    p = _probabilities(model, ids)
    ranking = Prediction((model.vocab[i], float(p[i])) for i in smallest(-p, k))
    ranking.context = [model.vocab[i] for i in ids]
    return ranking.labelled(" ".join([*ranking.context, "…"]), "word", "probability")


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
    count: int | None = None,
) -> Any:
    """Continue some words at random. The result has the `words` and their `probabilities`.

    A model of sentences starts from any number of words, or none, and adds at least one. Under
    either rule it stops when it draws </s>, which is not shown. It never draws <unk>.

    rule: "sample" draws each word by its probability, and stops at the end of the sentence.
        "article" follows Sandipan Dey's 2018 article on the assignment: it takes one of the k
        likeliest words with equal chances, and stops at a full stop.
        Default: "sample" for a model of sentences, and otherwise "article".
    k: Only the k likeliest words can be chosen. Default: 3 for "article", and all for "sample".
    temperature: For "sample". Below 1 favours likely words more, and above 1 less. Default: 1.
    seed: Makes the text repeatable, as Octave's `rand('state', seed)` does.
    min_words, max_words: Limits on the length. "article" makes at least 19 words by default.
    count: Return a list of this many texts. Their seeds count up from `seed`.
    """
    ids = context_ids(model, words)
    size = len(model.vocab)
    if rule is None:
        rule = "sample" if model.knows_sentences else "article"
    is_sample = one_of("rule", rule, RULES) == "sample"
    if temperature is not None and not is_sample:
        raise NnlmError("temperature belongs to the rule `sample`, so choose that rule too.")
    usual_k, usual_length, ends = (size, 0, _SENTENCE_ENDS) if is_sample else (3, 19, {"."})
    heat = checked("temperature", temperature, "float", 1, above=0)
    most = checked("k", k, "int", usual_k, at_least=1, at_most=size)
    min_words = checked("min_words", min_words, "int", usual_length, at_least=0)
    max_words = checked("max_words", max_words, "int", above=len(ids), at_most=1_000_000)
    first_seed = checked_seed(fresh_seed() if seed is None else seed)
    shortest = max(min_words, len(ids) + (is_sample or model.knows_sentences))
    end = model.vocabulary.indices[END] if model.knows_sentences else -1
    unknown = model.vocabulary.indices.get(UNKNOWN, -1) if model.data else -1
    ends = ends if end < 0 else set()  # with a word for the end, a full stop is like any other

    def text(seed: int) -> GeneratedText:
        made = list(ids)
        probabilities = []
        rand = octave_rand(seed)
        while len(made) < max_words:
            if (may_end := len(made) >= shortest) and model.vocab[made[-1]] in ends:
                break
            p = _probabilities(model, made)
            choices = smallest(-p, most + 2)
            choices = choices[(choices != unknown) & (may_end | (choices != end))][:most]
            u = rand.random()
            rank = _drawn(p[choices], heat, u) if is_sample else int(len(choices) * u)
            if choices[rank] == end:
                break
            made.append(int(choices[rank]))
            probabilities.append(float(p[made[-1]]))
        return GeneratedText([model.vocab[i] for i in made], probabilities, seed)

    numbers = range(checked("count", count, "int", 1, at_least=1, at_most=100_000))
    texts = [text((first_seed + number) % (MAX_SEED + 1)) for number in numbers]
    return texts[0] if count is None else texts


def _drawn(p: np.ndarray, temperature: float, u: float) -> int:
    """The index that a uniform u picks, with chances in proportion to p^(1 / temperature)."""
    ends = np.cumsum((p.astype(float) / p.max()) ** (1 / temperature))
    return int(np.searchsorted(ends[:-1], u * ends[-1], "right"))


def context_ids(model: Model, words: str | Sequence[str]) -> list[int]:
    size = model.next_word_network().architecture.context_size
    if model.knows_sentences:
        tokenise = tokeniser_of(model)
        return _known_or_unknown(model, [w for token in tokens_of(words) for w in tokenise(token)])
    if len(words := tokens_of(words)) != size:
        raise NnlmError(f"This model predicts from {size} words; got {len(words)}.")
    return [model.vocabulary.index(word) for word in words]


def as_in_the_course(model: Model) -> Model:
    """The same weights, asked as Octave would: a full context, and only of known words."""
    return replace(model, data={})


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
