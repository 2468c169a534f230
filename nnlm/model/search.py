"""Finding the rows of a large matrix that are nearest to a vector, in one pass over it."""

import numpy as np

_FEW_VALUES = 1 << 18  # below this, measuring every row again costs nothing
_BLOCK_ROWS = 1024
_MOST_QUERIES = 1024  # in one matrix product


def lengths_of(matrix: np.ndarray) -> np.ndarray:
    """(V,); 1 for a zero vector, whose cosine with anything is then 0."""
    lengths = np.sqrt(np.vecdot(matrix, matrix))
    lengths[lengths == 0] = 1
    return lengths


def smallest(costs: np.ndarray, k: int) -> np.ndarray:
    """The indices of the k smallest, in order; ties in index order. It sorts only those."""
    if k >= len(costs):
        return np.argsort(costs, kind="stable")
    chosen = np.flatnonzero(~(costs > np.partition(costs, k - 1)[k - 1]))  # ~> keeps NaN, as last
    return chosen[np.argsort(costs[chosen], kind="stable")[:k]]


class Search:
    """Remembers the rows' lengths, and notices when the matrix has been changed in place.

    Measuring them again would double a query's time. Instead, a random weighted sum of the rows
    is kept. Its product with the query must equal the same sum of the rows' products, which the
    query computes anyway. The rows that are returned are also measured again.
    """

    def __init__(self, matrix: np.ndarray) -> None:
        self._matrix = matrix
        self._measure()

    def _measure(self) -> None:
        matrix = self._matrix
        self._lengths = lengths_of(matrix)
        if matrix.size >= _FEW_VALUES:
            signs = np.random.default_rng(0).uniform(1, 2, len(matrix)).astype(matrix.dtype)
            signs[::2] *= -1
            self._weights, self._checksum = signs / self._lengths, np.zeros(matrix.shape[1])
            for at in range(0, len(matrix), _BLOCK_ROWS):
                self._checksum += (
                    self._weights[at : at + _BLOCK_ROWS] @ matrix[at : at + _BLOCK_ROWS]
                )
            self._rounding = 4 * float(np.finfo(matrix.dtype).eps) * len(matrix) ** 0.5

    def _products(self, unit: np.ndarray) -> np.ndarray:
        products = self._matrix @ unit
        if self._matrix.size < _FEW_VALUES or not (
            abs(self._weights @ products - self._checksum @ unit) <= self._rounding
        ):
            self._measure()
        return products

    def _have_changed(self, rows: np.ndarray) -> bool:
        return bool((abs(lengths_of(self._matrix[rows]) / self._lengths[rows] - 1) > 1e-5).any())

    def by_cosine(self, unit: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """The k rows with the largest cosines, and those."""
        products = self._products(unit)
        best = smallest(costs := products / -self._lengths, k)
        if self._have_changed(best):
            self._measure()
            best = smallest(costs := products / -self._lengths, k)
        return best, -costs[best]

    def by_distance(self, vector: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """The k rows at the smallest Euclidean distances, and those."""
        near = np.arange(len(self._matrix))
        if self._matrix.size >= _FEW_VALUES and k < len(near):
            products = (
                self._products(vector / (length := float(np.linalg.norm(vector)) or 1)) * length
            )
            if self._have_changed(near := self._near(products, length, k)):
                self._measure()
                near = self._near(products, length, k)
        distances = distances_from(vector, self._matrix[near])
        best = smallest(distances, k)
        return near[best], distances[best]

    def _near(self, products: np.ndarray, length: float, k: int) -> np.ndarray:
        """|a - b|^2 = |a|^2 - 2 a.b + |b|^2 loses digits, so this only picks out candidates."""
        is_zero = (self._lengths == 1) & (products == 0)  # or might be
        squares = self._lengths**2
        costs, rounding = squares - 2 * products, 1e-4 * (squares + length**2)
        limit = np.partition(costs + rounding, k - 1)[k - 1]
        return np.flatnonzero((costs - rounding <= limit) | is_zero)


def distances_from(vector: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    offsets = matrix - vector  # (V, d)
    return np.sqrt(np.einsum("vd,vd->v", offsets, offsets))


def all_by_cosine(matrix: np.ndarray, units: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """`Search.by_cosine` for (Q, d) queries at once: (Q, k) rows, and their cosines."""
    parts = [
        _some_by_cosine(matrix, units[at : at + _MOST_QUERIES], k)
        for at in range(0, len(units), _MOST_QUERIES)
    ]
    return np.concatenate([rows for rows, _ in parts]), np.concatenate([c for _, c in parts])


def _some_by_cosine(matrix: np.ndarray, units: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """A block of rows at a time. Only a cosine above its query's k-th best so far is kept."""
    size, count = max(2 * _BLOCK_ROWS, 2 * k), len(units)
    found: list[tuple[np.ndarray, ...]] = []
    for number, at in enumerate(range(0, len(matrix), size)):
        block = matrix[at : at + size]
        cosines = units @ (block / lengths_of(block)[:, None]).T  # (Q, size)
        if number == 0:
            floor = np.partition(cosines, -k, axis=1)[:, -k]  # (Q,)
        cells = np.flatnonzero(cosines >= floor[:, None])
        found.append((cells // len(block), cells % len(block) + at, cosines.ravel()[cells]))
        if sum(len(part[0]) for part in found) > 3 * k * count or at + size >= len(matrix):
            queries, rows, values = map(np.concatenate, zip(*found, strict=True))
            order = np.lexsort((-values, queries))  # stable, so ties stay in index order
            firsts = np.searchsorted(queries[order], np.arange(count))
            best = order[firsts[:, None] + np.arange(k)]  # (Q, k)
            found, floor = (
                [(queries[best].ravel(), rows[best].ravel(), values[best].ravel())],
                values[best[:, -1]],
            )
    return rows[best], values[best]
