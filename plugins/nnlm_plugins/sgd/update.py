"""The deterministic half of the compiled trainer: SGD on given windows and noise words.

In every pair the window's centre is the target, as in word2vec.c. So all of a skip-gram window's
examples use the same output rows, which stay in the cache.
"""

import math

import numpy as np

from nnlm import compiled
from nnlm_plugins.sgd import logistic, simd
from nnlm_plugins.sgd.logistic import scores_to_steps
from nnlm_plugins.sgd.simd import LANES, add_scaled, dot, load, prefetch, store, zero_row

_LOOK_AHEAD = 2  # windows


@compiled(logistic, simd, nogil=True, error_model="numpy")
def train_windows(
    inputs: np.ndarray,
    outputs: np.ndarray,
    places: np.ndarray,
    words: np.ndarray,
    centre: np.ndarray,
    first: np.ndarray,
    stop: np.ndarray,
    noise: np.ndarray,
    paths: np.ndarray,
    codes: np.ndarray,
    is_cbow: bool,
    is_mean: bool,
    learns_inputs: bool,
    learns_outputs: bool,
    rate: float,
) -> tuple[float, int]:
    """Update both tables in place. Returns the summed loss and the number of examples.

    HS has `paths` and `codes`, and `noise` with no columns; NS has the reverse. `places` has
    this thread's row of `outputs` for each node of the tree.
    """
    is_hs = noise.shape[1] == 0
    most_rows = max(paths.shape[1], 1 + noise.shape[1])
    rows = np.empty(most_rows, np.uint32)
    signs, steps = np.zeros((2, most_rows + LANES), inputs["row"].dtype)  # sign: +1 for label 1
    loss = 0.0
    odds = 1.0
    examples = 0

    for i in range(len(centre)):
        if i + _LOOK_AHEAD < len(centre):
            ahead = centre[i + _LOOK_AHEAD]
            prefetch(inputs, words[min(ahead + 4, len(words) - 1)])
            if is_hs:
                for depth in range(8, paths.shape[1]):  # the top of the tree is in the cache
                    if paths[words[ahead], depth] >= 0:
                        prefetch(outputs, places[paths[words[ahead], depth]])
            else:
                prefetch(outputs, words[ahead])
                for k in range(noise.shape[1]):
                    prefetch(outputs, noise[i + _LOOK_AHEAD, k])

        target = words[centre[i]]
        count = 0
        if is_hs:
            while count < paths.shape[1] and paths[target, count] >= 0:
                rows[count] = places[paths[target, count]]
                signs[count] = 1 - 2 * codes[target, count]
                count += 1
        else:
            rows[0] = target
            signs[0] = 1
            count = 1
            for k in range(noise.shape[1]):
                rows[count] = noise[i, k]
                signs[count] = -1
                count += noise[i, k] != target

        size = stop[i] - first[i] - 1  # words around the centre
        for example in range(1 if is_cbow else size):
            # The input words are the j-th around the centre, for j from `low` up to `high`.
            low, high = (0, size) if is_cbow else (example, example + 1)
            share = 1 / size if is_mean else 1.0
            x = zero_row(inputs)
            for j in range(first[i] + low, first[i] + high):
                x = add_scaled(x, share, load(inputs, words[j + (j >= centre[i])]))

            # All scores come first: a noise word can repeat, and must not see its own update.
            for k in range(count):
                steps[k] = dot(x, load(outputs, rows[k]))
            for k in range(0, count, LANES):
                linear, factor = scores_to_steps(steps, signs, k, count, rate)
                loss, odds = loss + linear, odds * factor
                if odds > 1e200:  # one logarithm serves hundreds of examples
                    loss = loss + math.log(odds)
                    odds = 1.0
            g = zero_row(inputs)
            if is_hs and learns_outputs:  # a path repeats no row, so one pass does both
                for k in range(count):
                    row = load(outputs, rows[k])
                    g = add_scaled(g, steps[k], row)
                    store(outputs, rows[k], add_scaled(row, steps[k], x))
            else:
                for k in range(count):
                    g = add_scaled(g, steps[k], load(outputs, rows[k]))
                for k in range(count if learns_outputs else 0):
                    store(outputs, rows[k], add_scaled(load(outputs, rows[k]), steps[k], x))

            # Under the mean each word takes all of g, as in word2vec.c: a larger step, no more.
            for j in range(first[i] + low, first[i] + (high if learns_inputs else low)):
                word = words[j + (j >= centre[i])]
                store(inputs, word, add_scaled(load(inputs, word), 1, g))
            examples += 1
    return loss + math.log(odds), examples
