"""The course's network, as plain functions. One case is a row; Octave's is a column.

B cases, n context words, V words, d = numhid1, H = numhid2. Gradients are sums over the batch.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nnlm.model.gradients import Rows

LOG_TINY = -30.0  # the course adds exp(-30) to a probability before taking its logarithm


def embed(embeddings: np.ndarray, contexts: np.ndarray) -> np.ndarray:
    """Each case's word vectors, side by side."""
    return embeddings.take(contexts, axis=0).reshape(len(contexts), -1)  # (B, n d)


def embed_backward(contexts: np.ndarray, d_embedded: np.ndarray) -> Rows:
    """Each word's slice of the derivative belongs to that word's row."""
    return Rows(contexts.ravel(), d_embedded.reshape(contexts.size, -1))  # (B n,), (B n, d)


def affine(inputs: np.ndarray, weights: np.ndarray, bias: np.ndarray) -> np.ndarray:
    outputs = inputs @ weights  # (B, in) (in, out) -> (B, out)
    outputs += bias
    return outputs


def affine_backward(
    inputs: np.ndarray, weights: np.ndarray, d_outputs: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    d_inputs = d_outputs @ weights.T  # (B, in)
    d_weights = inputs.T @ d_outputs  # (in, out)
    d_bias = d_outputs.sum(axis=0)  # (out,)
    return d_inputs, d_weights, d_bias


def logistic(z: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):  # exp(1000) is inf, and 1 / inf is the right answer
        return 1 / (1 + np.exp(-z))


def logistic_backward(h: np.ndarray, d_h: np.ndarray) -> np.ndarray:
    return d_h * h * (1 - h)


def softmax(z: np.ndarray) -> np.ndarray:
    p = z - z.max(axis=1, keepdims=True)  # (B, V); the shift cancels out, and prevents overflow
    np.exp(p, out=p)
    p *= 1 / p.sum(axis=1, keepdims=True)
    return p


def log_softmax(z: np.ndarray) -> np.ndarray:
    z = z - z.max(axis=1, keepdims=True)  # (B, V)
    z -= np.log(np.exp(z).sum(axis=1, keepdims=True))
    return z


def cross_entropy(p: np.ndarray, targets: np.ndarray) -> float:
    """Summed over the batch."""
    chosen = p[np.arange(len(p)), targets].astype(np.float64)  # (B,)
    return float(-np.log(chosen + np.exp(LOG_TINY)).sum())


def cross_entropy_backward(p: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The derivative by the softmax's input: p minus the one-hot targets."""
    d_z = p.copy()  # (B, V)
    d_z[np.arange(len(p)), targets] -= 1
    return d_z


class Activation(NamedTuple):
    forward: Callable[[np.ndarray], np.ndarray]  # z -> h
    backward: Callable[[np.ndarray, np.ndarray], np.ndarray]  # h, d_h -> d_z


ACTIVATIONS = {
    "logistic": Activation(logistic, logistic_backward),
    "tanh": Activation(np.tanh, lambda h, d_h: d_h * (1 - h * h)),
    "relu": Activation(lambda z: np.maximum(z, 0), lambda h, d_h: d_h * (h > 0)),
}
