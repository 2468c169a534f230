"""Binary trees. Nodes 0 to V - 1 are the words; inner node i is node V + i; the root is last."""

import heapq

import numpy as np

from nnlm import NnlmError
from nnlm_plugins.labelled_rows import SKIP


def huffman_children(counts: np.ndarray) -> np.ndarray:
    """(V - 1, 2): each inner node's lighter child (bit 0) and heavier child (bit 1).

    On a tie, the lower-numbered node counts as lighter.
    """
    heap = [(count, node) for node, count in enumerate(counts.tolist())]
    heapq.heapify(heap)
    children = []
    for node in range(len(counts), 2 * len(counts) - 1):
        (light_count, light) = heapq.heappop(heap)
        (heavy_count, heavy) = heapq.heappop(heap)
        children.append((light, heavy))
        heapq.heappush(heap, (light_count + heavy_count, node))
    return np.array(children, np.int32)


def random_children(words: int, rng: np.random.Generator) -> np.ndarray:
    """A balanced tree, with the words in random places."""
    return np.concatenate([rng.permutation(words), np.arange(words, 2 * words - 2)]).reshape(-1, 2)


def grafted(children: np.ndarray, host: int, new_counts: np.ndarray) -> np.ndarray:
    """The tree with a Huffman tree of some new words beside the word `host`.

    The new words are numbered after the old ones, and the new inner nodes before the old ones.
    """
    old_words = len(children) + 1
    added = len(new_counts)
    joint = old_words + 2 * added - 1  # the node above the host and the new words
    branch = huffman_children(new_counts).reshape(-1, 2) + old_words
    trunk = np.where(children < old_words, children, children + 2 * added)
    trunk[children == host] = joint
    return np.vstack([branch, [joint - 1, host], trunk]).astype(np.int32)


def levels(children: np.ndarray) -> list[np.ndarray]:
    """The inner nodes at each depth, from the root down."""
    words = len(children) + 1
    if not np.array_equal(np.sort(children, axis=None), np.arange(2 * words - 2)):
        raise NnlmError("This is not a tree: each node but the root must be a child exactly once.")
    found = []
    level = np.array([len(children) - 1])
    while len(level):
        found.append(level)
        below = children[level].ravel()
        level = below[below >= words] - words
    if sum(map(len, found)) < len(children):
        raise NnlmError("This is not a tree: some nodes cannot be reached from the last, its root.")
    return found


def node_counts(children: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """(2 V - 1,): for each node, the total count of the words below it."""
    totals = np.concatenate([counts, np.zeros(len(children), counts.dtype)])
    for inner in reversed(levels(children)):
        totals[len(counts) + inner] = totals[children[inner]].sum(axis=1)
    return totals


def paths_and_codes(children: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(V, depth) each: inner nodes from the root to each word, padded with SKIP; and bits."""
    words = len(children) + 1
    by_depth = levels(children)
    paths = np.full((2 * words - 1, len(by_depth)), SKIP, np.int32)
    codes = np.zeros(paths.shape, np.int8)
    for depth, inner in enumerate(by_depth):
        for bit in (0, 1):
            child = children[inner, bit]
            paths[child], codes[child] = paths[words + inner], codes[words + inner]
            paths[child, depth] = inner
            codes[child, depth] = bit
    return paths[:words].copy(), codes[:words].copy()
