"""The course's architecture: embed the last few words, then one hidden layer."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from nnlm.data.corpus import MOST_CONTEXT, Corpus, Examples
from nnlm.model import by_word, maths
from nnlm.model.gradients import Gradients, Rows
from nnlm.model.protocols import EMBEDDINGS, ArchitectureBackward, Arrays, Draw
from nnlm.model.units import DropsInTraining, activate, dropout
from nnlm.options import option, share_option


@dataclass(frozen=True)
class NGram(DropsInTraining):
    """The course's network: predicts the next word from the few before it."""

    numhid1: int = option(
        50,
        "the length of a word's vector (its embedding)",
        at_least=1,
        at_most=100_000,
        role="size",
    )
    numhid2: int = option(
        200, "the number of hidden units", at_least=1, at_most=100_000, role="size"
    )
    init_wt: float = option(
        0.01, "the standard deviation of the random starting weights", at_least=0
    )
    embedding_init_wt: float | None = option(
        None, "another init_wt for the embeddings alone", at_least=0
    )
    context: int = option(
        3, "how many words predict the next", at_least=1, at_most=MOST_CONTEXT, role="size"
    )
    activation: str = option(
        "logistic",
        "the function that each hidden unit applies to its input",
        choices=tuple(maths.ACTIVATIONS),
    )
    dropout: float = share_option(
        0.0, "the share of hidden units that each training case switches off", role="training"
    )
    embedding_dropout: float = share_option(
        0.0, "the same for the units of the embedding layer", role="training", kw_only=True
    )

    defaults: ClassVar[Mapping[str, Any]] = {}
    output_bias: ClassVar[bool] = True
    independent_cases: ClassVar[bool] = True
    word_axes: ClassVar[Mapping[str, int | None]] = {"embed_to_hid_weights": None, "hid_bias": None}

    @property
    def context_size(self) -> int:
        return self.context

    @property
    def hidden_size(self) -> int:
        return self.numhid2

    def initialise(self, vocab_size: int, randn: Draw, rng: np.random.Generator) -> Arrays:
        scale = self.init_wt if self.embedding_init_wt is None else self.embedding_init_wt
        return {
            EMBEDDINGS: scale * randn(vocab_size, self.numhid1),
            "embed_to_hid_weights": self.init_wt * randn(self.context * self.numhid1, self.numhid2),
            "hid_bias": np.zeros(self.numhid2),
        }

    def examples(self, corpus: Corpus, counts: np.ndarray, rng: np.random.Generator) -> Examples:
        ngrams = corpus.ngrams(self.context_size + 1)
        return Examples(ngrams[:, :-1], ngrams[:, -1])

    def forward(
        self, arrays: Arrays, contexts: np.ndarray
    ) -> tuple[np.ndarray, ArchitectureBackward]:
        weights = arrays["embed_to_hid_weights"]
        first_layer = self._first_layer
        if by_word.is_worth_it(contexts, weights) and not self.embedding_dropout:
            first_layer = by_word.first_layer  # the same numbers, from fewer multiplications
        inputs, through_weights = first_layer(
            arrays[EMBEDDINGS], contexts, weights, arrays["hid_bias"]
        )
        hidden, through_units = activate(self.activation, inputs)  # (B, H)

        def backward(d_hidden: np.ndarray) -> Gradients:
            d_embeddings, d_weights, d_bias = through_weights(through_units(d_hidden))
            return {EMBEDDINGS: d_embeddings, "embed_to_hid_weights": d_weights, "hid_bias": d_bias}

        return hidden, backward

    def _first_layer(
        self, embeddings: np.ndarray, contexts: np.ndarray, weights: np.ndarray, bias: np.ndarray
    ) -> tuple[np.ndarray, by_word.Backward]:
        embedded = maths.embed(embeddings, contexts)  # (B, n d)
        drop = self.dropout_for(embedded.shape, self.embedding_dropout)
        embedded = drop(embedded)

        def backward(d_inputs: np.ndarray) -> tuple[Rows, np.ndarray, np.ndarray]:
            d_embedded, d_weights, d_bias = maths.affine_backward(embedded, weights, d_inputs)
            return maths.embed_backward(contexts, drop(d_embedded)), d_weights, d_bias

        return maths.affine(embedded, weights, bias), backward  # (B, H)

    def training_forward(
        self, arrays: Arrays, contexts: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, ArchitectureBackward]:
        """`forward` with dropout."""
        hidden, backward = self.in_training(rng).forward(arrays, contexts)
        drop = dropout(hidden.shape, self.dropout, rng)
        return drop(hidden), lambda d_hidden: backward(drop(d_hidden))
