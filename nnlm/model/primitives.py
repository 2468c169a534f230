"""The small array steps that `maths.py` is made of. One case is a row.

Numba lacks these, or runs them slowly, so `nnlm.training.compiled` has a loop for each. On large
arrays they work in blocks, which a run shares among its cores.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from nnlm.compiling import compiled_twins
from nnlm.cores import even_slices, spread
from nnlm.model.gradients import add_rows

_LARGE_PRODUCT, _PRODUCT_BLOCK = 1 << 28, 1 << 25  # multiplications
_LARGE_MATRIX, _MATRIX_BLOCK = 1 << 19, 1 << 17  # values
_MOST_BLOCKS = 64


def matmul(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """`a @ b` for two matrices. While training, a large product is shared among the cores."""
    (rows, inner) = a.shape
    columns = b.shape[1]
    if (work := rows * inner * columns) < _LARGE_PRODUCT:
        return a @ b
    longest = max(rows, inner, columns)
    blocks = even_slices(longest, min(work // _PRODUCT_BLOCK, longest // 512, _MOST_BLOCKS))
    if longest == inner > max(rows, columns):
        return np.sum(spread(lambda block: a[:, block] @ b[block], blocks), axis=0)
    result = np.empty((rows, columns), np.result_type(a.dtype, b.dtype))
    if longest == rows:
        spread(lambda block: np.matmul(a[block], b, out=result[block]), blocks)
    else:
        spread(lambda block: np.matmul(a, b[:, block], out=result[:, block]), blocks)
    return result


def by_rows(function: Callable[..., np.ndarray], matrix: np.ndarray, *others: Any) -> np.ndarray:
    """`function(matrix, *others)`, where a row of the result needs only that row of each array."""
    function = (compiled_twins.get() or {}).get(function, function)
    given = [np.ascontiguousarray(x) if np.ndim(x) else x for x in (matrix, *others)]
    if matrix.size < _LARGE_MATRIX:
        return function(*given)
    result = np.empty(matrix.shape, matrix.dtype)

    def fill(block: slice) -> None:
        result[block] = function(*(x[block] if np.ndim(x) else x for x in given))

    spread(fill, _blocks(len(matrix), matrix.size))
    return result


def _blocks(length: int, values: int) -> list[slice]:
    return even_slices(length, min(values // _MATRIX_BLOCK, _MOST_BLOCKS))


def exp(z: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):  # exp(1000) is inf, and 1 / inf is the right answer
        return np.exp(z)


def tanh(z: np.ndarray) -> np.ndarray:
    return np.tanh(z)


def take_rows(table: np.ndarray, indices: np.ndarray) -> np.ndarray:
    return table[indices]


def add_to_rows(matrix: np.ndarray, row: np.ndarray) -> None:
    if matrix.size < _LARGE_MATRIX:
        matrix += row
    else:
        blocks = [matrix[block] for block in _blocks(len(matrix), matrix.size)]
        spread(lambda block: np.add(block, row, out=block), blocks)


def row_sums(matrix: np.ndarray) -> np.ndarray:
    return matrix.sum(axis=1)


def column_sums(matrix: np.ndarray) -> np.ndarray:
    if matrix.size < _LARGE_MATRIX:
        return matrix.sum(axis=0)
    blocks = _blocks(matrix.shape[1], matrix.size)
    return np.concatenate(spread(lambda block: matrix[:, block].sum(axis=0), blocks))


def minus_row_max(matrix: np.ndarray) -> np.ndarray:
    return matrix - matrix.max(axis=1, keepdims=True)


def normalise_rows(matrix: np.ndarray) -> None:
    matrix *= 1 / matrix.sum(axis=1, keepdims=True)


def pick(matrix: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """One value from each row, in float64. Numba can compile only a flat index."""
    return matrix.ravel()[np.arange(len(matrix)) * matrix.shape[1] + columns].astype(np.float64)


def minus_one_hot(matrix: np.ndarray, columns: np.ndarray) -> np.ndarray:
    result = matrix.copy()
    result.ravel()[np.arange(len(matrix)) * matrix.shape[1] + columns] -= 1
    return result


def distinct_in_columns(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The columns' distinct values in a row, where each column's begin, and each cell's place."""
    found = [np.unique(column, return_inverse=True) for column in matrix.T]
    starts = np.cumsum([0, *(len(values) for values, _ in found)])
    places = np.column_stack([places for _, places in found]) + starts[:-1]
    return np.concatenate([values for values, _ in found]), starts, places


def sums_of_rows(table: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`table[rows].sum(axis=1)`."""
    sums = table[rows[:, 0]]
    for column in rows.T[1:]:
        sums += table[column]
    return sums


def sums_of_rows_backward(d_sums: np.ndarray, rows: np.ndarray, length: int) -> np.ndarray:
    d_table = np.zeros((length, d_sums.shape[1]), d_sums.dtype)
    for column in rows.T:
        add_rows(d_table, column, d_sums)
    return d_table
