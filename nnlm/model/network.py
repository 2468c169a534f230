"""An architecture with an output layer on top."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from nnlm.data.corpus import Corpus, Examples
from nnlm.errors import NnlmError
from nnlm.model.gradients import Gradients, summed
from nnlm.model.ngram import NGram
from nnlm.model.protocols import Architecture, Arrays, OutputLayer, OutputSpec
from nnlm.model.softmax import Softmax
from nnlm.rng import OctaveRandn

MAX_WEIGHTS = 2**31  # in one array
# Examples are cut a block at a time, so that memory does not follow the corpus.
_BLOCK_INDICES = 1 << 23
_WINDOW_INDICES = 16  # about what one token gives in word2vec


@dataclass(frozen=True)
class Network:
    architecture: Architecture
    output_layer: OutputLayer

    @property
    def predicts_next_word(self) -> bool:
        return self.architecture.context_size is not None and hasattr(
            self.output_layer, "log_probs"
        )

    @property
    def loss_name(self) -> str:
        """ "CE" only if the training loss is on the same scale as validation CE."""
        is_ce = getattr(self.output_layer, "loss_is_cross_entropy", False)
        return "CE" if is_ce and self.architecture.context_size is not None else "loss"

    @property
    def is_the_courses(self) -> bool:
        """Whether Octave's `fprop` computes this very network."""
        return (
            type(self.architecture) is NGram
            and self.architecture.activation == "logistic"
            and type(self.output_layer) is Softmax
        )

    def initialise(self, target_counts: np.ndarray, seed: int, dtype: str) -> Arrays:
        """Starting weights. Normal draws come from Octave's stream, the architecture's first."""
        stream, scale = OctaveRandn(seed), self.architecture.init_wt

        def randn(rows: int, columns: int) -> np.ndarray:
            if rows * columns > MAX_WEIGHTS:
                raise NnlmError(
                    f"{rows:,} x {columns:,} weights pass the limit of {MAX_WEIGHTS:,}."
                )
            return stream(rows, columns)

        def draw(rows: int, columns: int) -> np.ndarray:
            return scale * randn(rows, columns) if scale else np.zeros((rows, columns), dtype)

        lower = self.architecture.initialise(len(target_counts), randn, np.random.default_rng(seed))
        counts = np.maximum(target_counts, 1)
        upper = self.output_layer.initialise(
            OutputSpec(counts, self.architecture.hidden_size, draw, self.architecture.output_bias)
        )
        if shared := lower.keys() & upper.keys():
            raise NnlmError(f"The architecture and the output layer both name an array {shared}.")
        return {
            name: np.ascontiguousarray(array, dtype if array.dtype.kind == "f" else None)
            for name, array in (lower | upper).items()
        }

    def blocks(self, corpus: Corpus) -> list[tuple[int, int]]:
        context = self.architecture.context_size or 0
        return corpus.blocks(
            _BLOCK_INDICES // (context + 1 if context else _WINDOW_INDICES), context
        )

    def target_counts(self, corpus: Corpus, word_counts: np.ndarray) -> np.ndarray:
        """How often each word is predicted. In word2vec that is how often it occurs."""
        if self.architecture.context_size is None:
            return word_counts
        counts, rng = np.zeros_like(word_counts), np.random.default_rng(0)
        for block in self.blocks(corpus):
            targets = self.architecture.examples(corpus.part(*block), word_counts, rng).targets
            counts += np.bincount(targets, minlength=len(counts))
        return counts

    def loss_and_gradients(
        self, arrays: Arrays, batch: Examples, rng: np.random.Generator
    ) -> tuple[float, Gradients]:
        """Both summed over the batch."""
        hidden, architecture_backward = self.architecture.forward(arrays, batch.contexts)
        loss, output_backward = self.output_layer.forward(arrays, hidden, batch.targets, rng)
        d_hidden, gradients = output_backward()
        return float(loss), summed(architecture_backward(d_hidden), gradients, arrays)

    def log_probs(self, arrays: Arrays, contexts: np.ndarray) -> np.ndarray:
        hidden, _ = self.architecture.forward(arrays, contexts)
        return cast(Any, self.output_layer).log_probs(arrays, hidden)  # (B, V)
