"""What an architecture and an output layer must do. Trainers are in `nnlm.training.protocol`.

A plugin is a frozen dataclass of options and has no state: the model owns every array, by name.
An array that gets no gradient, such as a Huffman tree, is simply saved with the rest.
`members.py` lists the optional members, and docs/plugins.md explains every one.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Protocol

import numpy as np

from nnlm.data.corpus import Corpus, Examples
from nnlm.model.gradients import Gradients

EMBEDDINGS = "word_embedding_weights"  # the (V, d) array that every architecture makes

Arrays = dict[str, np.ndarray]
Draw = Callable[[int, int], np.ndarray]  # rows, columns -> a matrix
ArchitectureBackward = Callable[[np.ndarray], Gradients]  # takes d_hidden
OutputBackward = Callable[[], tuple[np.ndarray, Gradients]]  # gives d_hidden too


@dataclass(frozen=True)
class OutputSpec:
    """What an output layer is built on."""

    counts: np.ndarray  # (V,): how often each word is a training target, at least 1
    hidden_size: int
    draw: Draw  # seeded starting weights, at the architecture's scale
    bias: bool  # whether the architecture's output layer usually has one
    words: Sequence[str] = ()  # (V,)
    embedding_size: int = 0
    rng: np.random.Generator = field(default_factory=np.random.default_rng)  # from the run's seed
    init_vectors: np.ndarray | None = None  # (V, any): how the `init` model sees each word, or 0
    corpus: Corpus | None = None  # the training text


class Architecture(Protocol):
    """Cuts a corpus into examples, and turns a context into a hidden vector."""

    output_bias: ClassVar[bool]

    @property
    def context_size(self) -> int | None:
        """How many words predict the next one; None if this is not a next-word model."""

    @property
    def hidden_size(self) -> int:
        """The length of a hidden vector."""

    @property
    def init_wt(self) -> float:
        """The scale of the output layer's starting weights."""

    def initialise(self, vocab_size: int, randn: Draw, rng: np.random.Generator) -> Arrays:
        """Its arrays by name. If it has a parameter named `words`, that gets the vocabulary."""

    def examples(self, corpus: Corpus, counts: np.ndarray, rng: np.random.Generator) -> Examples:
        """The contexts and targets in a corpus."""

    def forward(
        self, arrays: Arrays, contexts: np.ndarray
    ) -> tuple[np.ndarray, ArchitectureBackward]:
        """The (B, hidden_size) hidden vectors, and their backward pass."""


class OutputLayer(Protocol):
    """Turns hidden vectors and targets into a loss."""

    def initialise(self, spec: OutputSpec) -> Arrays:
        """Its arrays by name."""

    def forward(
        self, arrays: Arrays, hidden: np.ndarray, targets: np.ndarray, rng: np.random.Generator
    ) -> tuple[float, OutputBackward]:
        """The loss summed over the batch, and its backward pass."""
