"""A gradient is either an array shaped like its parameter, or a few of its rows."""

from typing import NamedTuple

import numpy as np


class Rows(NamedTuple):
    """`values[i]` belongs to row `indices[i]`. Repeated rows add."""

    indices: np.ndarray  # (N,)
    values: np.ndarray  # (N, width), or (N,) for a flat parameter


Gradient = np.ndarray | Rows
Gradients = dict[str, Gradient]


def add_gradient(array: np.ndarray, gradient: Gradient, scale: float = 1) -> None:
    """`array += scale * gradient`, touching only the rows that the gradient has."""
    values = gradient.values if isinstance(gradient, Rows) else gradient
    if scale != 1:
        values = scale * values
    if not isinstance(gradient, Rows):
        array += values
    elif not array.flags.c_contiguous:
        np.add.at(array, gradient.indices, values)
    else:
        # `array[indices] += values` would drop repeats, and add.at is fast only in one dimension.
        width = array.size // len(array)
        cells = gradient.indices.astype(np.intp)[:, None] * width + np.arange(width)
        np.add.at(array.reshape(-1), cells.ravel(), values.ravel())


def dense(gradient: Gradient, like: np.ndarray) -> np.ndarray:
    if not isinstance(gradient, Rows):
        return gradient
    full = np.zeros_like(like)
    add_gradient(full, gradient)
    return full


def summed(first: Gradients, second: Gradients, arrays: dict[str, np.ndarray]) -> Gradients:
    """An array that two layers use, such as tied embeddings, gets both their gradients."""
    total = first | second
    for name in first.keys() & second.keys():
        a, b = first[name], second[name]
        if isinstance(a, Rows) and isinstance(b, Rows):
            total[name] = Rows(*map(np.concatenate, zip(a, b, strict=True)))
        else:
            total[name] = dense(a, arrays[name]) + dense(b, arrays[name])
    return total
