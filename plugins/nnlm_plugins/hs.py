"""Hierarchical softmax: a word's probability is the product of the turns on its path."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from nnlm import Arrays, FirstGuess, NnlmError, OutputBackward, OutputSpec, option
from nnlm_plugins.clustering import learned_children
from nnlm_plugins.counted_vectors import counted_vectors
from nnlm_plugins.labelled_rows import BIAS, TABLE, log_logistic, logistic_losses, new_table
from nnlm_plugins.trees import (
    grafted,
    huffman_children,
    levels,
    node_counts,
    paths_and_codes,
    random_children,
)

_BLOCK_NODES = 1024  # at a time, so that they stay in the cache


@dataclass(frozen=True)
class HierarchicalSoftmax(FirstGuess):
    """Hierarchical softmax: each word is a leaf of a binary tree."""

    tree: str = option(
        "huffman",
        "huffman gives common words short paths; learned groups words that the text, or the --init "
        "model, shows to be alike",
        choices=("huffman", "random", "learned"),
    )

    loss_is_cross_entropy: ClassVar[bool] = True
    independent_cases: ClassVar[bool] = True

    def build_tree(self, spec: OutputSpec) -> np.ndarray:
        """(V - 1, 2): each inner node's two children. Override this to bring your own tree.

        Nodes 0 to V - 1 are the words, row i is node V + i, and the last row is the root. That is
        what the first two columns of SciPy's `linkage` hold.
        """
        if self.tree == "huffman":
            return huffman_children(spec.counts)
        if self.tree == "random":
            return random_children(len(spec.counts), spec.rng)
        return _learned_tree(spec)

    def initialise(self, spec: OutputSpec) -> Arrays:
        children = np.asarray(self.build_tree(spec))
        if children.shape != (len(spec.counts) - 1, 2):
            raise NnlmError(f"build_tree must give shape (V - 1, 2); got {children.shape}.")
        children = children.astype(np.int32)
        arrays = new_table(len(children), spec) | _tree_arrays(children)
        if spec.bias and self.first_guess == "frequencies":
            arrays[BIAS] = _log_odds(children, spec.counts)
        return arrays

    def with_more_words(self, arrays: Arrays, words: Sequence[str], counts: np.ndarray) -> Arrays:
        """The tree keeps its nodes. The new words branch off at <unk>, or at the rarest word."""
        old = arrays["tree_children"]
        known = words[: len(old) + 1]
        host = known.index("<unk>") if "<unk>" in known else int(counts[: len(known)].argmin())
        children = grafted(old, host, counts[len(known) :])
        added = len(children) - len(old)
        grown = {TABLE: np.pad(arrays[TABLE], [(added, 0), (0, 0)])}
        if BIAS in arrays:
            grown[BIAS] = np.concatenate([_log_odds(children, counts)[:added], arrays[BIAS]])
        return grown | _tree_arrays(children)

    def forward(
        self, arrays: Arrays, hidden: np.ndarray, targets: np.ndarray, rng: np.random.Generator
    ) -> tuple[float, OutputBackward]:
        losses, backward = _path_losses(arrays, hidden, targets)
        return float(losses.sum()), backward

    def target_log_probs(
        self, arrays: Arrays, hidden: np.ndarray, targets: np.ndarray
    ) -> np.ndarray:
        return -_path_losses(arrays, hidden, targets)[0]  # (B,)

    def target_ranks(
        self, arrays: Arrays, hidden: np.ndarray, targets: np.ndarray, most: int
    ) -> np.ndarray:
        from nnlm_plugins.tree_search import ranks

        table = arrays[TABLE]
        tree = arrays["tree_children"], arrays["tree_paths"], arrays["tree_codes"]
        biases = arrays.get(BIAS, np.zeros(len(table), table.dtype))
        hidden = np.ascontiguousarray(hidden, table.dtype)
        return ranks(*tree, table, biases, hidden, targets.astype(np.int64), most)

    def log_probs(self, arrays: Arrays, hidden: np.ndarray) -> np.ndarray:
        """Hand each node's probability down to its children, a level at a time."""
        children = arrays["tree_children"]
        words = len(children) + 1
        reached = np.empty((2 * words - 1, len(hidden)), hidden.dtype)  # log p of each node
        reached[-1] = 0
        scores = arrays[TABLE] @ hidden.T  # (V - 1, B)
        for level in levels(children):
            for start in range(0, len(level), _BLOCK_NODES):
                inner = level[start : start + _BLOCK_NODES]
                z = scores[inner] + arrays[BIAS][inner, None] if BIAS in arrays else scores[inner]
                light = reached[words + inner] + log_logistic(z)
                reached[children[inner, 0]] = light
                reached[children[inner, 1]] = light - z  # log s(-z) = log s(z) - z
        return reached[:words].T  # (B, V)


def _learned_tree(spec: OutputSpec) -> np.ndarray:
    import scipy.linalg  # noqa: F401 (so that the limit holds for its library of products too)
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):  # the number of cores must not change the tree
        vectors = spec.init_vectors
        if vectors is None:
            if spec.corpus is None:
                raise NnlmError("hs.tree=learned needs a text, or a model to start from.")
            vectors = counted_vectors(spec.corpus, len(spec.counts), spec.rng)
        return learned_children(vectors, spec.counts, spec.rng)


def _tree_arrays(children: np.ndarray) -> Arrays:
    paths, codes = paths_and_codes(children)
    return {"tree_children": children, "tree_paths": paths, "tree_codes": codes}


def _log_odds(children: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """(V - 1,): the biases with which each turn is taken as often as in the text."""
    below = node_counts(children, counts)[children]  # (V - 1, 2)
    return np.log(below[:, 0] / below[:, 1])


def _path_losses(
    arrays: Arrays, hidden: np.ndarray, targets: np.ndarray
) -> tuple[np.ndarray, OutputBackward]:
    labels = arrays["tree_codes"][targets] == 0  # (B, depth): 1 - code bit
    return logistic_losses(arrays, hidden, arrays["tree_paths"][targets], labels)
