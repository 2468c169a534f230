"""A gradient is either an array shaped like its parameter, or a few of its rows."""

from typing import NamedTuple

import numpy as np


class Rows(NamedTuple):
    """`values[i]` belongs to row `indices[i]`. Repeated rows add."""

    indices: np.ndarray  # (N,)
    values: np.ndarray  # (N, width), or (N,) for a flat parameter


Gradient = np.ndarray | Rows
Gradients = dict[str, Gradient]


def add_rows(array: np.ndarray, indices: np.ndarray, values: np.ndarray) -> None:
    """Unlike `array[indices] += values`, it adds repeats. add.at is fast only when flat."""
    width = array.size // len(array)
    cells = indices.astype(np.intp)[:, None] * width + np.arange(width)
    # It is also twelve times slower on the copy of a dtype that Numba's results carry.
    flat, added = (x.reshape(-1).view(x.dtype.type) for x in (array, values))
    np.add.at(flat, cells.ravel(), added)


def size_of(gradient: Gradient) -> int:
    """How many values it holds. That of a single weight may be a plain number."""
    return np.size(gradient.values if isinstance(gradient, Rows) else gradient)


def dense(gradient: Gradient, like: np.ndarray) -> np.ndarray:
    if not isinstance(gradient, Rows):
        return gradient
    full = np.zeros(like.shape, like.dtype)
    add_rows(full, *gradient)
    return full


def summed(first: Gradients, second: Gradients) -> Gradients:
    """An array that two layers use, such as tied embeddings, gets both their gradients."""
    total = first | second
    for name in first.keys() & second.keys():
        a, b = first[name], second[name]
        if isinstance(a, Rows) and isinstance(b, Rows):
            total[name] = Rows(*map(np.concatenate, zip(a, b, strict=True)))
        elif isinstance(a, Rows) or isinstance(b, Rows):
            rows, whole = (a, b) if isinstance(a, Rows) else (b, a)
            total[name] = whole = np.array(whole, order="C")
            add_rows(whole, *rows)
        else:
            total[name] = a + b
    return total
