"""Tying: an output layer's row for a word is that word's embedding (Press and Wolf, 2017).

The hidden vector is first projected to the embeddings' size. The layer itself knows nothing of it.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np

from nnlm.model.gradients import Gradients, dense, summed
from nnlm.model.members import Members
from nnlm.model.primitives import matmul
from nnlm.model.protocols import EMBEDDINGS, Arrays, OutputBackward, OutputSpec
from nnlm.options import option

PROJECTION = "tied_projection"


@dataclass(frozen=True)
class Tieable:
    """Subclass this to give an output layer the option `tied`.

    `word_table` names its array that has a vector for each word, along the axis in `word_axes`.
    """

    tied: bool = option(
        False, "use the words' embeddings as their output weights too", kw_only=True
    )

    word_table: ClassVar[str]


class Tied:
    """A `Tieable` layer as it runs when tied. It is an output layer itself."""

    def __init__(self, layer: Any, own: Members) -> None:
        self._layer = layer
        self._table = layer.word_table
        self._has_columns = own.word_axes.get(self._table) == 1
        self.word_axes = {n: axis for n, axis in own.word_axes.items() if n != self._table}
        self.word_axes[PROJECTION] = None
        self.independent_cases = own.independent_cases
        self.loss_is_cross_entropy = own.loss_is_cross_entropy
        self.bias_is_intended = own.bias_is_intended
        self.training_forward = own.training_forward and partial(self._pass, own.training_forward)
        self.log_probs = own.log_probs and partial(self._scored, own.log_probs)
        self.target_log_probs = own.target_log_probs and partial(self._scored, own.target_log_probs)

    def initialise(self, spec: OutputSpec) -> Arrays:
        projection = spec.draw(spec.hidden_size, spec.embedding_size)  # (H, d)
        arrays = self._layer.initialise(replace(spec, hidden_size=spec.embedding_size))
        del arrays[self._table]
        return {PROJECTION: projection, **arrays}

    def forward(
        self, arrays: Arrays, hidden: np.ndarray, targets: np.ndarray, rng: np.random.Generator
    ) -> tuple[float, OutputBackward]:
        return self._pass(self._layer.forward, arrays, hidden, targets, rng)

    def _pass(
        self, forward: Any, arrays: Arrays, hidden: np.ndarray, targets: np.ndarray, rng: Any
    ) -> tuple[float, OutputBackward]:
        seen, projected = self._as_the_layer_sees(arrays, hidden)
        loss, layers_backward = forward(seen, projected, targets, rng)

        def backward() -> tuple[np.ndarray, Gradients]:
            d_projected, gradients = layers_backward()  # (B, d)
            ours: Gradients = {PROJECTION: matmul(hidden.T, d_projected)}
            others = dict(gradients)
            table = seen[self._table]
            if (d_table := others.pop(self._table, None)) is not None:
                ours[EMBEDDINGS] = dense(d_table, table).T if self._has_columns else d_table
            return matmul(d_projected, arrays[PROJECTION].T), summed(others, ours)

        return loss, backward

    def _scored(self, score: Any, arrays: Arrays, hidden: np.ndarray, *targets: Any) -> np.ndarray:
        return score(*self._as_the_layer_sees(arrays, hidden), *targets)

    def _as_the_layer_sees(self, arrays: Arrays, hidden: np.ndarray) -> tuple[Arrays, np.ndarray]:
        table = arrays[EMBEDDINGS].T if self._has_columns else arrays[EMBEDDINGS]
        return arrays | {self._table: table}, matmul(hidden, arrays[PROJECTION])
