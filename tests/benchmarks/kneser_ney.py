"""`nnlm train` on any text beside counting: interpolated, modified Kneser-Ney 5-grams.

python -m tests.benchmarks.kneser_ney CORPUS.txt

The smoothing is that of Chen and Goodman (1999). Both models get the same words and splits.
"""

import sys
import time

import numpy as np

import nnlm
from tests.benchmarks.measure import sized


def perplexity(data, text, order=5):
    """Of `text`, a split of `data`."""
    train, end = data.train.ngrams(order), data.train.boundary
    grams = np.concatenate([train, text.ngrams(order)]).astype(np.int64)
    V, N = len(data.vocabulary), len(train)

    def numbered(longer, words):
        return np.unique(longer * V + words, return_inverse=True)[1]

    # For each length, a number for every case's last words, with its target and without.
    with_target, contexts = [numbered(0, grams[:, -1])], [np.zeros(len(grams), np.int64)]
    for n in range(2, order + 1):
        with_target.append(numbered(with_target[-1], grams[:, -n]))
        contexts.append(numbered(contexts[-1], grams[:, -n]))

    p = np.full(len(grams) - N, 1 / V)
    for n, (gram, context) in enumerate(zip(with_target, contexts, strict=True), 1):
        # An n-gram exists only if it does not reach back before its sentence's start.
        exists = (grams[:, order - n + 1 : -1] != end).all(axis=1)
        counted = exists[:N].copy()
        if n < order:  # it counts once for each word before it, unless it starts the sentence
            is_first = np.zeros(N, bool)
            is_first[np.unique(with_target[n][:N], return_index=True)[1]] = True
            counted &= is_first | ((train[:, -n] == end) & (n > 1))
        counts = np.bincount(gram[:N][counted], minlength=gram.max() + 1)
        n1, n2, n3, n4 = (max(1, np.sum(counts == k)) for k in (1, 2, 3, 4))
        y = n1 / (n1 + 2 * n2)
        cuts = np.clip([0, y, 2 - 3 * y * n3 / n2, 3 - 4 * y * n4 / n3], 0.1, [0, 1, 2, 3])
        discounts = cuts[np.minimum(counts, 3)]
        owner = np.zeros(len(counts), np.int64)
        owner[gram] = context
        total, spare = (np.bincount(owner, values)[context[N:]] for values in (counts, discounts))
        mixed = ((counts - discounts)[gram[N:]] + spare * p) / np.maximum(total, 1)
        p = np.where(exists[N:] & (total > 0), mixed, p)
    return float(np.exp(-np.log(p).mean()))


if __name__ == "__main__":
    for path in sys.argv[1:]:
        data, began = nnlm.load_dataset(path), time.perf_counter()
        ours = np.exp(nnlm.train(data, seed=1, epochs=sized(None, 1)).history.test_ce)
        seconds, theirs = time.perf_counter() - began, perplexity(data, data.test)
        print(
            f"{data.name}: {len(data.train):,} tokens; test perplexity {ours:.1f} in "
            f"{seconds:.0f} s, Kneser-Ney {theirs:.1f}, ratio {ours / theirs:.2f}",
            flush=True,
        )
