"""The small array steps that `maths.py` is made of. One case is a row.

Numba lacks these, or runs them slowly, so `nnlm.training.compiled` has a loop for each.
"""

import numpy as np


def exp(z: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):  # exp(1000) is inf, and 1 / inf is the right answer
        return np.exp(z)


def take_rows(table: np.ndarray, indices: np.ndarray) -> np.ndarray:
    return table[indices]


def add_to_rows(matrix: np.ndarray, row: np.ndarray) -> None:
    matrix += row


def column_sums(matrix: np.ndarray) -> np.ndarray:
    return matrix.sum(axis=0)


def minus_row_max(matrix: np.ndarray) -> np.ndarray:
    return matrix - matrix.max(axis=1, keepdims=True)


def normalise_rows(matrix: np.ndarray) -> None:
    matrix *= 1 / matrix.sum(axis=1, keepdims=True)


def pick(matrix: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """One value from each row, in float64."""
    return matrix[np.arange(len(matrix)), columns].astype(np.float64)


def minus_one_hot(matrix: np.ndarray, columns: np.ndarray) -> np.ndarray:
    result = matrix.copy()
    result[np.arange(len(matrix)), columns] -= 1
    return result
