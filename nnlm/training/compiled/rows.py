"""Rows of a table, in the one form that compiled code takes."""

import numpy as np

from nnlm.compiling import compiled
from nnlm.model.gradients import Gradient, Rows


def plain(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Contiguous and writable, since Numba compiles again for every other kind of array."""
    array = np.ascontiguousarray(values, dtype)
    return array if array.flags.writeable else array.copy()


def checked_indices(indices: np.ndarray, length: int) -> np.ndarray:
    """Flat, and counted from the start. Other compiled code does not check bounds."""
    return _within(np.asarray(indices).astype(np.int64, "C", "same_kind").reshape(-1), length)


def checked_rows(gradient: Gradient, table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(N,) indices and (N, width) values, in the table's precision."""
    length = len(table)
    indices, values = gradient if isinstance(gradient, Rows) else (np.arange(length), gradient)
    indices = checked_indices(indices, length)
    return indices, plain(values, table.dtype).reshape(len(indices), table.size // length)


@compiled()
def _within(indices: np.ndarray, length: int) -> np.ndarray:
    for i, index in enumerate(indices):
        if not -length <= index < length:
            raise IndexError("an index is out of bounds for its table")
        if index < 0:
            indices[i] += length
    return indices
