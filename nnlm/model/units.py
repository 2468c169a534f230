"""Hidden units for any architecture: their activation, and dropout (Srivastava et al., 2014)."""

import copy
import math
from collections.abc import Callable
from typing import Self

import numpy as np

from nnlm.model import maths
from nnlm.model.primitives import by_rows

Dropout = Callable[[np.ndarray], np.ndarray]


def activate(name: str, inputs: np.ndarray) -> tuple[np.ndarray, Callable[..., np.ndarray]]:
    """The outputs of "logistic", "tanh" or "relu" units, and their backward pass."""
    forward, backward = maths.ACTIVATIONS[name]
    outputs = by_rows(forward, inputs)
    return outputs, lambda d_outputs: by_rows(backward, outputs, d_outputs)


def dropout(shape: tuple[int, ...], share: float, rng: np.random.Generator) -> Dropout:
    """A function that switches off a random share of a matrix, and scales up the rest to keep
    the mean. It takes the same units each time, and so serves the backward pass too."""
    if not share:
        return unchanged
    draws, threshold = _draws(shape, share, rng)
    scale = 1 / (1 - share)
    return lambda values: by_rows(maths.dropped, values, draws, threshold, values.dtype.type(scale))


class DropsInTraining:
    """For a plugin whose `forward` has dropout inside it, as with PyTorch's `train()`.

    Training runs `forward` on a copy that has random numbers, and prediction on the object itself.
    So both go through a subclass's own `forward`.
    """

    training_rng: np.random.Generator | None = None

    def in_training(self, rng: np.random.Generator) -> Self:
        training = copy.copy(self)
        vars(training)["training_rng"] = rng
        return training

    def dropout_for(self, shape: tuple[int, ...], share: float) -> Dropout:
        """As `dropout` in training. In prediction it changes nothing."""
        if self.training_rng is None:
            return unchanged
        return dropout(shape, share, self.training_rng)


def _draws(
    shape: tuple[int, ...], share: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.generic]:
    """Uniform numbers, and the threshold that `share` of them are below."""
    if isinstance(rng.bit_generator, np.random.MT19937):  # Octave's stream, which a twin can follow
        return rng.random(shape, np.float32), np.float32(share)
    size = math.prod(shape)  # 16 bits are plenty, and four times as fast to draw
    bits = rng.integers(2**64, size=math.ceil(size / 4), dtype=np.uint64)
    return bits.view(np.uint16)[:size].reshape(shape), np.uint16(share * 2**16)


def unchanged(values: np.ndarray) -> np.ndarray:
    return values
