"""Finding the rows of a large matrix that are nearest to a vector, in one pass over it."""

import itertools

import numpy as np

from nnlm.errors import NnlmError

_FEW_VALUES = 1 << 18  # below this, measuring every row again costs nothing
_BLOCK_ROWS, _CHECKED_ROWS = 1024, 256
_TILT = 0.01
_MOST_QUERIES = 1024  # in one matrix product


def lengths_of(matrix: np.ndarray) -> np.ndarray:
    """(V,); 1 for a zero vector, whose cosine with anything is then 0."""
    lengths = np.sqrt(np.vecdot(matrix, matrix))
    lengths[lengths == 0] = 1
    return lengths


def smallest(costs: np.ndarray, k: int) -> np.ndarray:
    """The indices of the k smallest, in order; ties in index order. It sorts only those."""
    if len(costs) <= max(k, 256):
        return costs.argsort(kind="stable")[:k]
    chosen = np.flatnonzero(~(costs > np.partition(costs, k - 1)[k - 1]))  # ~> keeps NaN, as last
    return chosen[np.argsort(costs[chosen], kind="stable")[:k]]


class Search:
    """Remembers the rows' lengths, and notices when the matrix has been changed in place.

    Measuring them again would double a query's time. Instead, a random weighted sum of each block
    of rows is kept. Its product with the query must equal the same sum of the rows' products, which
    the query computes anyway. The query is first tilted a little at random, so that a change across
    it shows too. So this pass only picks out candidates, and those are then measured exactly.
    """

    def __init__(self, matrix: np.ndarray) -> None:
        self._matrix = matrix
        self._is_small = matrix.size < _FEW_VALUES
        if not self._is_small:
            self._starts = np.arange(0, len(matrix), _CHECKED_ROWS)
            tilts = np.random.default_rng(0).standard_normal((64, matrix.shape[1]))
            tilts *= _TILT / lengths_of(tilts)[:, None]
            self._tilts = itertools.cycle(tilts.astype(matrix.dtype))
            self._rounding = 8 * float(np.finfo(matrix.dtype).eps) * _CHECKED_ROWS**0.5
            self._measure()

    def _measure(self) -> None:
        matrix = self._matrix
        self._squares = np.vecdot(matrix, matrix)
        self._lengths = np.sqrt(self._squares)
        self._inverse = 1 / np.where(self._lengths > 0, self._lengths, 1)
        signs = np.random.default_rng(1).uniform(1, 2, len(matrix)).astype(matrix.dtype)
        signs[::2] *= -1
        self._weights = signs * self._inverse
        blocks = (slice(start, start + _CHECKED_ROWS) for start in self._starts.tolist())
        self._checksums = np.array([self._weights[block] @ matrix[block] for block in blocks])

    def _products(self, unit: np.ndarray) -> np.ndarray:
        """(V,): each is off by at most _TILT times its row's length."""
        tilted = unit + next(self._tilts)
        products = self._matrix @ tilted
        sums = np.add.reduceat(self._weights * products, self._starts)
        if not abs(sums - self._checksums @ tilted).max() <= self._rounding:
            self._measure()
        return products

    def by_cosine(self, unit: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """The k rows with the largest cosines, and those."""
        if self._is_small or k >= len(self._matrix):
            near = np.arange(len(self._matrix))
            rows = self._matrix
        else:
            rough = -self._products(unit) * self._inverse  # NaN is never among the near ones
            near = np.flatnonzero(rough <= np.partition(rough, k - 1)[k - 1] + 2.1 * _TILT)
            rows = self._matrix[near]
        costs = np.vecdot(rows, -unit) / lengths_of(rows)
        best = smallest(costs, k)
        return near[best], -costs[best]

    def by_distance(self, vector: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """The k rows at the smallest Euclidean distances, and those."""
        if self._is_small or k >= len(self._matrix):
            near = np.arange(len(self._matrix))
        else:
            length = float(np.linalg.norm(vector))
            # |a - b|^2 = |a|^2 - 2 a.b + |b|^2
            rough = -2 * length * self._products(vector / (length or 1)) + self._squares
            slack = (2.1 * _TILT * length + 1e-4 * self._lengths) * self._lengths
            near = np.flatnonzero(rough - slack <= np.partition(rough + slack, k - 1)[k - 1])
        distances = distances_from(vector, self._matrix[near])
        best = smallest(distances, k)
        return near[best], distances[best]


def distances_from(vector: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    offsets = matrix - vector  # (V, d)
    return np.sqrt(np.einsum("vd,vd->v", offsets, offsets))


def all_by_cosine(matrix: np.ndarray, units: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """`Search.by_cosine` for (Q, d) queries at once: (Q, k) rows, and their cosines.

    It takes a block of rows at a time, and keeps only a cosine above its query's k-th best so far.
    """
    if len(units) > _MOST_QUERIES:
        halves = (all_by_cosine(matrix, half, k) for half in np.array_split(units, 2))
        rows, values = map(np.concatenate, zip(*halves, strict=True))
        return rows, values
    if not np.isfinite(units).all():
        raise NnlmError("The vectors hold NaN or Inf.")
    size = max(2 * _BLOCK_ROWS, 2 * k)
    count = len(units)
    found: list[tuple[np.ndarray, ...]] = []
    for number, at in enumerate(range(0, len(matrix), size)):
        block = matrix[at : at + size]
        if not np.isfinite(lengths := lengths_of(block)).all():
            raise NnlmError("The vectors hold NaN or Inf.")
        cosines = units @ (block / lengths[:, None]).T  # (Q, size)
        if number == 0:
            floor = np.partition(cosines, -k, axis=1)[:, -k]  # (Q,)
        cells = np.flatnonzero(cosines >= floor[:, None])
        found.append((cells // len(block), cells % len(block) + at, cosines.ravel()[cells]))
        if sum(len(part[0]) for part in found) > 3 * k * count or at + size >= len(matrix):
            queries, rows, values = map(np.concatenate, zip(*found, strict=True))
            order = np.lexsort((-values, queries))  # stable, so ties stay in index order
            firsts = np.searchsorted(queries[order], np.arange(count))
            best = order[firsts[:, None] + np.arange(k)]  # (Q, k)
            found = [(queries[best].ravel(), rows[best].ravel(), values[best].ravel())]
            floor = values[best[:, -1]]
    return rows[best], values[best]
