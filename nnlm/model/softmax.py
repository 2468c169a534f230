"""The course's output layer."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from nnlm.model import maths
from nnlm.model.first_guess import FirstGuess
from nnlm.model.gradients import Gradients
from nnlm.model.primitives import by_rows
from nnlm.model.protocols import Arrays, OutputBackward, OutputSpec
from nnlm.model.tying import Tieable


@dataclass(frozen=True)
class Softmax(FirstGuess, Tieable):
    """A softmax over the whole vocabulary."""

    word_table: ClassVar[str] = "hid_to_output_weights"
    independent_cases: ClassVar[bool] = True
    loss_is_cross_entropy: ClassVar[bool] = True
    word_axes: ClassVar[Mapping[str, int | None]] = {"hid_to_output_weights": 1, "output_bias": 0}

    def initialise(self, spec: OutputSpec) -> Arrays:
        return {
            "hid_to_output_weights": spec.draw(spec.hidden_size, len(spec.counts)),  # (H, V)
            "output_bias": self.first_biases(spec),  # (V,)
        }

    def forward(
        self, arrays: Arrays, hidden: np.ndarray, targets: np.ndarray, rng: np.random.Generator
    ) -> tuple[float, OutputBackward]:
        weights = arrays["hid_to_output_weights"]
        p = by_rows(maths.softmax, maths.affine(hidden, weights, arrays["output_bias"]))  # (B, V)

        def backward() -> tuple[np.ndarray, Gradients]:
            d_input = by_rows(maths.cross_entropy_backward, p, targets)  # (B, V)
            d_hidden, d_weights, d_bias = maths.affine_backward(hidden, weights, d_input)
            return d_hidden, {"hid_to_output_weights": d_weights, "output_bias": d_bias}

        return maths.cross_entropy(p, targets), backward

    def log_probs(self, arrays: Arrays, hidden: np.ndarray) -> np.ndarray:
        scores = maths.affine(hidden, arrays["hid_to_output_weights"], arrays["output_bias"])
        return by_rows(maths.log_softmax, scores)  # (B, V)
