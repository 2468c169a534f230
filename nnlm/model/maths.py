"""The course's network, as plain functions. One case is a row; Octave's is a column.

B cases, n context words, V words, d = numhid1, H = numhid2. Gradients are sums over the batch.
The compiled trainer runs these very functions.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from nnlm.model.gradients import Rows
from nnlm.model.primitives import (
    add_to_rows,
    column_sums,
    exp,
    matmul,
    minus_one_hot,
    minus_row_max,
    normalise_rows,
    pick,
    row_sums,
    take_rows,
    tanh,
)

LOG_TINY = -30.0  # the course adds exp(-30) to a probability before taking its logarithm


def embed(embeddings: np.ndarray, contexts: np.ndarray) -> np.ndarray:
    """Each case's word vectors, side by side."""
    return take_rows(embeddings, contexts).reshape(len(contexts), -1)  # (B, n d)


def embed_backward(contexts: np.ndarray, d_embedded: np.ndarray) -> Rows:
    """Each word's slice of the derivative belongs to that word's row."""
    return Rows(contexts.ravel(), d_embedded.reshape(contexts.size, -1))  # (B n,), (B n, d)


def affine(inputs: np.ndarray, weights: np.ndarray, bias: np.ndarray) -> np.ndarray:
    outputs = matmul(inputs, weights)  # (B, in) (in, out) -> (B, out)
    add_to_rows(outputs, bias)
    return outputs


def affine_backward(
    inputs: np.ndarray, weights: np.ndarray, d_outputs: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    d_inputs = matmul(d_outputs, weights.T)  # (B, in)
    d_weights = matmul(inputs.T, d_outputs)  # (in, out)
    d_bias = column_sums(d_outputs)  # (out,)
    return d_inputs, d_weights, d_bias


def logistic(z: np.ndarray) -> np.ndarray:
    """1 / (1 + exp(-z)), for each value."""
    return 1 / (1 + exp(-z))


def logistic_backward(h: np.ndarray, d_h: np.ndarray) -> np.ndarray:
    return d_h * h * (1 - h)


def softmax(z: np.ndarray) -> np.ndarray:
    """Each row's scores as probabilities that sum to 1."""
    p = exp(minus_row_max(z))  # (B, V); the shift cancels out, and prevents overflow
    normalise_rows(p)
    return p


def log_softmax(z: np.ndarray) -> np.ndarray:
    """The logarithm of `softmax`, exact even where a probability is tiny."""
    z = minus_row_max(z)  # (B, V)
    return z - np.log(row_sums(exp(z)))[:, None]


def cross_entropy(p: np.ndarray, targets: np.ndarray) -> float:
    """Summed over the batch."""
    return float(-np.log(pick(p, targets) + np.exp(LOG_TINY)).sum())


def cross_entropy_backward(p: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The derivative by the softmax's input: p minus the one-hot targets."""
    return minus_one_hot(p, targets)  # (B, V)


def tanh_backward(h: np.ndarray, d_h: np.ndarray) -> np.ndarray:
    return d_h * (1 - h * h)


def relu(z: np.ndarray) -> np.ndarray:
    return np.maximum(z, 0)


def relu_backward(h: np.ndarray, d_h: np.ndarray) -> np.ndarray:
    return d_h * (h > 0)


def dropped(values: np.ndarray, draws: np.ndarray, threshold: Any, scale: Any) -> np.ndarray:
    """Zero where the draw is below the threshold, and else scaled. It is its own backward pass."""
    return values * (draws >= threshold) * scale


class Activation(NamedTuple):
    forward: Callable[[np.ndarray], np.ndarray]  # z -> h
    backward: Callable[[np.ndarray, np.ndarray], np.ndarray]  # h, d_h -> d_z


ACTIVATIONS = {
    "logistic": Activation(logistic, logistic_backward),
    "tanh": Activation(tanh, tanh_backward),
    "relu": Activation(relu, relu_backward),
}
