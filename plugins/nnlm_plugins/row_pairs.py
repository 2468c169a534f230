"""Products of chosen pairs of rows, as loops. NumPy would spend its time copying the rows."""

import numpy as np

from nnlm import compiled

_FAST = {"contract", "reassoc"}


@compiled(nogil=True)
def distinct(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row once, and for each of `rows` its place among those. It hashes, and does not sort."""
    found = np.empty(len(rows), np.int64)
    places = np.empty(len(rows), np.int64)
    count = 0
    slots = np.full(4 * len(rows) + 1, -1)  # places in `found`
    for n, row in enumerate(rows):
        slot = row * 7919 % len(slots)
        while slots[slot] >= 0 and found[slots[slot]] != row:
            slot = (slot + 1) % len(slots)
        if slots[slot] < 0:
            slots[slot], found[count] = count, row
            count += 1
        places[n] = slots[slot]
    return found[:count], places


@compiled(nogil=True, fastmath=_FAST)
def dots(first: np.ndarray, i: np.ndarray, second: np.ndarray, j: np.ndarray) -> np.ndarray:
    """(N,): first[i[n]] . second[j[n]]"""
    result = np.empty(len(i), first.dtype)
    for n in range(len(i)):
        a = first[i[n]]
        b = second[j[n]]
        total = first.dtype.type(0)
        for k in range(len(a)):
            total += a[k] * b[k]
        result[n] = total
    return result


@compiled(nogil=True, fastmath=_FAST)
def sums(
    rows: int, i: np.ndarray, scales: np.ndarray, source: np.ndarray, j: np.ndarray
) -> np.ndarray:
    """(rows, H): row i[n] gets scales[n] * source[j[n]], for each n."""
    result = np.zeros((rows, source.shape[1]), source.dtype)
    for n in range(len(i)):
        target = result[i[n]]
        row = source[j[n]]
        scale = scales[n]
        for k in range(len(row)):
            target[k] += scale * row[k]
    return result
