"""Hierarchical softmax: a word's probability is the product of the turns on its path."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from nnlm import Arrays, FirstGuess, NnlmError, OutputBackward, OutputSpec, option
from nnlm_plugins.clustering import learned_children
from nnlm_plugins.labelled_rows import BIAS, TABLE, log_logistic, logistic_losses, new_table
from nnlm_plugins.trees import (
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
        "huffman gives common words short paths; learned groups words that the --init model finds "
        "alike",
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
        if spec.init_vectors is None:
            raise NnlmError("hs.tree=learned clusters the words of a trained model. Give --init.")
        return learned_children(spec.init_vectors, spec.counts, spec.rng)

    def initialise(self, spec: OutputSpec) -> Arrays:
        children = np.asarray(self.build_tree(spec))
        if children.shape != (len(spec.counts) - 1, 2):
            raise NnlmError(f"build_tree must give shape (V - 1, 2); got {children.shape}.")
        children = children.astype(np.int32)
        paths, codes = paths_and_codes(children)
        arrays = new_table(len(children), spec)
        if spec.bias and self.first_guess == "frequencies":
            below = node_counts(children, spec.counts)[children]  # (V - 1, 2)
            arrays[BIAS] = np.log(below[:, 0] / below[:, 1])
        return arrays | {"tree_children": children, "tree_paths": paths, "tree_codes": codes}

    def forward(
        self, arrays: Arrays, hidden: np.ndarray, targets: np.ndarray, rng: np.random.Generator
    ) -> tuple[float, OutputBackward]:
        losses, backward = _path_losses(arrays, hidden, targets)
        return float(losses.sum()), backward

    def target_log_probs(
        self, arrays: Arrays, hidden: np.ndarray, targets: np.ndarray
    ) -> np.ndarray:
        return -_path_losses(arrays, hidden, targets)[0]  # (B,)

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


def _path_losses(
    arrays: Arrays, hidden: np.ndarray, targets: np.ndarray
) -> tuple[np.ndarray, OutputBackward]:
    labels = arrays["tree_codes"][targets] == 0  # (B, depth): 1 - code bit
    return logistic_losses(arrays, hidden, arrays["tree_paths"][targets], labels)
