"""An architecture with an output layer on top."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nnlm.data.corpus import Corpus, Examples
from nnlm.errors import NnlmError
from nnlm.model.gradients import Gradients, summed
from nnlm.model.members import Members, members_of
from nnlm.model.ngram import NGram
from nnlm.model.protocols import (
    EMBEDDINGS,
    Architecture,
    Arrays,
    OutputBackward,
    OutputLayer,
    OutputSpec,
)
from nnlm.model.softmax import Softmax
from nnlm.model.tying import Tieable, Tied
from nnlm.rng import OctaveRandn

MAX_WEIGHTS = 2**31  # in one array
# Examples are cut a block at a time, so that memory does not follow the corpus.
_BLOCK_INDICES = 1 << 23
_WINDOW_INDICES = 16  # about what one token gives in word2vec


@dataclass(frozen=True)
class Network:
    """An architecture with an output layer on top. It holds no weights; the model does."""

    architecture: Architecture
    output_layer: OutputLayer

    @cached_property
    def arch_members(self) -> Members:
        return members_of(self.architecture)

    @cached_property
    def top(self) -> OutputLayer:
        """The output layer as it runs, which is on the embeddings if it is tied."""
        layer = self.output_layer
        return (
            Tied(layer, members_of(layer)) if isinstance(layer, Tieable) and layer.tied else layer
        )

    @cached_property
    def layer_members(self) -> Members:
        return members_of(self.top)

    @property
    def is_next_word(self) -> bool:
        """Whether it learns each word from those before it. word2vec looks at both sides."""
        return self.architecture.context_size is not None

    @property
    def ngram_size(self) -> int:
        """The words in a next-word case: the context, and the target."""
        assert self.architecture.context_size is not None
        return self.architecture.context_size + 1

    @property
    def predicts_next_word(self) -> bool:
        return self.is_next_word and self.layer_members.log_probs is not None

    @property
    def loss_name(self) -> str:
        """The name is "CE" only if the training loss is on the same scale as validation CE."""
        return "CE" if self.layer_members.loss_is_cross_entropy and self.is_next_word else "loss"

    @property
    def is_the_courses(self) -> bool:
        """Whether Octave's `fprop` computes this very network."""
        return (
            type(self.architecture) is NGram
            and self.architecture.activation == "logistic"
            and type(self.top) is Softmax
        )

    @property
    def target_scorer(self) -> Callable[[Arrays, np.ndarray, np.ndarray], np.ndarray] | None:
        """The output layer's `target_log_probs`, if it has one."""
        if type(self).log_probs is not Network.log_probs:
            return None
        return self.layer_members.target_log_probs

    def initialise(
        self,
        words: Sequence[str],
        target_counts: np.ndarray,
        seed: int,
        dtype: str,
        init_vectors: np.ndarray | None = None,
        corpus: Corpus | None = None,
    ) -> tuple[Arrays, Arrays]:
        """The architecture's arrays and the output layer's. Normal draws are Octave's, in order."""
        stream = OctaveRandn(seed)
        scale = self.architecture.init_wt

        def randn(rows: int, columns: int) -> np.ndarray:
            if rows * columns > MAX_WEIGHTS:
                raise NnlmError(f"{rows:,} x {columns:,} weights pass the limit, {MAX_WEIGHTS:,}.")
            return stream(rows, columns)

        def draw(rows: int, columns: int) -> np.ndarray:
            return scale * randn(rows, columns) if scale else np.zeros((rows, columns), dtype)

        arch: Any = self.architecture
        asked = {"words": words} if "words" in inspect.signature(arch.initialise).parameters else {}
        lower = arch.initialise(len(words), randn, np.random.default_rng(seed), **asked)
        if np.ndim(lower.get(EMBEDDINGS)) != 2 or len(lower[EMBEDDINGS]) != len(words):
            raise NnlmError(
                f"{type(arch).__name__}.initialise must make the array nnlm.EMBEDDINGS, with one "
                "row for each word."
            )
        spec = OutputSpec(
            np.maximum(target_counts, 1),
            arch.hidden_size,
            draw,
            arch.output_bias,
            words,
            lower[EMBEDDINGS].shape[1],
            np.random.default_rng([seed, 1]),
            init_vectors,
            corpus,
        )
        upper = self.top.initialise(spec)
        if shared := lower.keys() & upper.keys():
            raise NnlmError(f"The architecture and the output layer both name an array {shared}.")
        return _in_dtype(lower, dtype), _in_dtype(upper, dtype)

    def blocks(self, corpus: Corpus) -> list[tuple[int, int]]:
        if not self.is_next_word:
            return corpus.blocks(_BLOCK_INDICES // _WINDOW_INDICES)
        return corpus.blocks(_BLOCK_INDICES // self.ngram_size, self.ngram_size - 1)

    def target_counts(self, corpus: Corpus, word_counts: np.ndarray) -> np.ndarray:
        """The counts that an output layer is built on. In word2vec they are the words' own."""
        return self.times_predicted(corpus, word_counts) if self.is_next_word else word_counts

    def times_predicted(self, corpus: Corpus, word_counts: np.ndarray) -> np.ndarray:
        """(V,): how often each word is a target in one pass."""
        counts = np.zeros_like(word_counts)
        rng = np.random.default_rng(0)
        for block in self.blocks(corpus):
            targets = self.architecture.examples(corpus.part(*block), word_counts, rng).targets
            counts += np.bincount(targets, minlength=len(counts))
        return counts

    def training_forward(
        self, arrays: Arrays, contexts: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, Callable[[np.ndarray], Gradients]]:
        if forward := self.arch_members.training_forward:
            return forward(arrays, contexts, rng)
        return self.architecture.forward(arrays, contexts)

    @property
    def training_loss(self) -> Callable[..., tuple[float, OutputBackward]]:
        """The output layer's `forward`, as it is in training."""
        return self.layer_members.training_forward or self.top.forward

    def loss_and_gradients(
        self, arrays: Arrays, batch: Examples, rng: np.random.Generator
    ) -> tuple[float, Gradients]:
        """Both summed over the batch."""
        hidden, architecture_backward = self.training_forward(arrays, batch.contexts, rng)
        loss, output_backward = self.training_loss(arrays, hidden, batch.targets, rng)
        d_hidden, gradients = output_backward()
        return float(loss), summed(architecture_backward(d_hidden), gradients)

    def log_probs(self, arrays: Arrays, contexts: np.ndarray) -> np.ndarray:
        hidden, _ = self.architecture.forward(arrays, contexts)
        assert self.layer_members.log_probs is not None
        return self.layer_members.log_probs(arrays, hidden)  # (B, V)

    def word_vectors(self, arrays: Arrays) -> np.ndarray:
        """(V, any): what every query, plot and export takes for the words' vectors."""
        if not (own := self.arch_members.word_vectors):
            return arrays[EMBEDDINGS]
        if np.ndim(vectors := own(arrays)) != 2 or len(vectors) != len(arrays[EMBEDDINGS]):
            raise NnlmError(f"word_vectors must give a row for each word; got {np.shape(vectors)}.")
        return vectors


def _in_dtype(arrays: Arrays, dtype: str) -> Arrays:
    return {
        name: np.ascontiguousarray(array, dtype if array.dtype.kind == "f" else None)
        for name, array in arrays.items()
    }
