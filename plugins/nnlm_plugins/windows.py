"""What CBOW and skip-gram share: word vectors, subsampling, and windows around each word."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from nnlm import EMBEDDINGS, Arrays, Corpus, Dataset, Draw, option

NO_WORD = -1
_ENOUGH_TOKENS = 3_000_000  # over all epochs
_FEWEST_KEPT = 50  # words; a text thinned to fewer would have hardly any pairs, so it stays whole


@dataclass(frozen=True)
class Windowed:
    numhid1: int = option(
        100, "the length of a word's vector (its embedding)", at_least=1, at_most=4096, role="size"
    )
    window: int = option(
        5, "the most words that a window has on each side of its centre", at_least=1, at_most=1000
    )
    random_radius: bool = option(True, "give each window a random reach, from 1 to `window` words")
    sample: float = option(
        0.001,
        "thin out the words that make up more than this share of the text; 0 keeps all",
        at_least=0,
        below=1,
    )
    init_wt: float = option(
        0.0, "the standard deviation of the output layer's starting weights", at_least=0
    )

    output_bias: ClassVar[bool] = False
    context_size: ClassVar[None] = None
    defaults: ClassVar[Mapping[str, Any]] = {
        "output_layer": "ns",
        "trainer": "sgd",
        "epochs": 5,
        "dtype": "float32",
        "shuffle": True,
        # For the pairs that sgd does not serve. Gradients are means over a batch of 100.
        "momentum.learning_rate": 0.25,
        "adam.learning_rate": 0.005,
    }

    @property
    def hidden_size(self) -> int:
        return self.numhid1

    def defaults_for(self, dataset: Dataset) -> dict[str, Any]:
        """After five passes over a short text, all its vectors still point the same way."""
        epochs = round(_ENOUGH_TOKENS / (len(dataset.train) + dataset.earlier_tokens))
        return {"epochs": min(epochs, 50)} if epochs > 5 and not dataset.ngram_size else {}

    def initialise(self, vocab_size: int, randn: Draw, rng: np.random.Generator) -> Arrays:
        vectors = rng.random((vocab_size, self.numhid1), np.float32)
        vectors -= 0.5
        vectors *= 2 / self.numhid1  # uniform in +-1/d
        return {EMBEDDINGS: vectors}

    def keep_probabilities(self, counts: np.ndarray) -> np.ndarray:
        """(V,): sqrt(t / f) + t / f for a word of frequency f, at most 1."""
        if self.sample == 0:
            return np.ones(len(counts))
        ratio = self.sample * counts.sum() / np.maximum(counts, 1)
        keep = np.minimum(np.sqrt(ratio) + ratio, 1)
        return keep if keep @ counts >= _FEWEST_KEPT else np.ones(len(counts))

    def windows(
        self, corpus: Corpus, counts: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """The (N,) words that survive subsampling, and the (N, 2 window) words around each."""
        kept = rng.random(len(corpus)) < self.keep_probabilities(counts)[corpus.tokens]
        words = corpus.tokens[kept]
        sentence = np.repeat(np.arange(len(corpus.offsets) - 1), np.diff(corpus.offsets))[kept]
        radius = rng.integers(1 if self.random_radius else self.window, self.window + 1, len(words))
        around = np.full((len(words), 2 * self.window), NO_WORD, np.int32)
        for gap in range(1, self.window + 1):
            left = np.flatnonzero(sentence[:-gap] == sentence[gap:])  # of two words `gap` apart
            right = left + gap
            before, after = self.window - gap, self.window + gap - 1  # columns
            around[right, before] = np.where(radius[right] >= gap, words[left], NO_WORD)
            around[left, after] = np.where(radius[left] >= gap, words[right], NO_WORD)
        return words, around
