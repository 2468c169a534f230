"""What an architecture and an output layer must do. Trainers are in `nnlm.training.protocol`.

A plugin is a frozen dataclass of options and has no state: the model owns every array, by name.
An array that gets no gradient, such as a Huffman tree, is simply saved with the rest.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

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


class Architecture(Protocol):
    """Cuts a corpus into examples, and turns a context into a hidden vector."""

    defaults: ClassVar[Mapping[str, Any]]  # for `train`, such as {"epochs": 5}
    output_bias: ClassVar[bool]

    @property
    def context_size(self) -> int | None:
        """How many words predict the next one; None if this is not a next-word model."""

    @property
    def hidden_size(self) -> int: ...

    @property
    def init_wt(self) -> float:
        """The scale of the output layer's starting weights."""

    def initialise(self, vocab_size: int, randn: Draw, rng: np.random.Generator) -> Arrays: ...

    def examples(
        self, corpus: Corpus, counts: np.ndarray, rng: np.random.Generator
    ) -> Examples: ...

    def forward(
        self, arrays: Arrays, contexts: np.ndarray
    ) -> tuple[np.ndarray, ArchitectureBackward]:
        """The (B, hidden_size) hidden vectors, and their backward pass."""


class OutputLayer(Protocol):
    """Turns hidden vectors and targets into a loss.

    Two more members are optional. `log_probs(arrays, hidden)` gives normalised (B, V) log
    probabilities, for CE, prediction and generation. `loss_is_cross_entropy = True` lets logs and
    plots call the training loss a CE.
    """

    def initialise(self, spec: OutputSpec) -> Arrays: ...

    def forward(
        self, arrays: Arrays, hidden: np.ndarray, targets: np.ndarray, rng: np.random.Generator
    ) -> tuple[float, OutputBackward]:
        """The loss summed over the batch, and its backward pass."""
