"""The random half of the compiled trainer: which words stay, their windows, their noise words.

Every draw is a hash of the epoch's key and a position in the corpus, so it does not depend on
which thread makes it, or when.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from nnlm import compiled

_LOW_32 = np.uint64(2**32 - 1)
_32 = np.uint64(32)
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_MARGIN = 32  # windows look this many times `window` tokens past a chunk's ends


class Windows(NamedTuple):
    """Window i is `words[first[i]:stop[i]]`, around `words[centre[i]]`. None is a lone word."""

    words: np.ndarray
    centre: np.ndarray
    first: np.ndarray
    stop: np.ndarray


@njit(inline="always")
def _random_bits(key: np.uint64, counter: int) -> np.uint64:
    """SplitMix64's output at one point of its stream."""
    z = key + np.uint64(counter) * _GOLDEN
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


def as_thresholds(probabilities: np.ndarray) -> np.ndarray:
    """32 random bits are at most the threshold with that probability."""
    return (probabilities * (2**32 - 1)).astype(np.uint32)


@compiled(nogil=True)
def cut_windows(
    tokens: np.ndarray,
    offsets: np.ndarray,
    start: int,
    stop: int,
    keep: np.ndarray,
    least_radius: int,
    window: int,
    key: np.uint64,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The fields of `Windows` for the centres among `tokens[start:stop]`."""
    low = max(start - _MARGIN * window, 0)
    high = min(stop + _MARGIN * window, len(tokens))
    words = np.empty(high - low, np.int32)
    radii = np.empty(high - low, np.int32)
    centres, firsts, stops = np.empty((3, stop - start), np.int32)
    kept = count = 0
    sentence = np.searchsorted(offsets, start, "right") - 1
    while offsets[sentence] < stop:
        sentence_first = kept
        for position in range(max(offsets[sentence], low), min(offsets[sentence + 1], high)):
            bits = _random_bits(key, position)
            extra = ((bits >> _32) * np.uint64(window - least_radius + 1)) >> _32
            words[kept] = tokens[position]
            radii[kept] = least_radius + np.int64(extra) if start <= position < stop else 0
            kept += (bits & _LOW_32) <= keep[tokens[position]]  # no branch to mispredict
        if kept - sentence_first > 1:
            for centre in range(sentence_first, kept):
                if radii[centre]:
                    centres[count] = centre
                    firsts[count] = max(centre - radii[centre], sentence_first)
                    stops[count] = min(centre + radii[centre] + 1, kept)
                    count += 1
        sentence += 1
    return words[:kept], centres[:count], firsts[:count], stops[:count]


@compiled()
def alias_table(q: np.ndarray) -> np.ndarray:
    """(V, 2): Walker's table. Pick a row; keep it up to its threshold, else take its alias."""
    share = q * len(q)
    table = np.empty((len(q), 2), np.uint32)
    short, tall = np.empty((2, len(q)), np.int64)  # two stacks of words
    shorts = talls = 0
    for word in range(len(q)):
        table[word, 0] = 2**32 - 1
        table[word, 1] = word
        if share[word] < 1:
            short[shorts] = word
            shorts = shorts + 1
        else:
            tall[talls] = word
            talls = talls + 1
    while shorts and talls:
        word, donor = short[shorts - 1], tall[talls - 1]
        table[word, 0] = share[word] * (2**32 - 1)
        table[word, 1] = donor
        share[donor] -= 1 - share[word]
        if share[donor] < 1:
            short[shorts - 1] = donor
            talls = talls - 1
        else:
            shorts -= 1
    return table


@compiled(nogil=True)
def draw_noise(
    table: np.ndarray, start: int, count: int, negatives: int, key: np.uint64
) -> np.ndarray:
    """(count, negatives) words, for the windows of the chunk that begins at token `start`."""
    noise = np.empty(count * negatives, np.int32)
    for i in range(len(noise)):
        bits = _random_bits(key, start * negatives + i)
        word = ((bits >> _32) * np.uint64(len(table))) >> _32
        alias = np.uint64(table[word, 1])
        noise[i] = word if (bits & _LOW_32) <= table[word, 0] else alias
    return noise.reshape(count, negatives)
