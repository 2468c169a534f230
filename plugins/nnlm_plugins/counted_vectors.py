"""Word vectors from counts alone (after Lebret and Collobert, 2014), for a tree."""

from typing import Any

import numpy as np

from nnlm import Corpus

_SIZE = 64
_WEIGHTS = (1.0, 0.5)  # of the word one place before, and two
_RARITY_POWER = 0.15
_BLOCK, _MOST_BLOCKS = 1 << 20, 16  # tokens; a longer text is sampled


def counted_vectors(corpus: Corpus, words: int, rng: np.random.Generator) -> np.ndarray:
    """(V, at most 64). Two words are alike if the same words come before them."""
    from scipy import sparse
    from sklearn.utils.extmath import randomized_svd

    blocks = corpus.blocks(_BLOCK)
    blocks = blocks[:: -(-len(blocks) // _MOST_BLOCKS)]
    tables = []
    for gap, weight in enumerate(_WEIGHTS, 1):
        counts = sparse.csr_array((words, words), dtype=np.float32)
        for block in blocks:
            ngrams = corpus.part(*block).ngrams(gap + 1)
            pairs = np.ones(len(ngrams), np.float32), (ngrams[:, -1], ngrams[:, 0])
            counts += sparse.csr_array(pairs, shape=(words, words))
        tables.append(weight * _root_shares(counts.tocoo()))
    size = min(_SIZE, words)
    seed = int(rng.integers(2**32))
    directions, lengths, _ = randomized_svd(sparse.hstack(tables, "csr"), size, random_state=seed)
    return directions * np.sqrt(lengths)


def _root_shares(counts: Any) -> Any:
    """Each word's distribution of earlier words, as its square root. Rare ones count a bit more.

    On validation text this made better trees than pointwise mutual information did.
    """
    shares = counts.data / counts.sum(axis=1)[counts.row]
    rarities = counts.sum() / counts.sum(axis=0)[counts.col]
    counts.data = np.sqrt(shares) * rarities**_RARITY_POWER
    return counts
