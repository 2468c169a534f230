"""The made-up languages on which plugins are tried."""

import numpy as np

from nnlm.data.corpus import Corpus
from nnlm.data.dataset import Dataset
from nnlm.data.vocabulary import Vocabulary

FEW_WORDS, LARGE_VOCABULARY = 11, 2500
_SENTENCE = 30


def toy_language(order: int = 1) -> Dataset:
    """Each word is nearly always followed by the next. `order` -1 numbers them backwards."""
    rng = np.random.default_rng(0)
    tokens = (np.cumsum(1 + (rng.random(1500) < 0.1)) % FEW_WORDS).astype(np.int32)
    tokens[rng.random(len(tokens)) < 0.05] = 0  # uneven counts
    tokens = np.arange(FEW_WORDS, dtype=np.int32)[::order][tokens]
    words = [f"w{i}" for i in range(FEW_WORDS)][::order]
    return Dataset.of_ngrams("toy", words, np.split(tokens.reshape(-1, _SENTENCE), [44, 47]))


def toy_text() -> Dataset:
    """The toy language as running text, so that an architecture keeps its own context."""
    toy = toy_language()
    return Dataset("toy", toy.vocabulary, toy.train, toy.valid, toy.test)


def zipf_language() -> Dataset:
    """A large vocabulary. The word of rank r occurs about V / r times."""
    return _in_random_order(LARGE_VOCABULARY // np.arange(1, LARGE_VOCABULARY + 1))


def skewed_language(words: int) -> Dataset:
    """The first word is half of the text, and the others get rarer by their rank."""
    others = 1000 // np.arange(1, words)
    return _in_random_order(np.array([others.sum(), *others]))


def _in_random_order(counts: np.ndarray) -> Dataset:
    tokens = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
    np.random.default_rng(0).shuffle(tokens)
    vocabulary = Vocabulary([f"w{i}" for i in range(len(counts))], counts)
    text = one_sentence(tokens)
    return Dataset("made up", vocabulary, text, text.part(0, 0), text.part(0, 0))


def one_sentence(tokens: np.ndarray) -> Corpus:
    return Corpus(tokens.astype(np.int32), np.array([0, len(tokens)]))
