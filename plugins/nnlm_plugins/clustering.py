"""A tree in which words with similar vectors are close, after Mnih and Hinton (2009)."""

import numpy as np

_MOST_LINKED = 256  # words; linkage takes time and memory by the square of their number
_ROUNDS = 8


def learned_children(
    vectors: np.ndarray, counts: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Halve the words until a group is small, and then join it by complete linkage on cosines."""
    from scipy.cluster.hierarchy import linkage

    unit = vectors.astype(np.float32)
    is_new = ~unit.any(axis=1)
    unit[is_new] = rng.standard_normal((is_new.sum(), unit.shape[1]))
    unit /= np.linalg.norm(unit, axis=1, keepdims=True)
    children: list[tuple[int, int]] = []

    def join(first: int, second: int) -> int:
        children.append((first, second))
        return len(unit) + len(children) - 1

    def root_of(words: np.ndarray) -> int:
        if len(words) > _MOST_LINKED:
            first, second = _halves(unit[words], np.sqrt(counts[words]), rng)
            return join(root_of(words[first]), root_of(words[second]))
        nodes = words.tolist()
        if len(words) > 1:
            for first, second in linkage(unit[words], "complete", "cosine")[:, :2].astype(int):
                nodes.append(join(nodes[first], nodes[second]))
        return nodes[-1]

    root_of(np.arange(len(unit)))
    return np.array(children)


def _halves(unit: np.ndarray, weights: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """2-means with halves of equal weight, which keeps the tree shallow."""
    direction = rng.standard_normal(unit.shape[1:], np.float32)
    for _ in range(_ROUNDS):
        order = np.argsort(unit @ direction, kind="stable")
        middle = np.searchsorted(np.cumsum(weights[order]), weights.sum() / 2)
        halves = np.split(order, [np.clip(middle, 1, len(order) - 1)])
        first, second = (weights[half] @ unit[half] / weights[half].sum() for half in halves)
        direction = (second - first).astype(unit.dtype)
    return halves
