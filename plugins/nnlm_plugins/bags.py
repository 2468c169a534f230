"""The course's network with a fading memory of the whole line, and direct connections.

After Bengio et al. (2003), with the fading sums of Zhang et al. (2015). B cases, n context words,
F bags, embeddings of d numbers, and H hidden units.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

import nnlm
from nnlm import EMBEDDINGS, Arrays, Gradients, Rows, matmul, option
from nnlm_plugins.labelled_rows import pair_products

Pass = tuple[np.ndarray, nnlm.ArchitectureBackward]


@dataclass(frozen=True)
class Bags(nnlm.NGram):
    """Predicts the next word from the last few, and from fading sums (bags) of the earlier ones."""

    reach: int = option(30, "the most words in a bag", at_least=1, at_most=100)
    fades: tuple[float, ...] = option(
        (0.7, 0.95), "for each bag, a word's weight over the next one's", above=0, role="size"
    )

    independent_cases: ClassVar[bool] = True

    @property
    def context_size(self) -> int:
        return max(self.context, self.reach)

    @property
    def hidden_size(self) -> int:
        return self.numhid2 + (self.context + len(self.fades)) * self.numhid1

    def defaults_for(self, dataset: nnlm.Dataset) -> dict[str, Any]:
        """Where the cases are n-grams, a bag cannot reach further back than they do."""
        if dataset.train.boundary is not None:
            return {}
        return {"bags.reach": dataset.ngram_size - 1 if dataset.ngram_size else self.context}

    def initialise(
        self, vocab_size: int, randn: Any, rng: Any, words: Sequence[str] = ()
    ) -> Arrays:
        wider = replace(self, context=self.context + len(self.fades))  # a bag is like a word more
        padding = np.array([words.index("</s>") if "</s>" in words else -1])
        return nnlm.NGram.initialise(wider, vocab_size, randn, rng) | {"padding": padding}

    def training_forward(self, arrays: Arrays, contexts: np.ndarray, rng: Any) -> Pass:
        """All its dropout is inside `forward`, as the direct connections skip the hidden units."""
        return self.in_training(rng).forward(arrays, contexts)

    def forward(self, arrays: Arrays, contexts: np.ndarray) -> Pass:
        B = len(contexts)
        weights = arrays["embed_to_hid_weights"]
        pairs = pair_products()
        slots, words, shares = self._terms(contexts, arrays["padding"].item(), weights.dtype)
        distinct, places = pairs.distinct(words)  # (U,), and (N,) into it
        drop_x = self.dropout_for((B, len(weights)), self.embedding_dropout)
        drop_h = self.dropout_for((B, self.numhid2), self.dropout)

        rows = B * (self.context + len(self.fades))
        x = pairs.sums(rows, slots, shares, arrays[EMBEDDINGS][distinct], places)  # (B (n + F), d)
        x = drop_x(x.reshape(B, -1))  # (B, (n + F) d)
        h, through_units = nnlm.activate(self.activation, matmul(x, weights) + arrays["hid_bias"])

        def backward(d_both: np.ndarray) -> Gradients:
            d_inputs = through_units(drop_h(d_both[:, : self.numhid2]))  # (B, H)
            d_x = drop_x(matmul(d_inputs, weights.T) + d_both[:, self.numhid2 :])
            d_vectors = pairs.sums(len(distinct), places, shares, d_x.reshape(rows, -1), slots)
            return {
                EMBEDDINGS: Rows(distinct, d_vectors),  # (U, d)
                "embed_to_hid_weights": matmul(x.T, d_inputs),
                "hid_bias": d_inputs.sum(axis=0),
            }

        return np.hstack([drop_h(h), x]), backward  # (B, H + (n + F) d)

    def _terms(self, contexts: np.ndarray, padding: int, dtype: Any) -> tuple[np.ndarray, ...]:
        """(N,) each: x's slot of d numbers gets this word's embedding, times this share."""
        (B, width), n = contexts.shape, self.context
        back = np.arange(width)[::-1]  # 0 for the last word
        shares = np.zeros((B, n + len(self.fades), width), dtype)
        shares[:, np.arange(n), np.arange(width - n, width)] = 1
        fading = np.power.outer(self.fades, back) * (back < self.reach)  # (F, width)
        bags = fading * (contexts != padding)[:, None]  # (B, F, width)
        shares[:, n:] = bags / np.sqrt(np.maximum(bags.sum(axis=2, keepdims=True), 1))
        cells = np.flatnonzero(shares)
        slots, columns = np.divmod(cells, width)
        return slots, contexts[slots // shares.shape[1], columns], shares.ravel()[cells]
