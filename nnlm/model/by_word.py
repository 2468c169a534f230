"""The first layer, with each distinct word multiplied once for each place of the context.

It gives what `embed` and `affine` of `maths.py` give. A word's product with one place's block of
the weights is the same in every case, so a case's input is a sum of n such products. B cases, n
places, U distinct pairs of a place and a word, embeddings of d numbers, and H hidden units.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from nnlm.compiling import compiled_twins
from nnlm.model.gradients import Rows
from nnlm.model.primitives import (
    add_to_rows,
    column_sums,
    distinct_in_columns,
    sums_of_rows,
    sums_of_rows_backward,
)

_WORTH_IT_IN_NUMPY = 5e7  # multiplications

Backward = Callable[[np.ndarray], tuple[Rows, np.ndarray, np.ndarray]]


def affine(
    vectors: np.ndarray, starts: np.ndarray, rows: np.ndarray, weights: np.ndarray, bias: np.ndarray
) -> np.ndarray:
    """(B, H). `vectors` is (U, d), and the next two are from `distinct_in_columns`."""
    d = vectors.shape[1]
    products = np.empty((len(vectors), len(bias)), weights.dtype)  # (U, H)
    for place in range(len(starts) - 1):
        own = slice(starts[place], starts[place + 1])
        np.dot(vectors[own], weights[place * d : (place + 1) * d], products[own])
    add_to_rows(products[: starts[1]], bias)  # each case has one of the first place's rows
    return sums_of_rows(products, rows)


def affine_backward(
    vectors: np.ndarray,
    starts: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    d_outputs: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    d = vectors.shape[1]
    d_products = sums_of_rows_backward(d_outputs, rows, len(vectors))  # (U, H)
    d_vectors = np.empty_like(vectors)  # (U, d)
    d_weights = np.empty_like(weights)  # (n d, H)
    for place in range(len(starts) - 1):
        own = slice(starts[place], starts[place + 1])
        block = slice(place * d, (place + 1) * d)
        np.dot(d_products[own], weights[block].T, d_vectors[own])
        np.dot(vectors[own].T, d_products[own], d_weights[block])
    return d_vectors, d_weights, column_sums(d_products[: starts[1]])


def is_worth_it(contexts: np.ndarray, weights: np.ndarray) -> bool:
    """On a small batch, NumPy takes longer to find the words than to multiply them all."""
    return bool(compiled_twins.get()) or len(contexts) * weights.size >= _WORTH_IT_IN_NUMPY


def first_layer(
    embeddings: np.ndarray, contexts: np.ndarray, weights: np.ndarray, bias: np.ndarray
) -> tuple[np.ndarray, Backward]:
    """The hidden units' inputs, and a backward pass that gives the three arrays' gradients."""
    words, starts, rows = _fastest(distinct_in_columns)(np.ascontiguousarray(contexts, np.int32))
    weights = np.ascontiguousarray(weights)
    given = np.ascontiguousarray(embeddings[words], weights.dtype), starts, rows, weights

    def backward(d_inputs: np.ndarray) -> tuple[Rows, np.ndarray, np.ndarray]:
        d_inputs = np.ascontiguousarray(d_inputs, weights.dtype)
        d_vectors, d_weights, d_bias = _fastest(affine_backward)(*given, d_inputs)
        return Rows(words, d_vectors), d_weights, d_bias

    return _fastest(affine)(*given, bias), backward


def _fastest(function: Callable[..., Any]) -> Callable[..., Any]:
    return (compiled_twins.get() or {}).get(function, function)
