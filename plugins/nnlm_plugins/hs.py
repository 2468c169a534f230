"""Hierarchical softmax: a word's probability is the product of the turns on its path."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from nnlm import Arrays, OutputBackward, OutputSpec
from nnlm_plugins.huffman import huffman_children, huffman_paths, levels
from nnlm_plugins.labelled_rows import all_scores, log_logistic, logistic_losses, new_table


@dataclass(frozen=True)
class HierarchicalSoftmax:
    """Hierarchical softmax over a Huffman tree of the word counts."""

    loss_is_cross_entropy: ClassVar[bool] = True

    def initialise(self, spec: OutputSpec) -> Arrays:
        children = huffman_children(spec.counts)
        paths, codes = huffman_paths(children)
        tree = {"tree_children": children, "tree_paths": paths, "tree_codes": codes}
        return new_table(len(children), spec) | tree

    def forward(
        self, arrays: Arrays, hidden: np.ndarray, targets: np.ndarray, rng: np.random.Generator
    ) -> tuple[float, OutputBackward]:
        labels = arrays["tree_codes"][targets] == 0  # (B, depth): 1 - code bit
        return logistic_losses(arrays, hidden, arrays["tree_paths"][targets], labels)

    def log_probs(self, arrays: Arrays, hidden: np.ndarray) -> np.ndarray:
        """Hand each node's probability down to its children, a level at a time."""
        children = arrays["tree_children"]
        words = len(children) + 1
        scores = np.ascontiguousarray(all_scores(arrays, hidden).T)  # (V - 1, B)
        log_light = log_logistic(scores)
        log_heavy = log_light - scores  # log s(-z) = log s(z) - z
        reached = np.zeros((2 * words - 1, len(hidden)), hidden.dtype)  # log p of each node
        for inner in levels(children):
            reached[children[inner, 0]] = reached[words + inner] + log_light[inner]
            reached[children[inner, 1]] = reached[words + inner] + log_heavy[inner]
        return reached[:words].T  # (B, V)
