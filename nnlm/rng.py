"""Octave's `rand` and `randn` streams, bit for bit, so that a seed means the same in both.

These are the streams of Octave 6.1 and later; reference/README.md says how older releases differ.
"""

import functools
import math
import random

import numpy as np

from nnlm.options import checked

MAX_SEED = 2**32 - 1

# Marsaglia and Tsang's ziggurat: where its tail starts, each layer's area, the mantissa's range.
_TAIL = 3.6541528853610088
_INVERSE_TAIL = 0.27366123732975828
_AREA = 0.00492867323399
_MANTISSA = 2.0**53


def fresh_seed() -> int:
    return random.SystemRandom().randint(0, MAX_SEED)


def checked_seed(seed: object) -> int:
    return checked("seed", seed, "int", at_least=0, at_most=MAX_SEED)


def octave_rand(seed: int) -> np.random.Generator:
    """A generator whose `random()` is Octave's `rand` after `rand('state', seed)`."""
    *key, position = random.Random(seed).getstate()[1]  # Python seeds MT19937 as Octave does
    twister = np.random.MT19937()
    twister.state = {
        "bit_generator": "MT19937",
        "state": {"key": np.array(key, np.uint32), "pos": position},
    }
    return np.random.Generator(twister)


class OctaveRandn:
    """Call it as Octave's `randn(rows, columns)` after `randn('state', seed)`."""

    def __init__(self, seed: int) -> None:
        self._twister = octave_rand(seed).bit_generator
        self._spare = np.empty(0)

    def __call__(self, rows: int, columns: int) -> np.ndarray:
        draws = np.empty(rows * columns)
        filled = 0
        while filled < len(draws):
            if not len(self._spare):
                self._spare = self._next_draws()
            taken, self._spare = np.split(self._spare, [len(draws) - filled])
            draws[filled : filled + len(taken)] = taken
            filled += len(taken)
        return np.ascontiguousarray(draws.reshape(columns, rows).T)  # filled column by column

    def _next_draws(self) -> np.ndarray:
        """The next few thousand. A try and a uniform each use up one pair of 32-bit words."""
        width, height, threshold = _ziggurat()
        pairs = self._twister.random_raw((8192, 2)).astype(np.int64)
        bits = pairs[:, 0] | (pairs[:, 1] & 0x3FFFFF) << 32
        size = bits >> 1
        layer = size & 255
        draws = np.where(bits & 1, -size, size) * width[layer]
        accepted = size < threshold[layer]  # 99% of tries end here
        cursor = 0

        def uniform() -> float:
            nonlocal cursor
            if cursor < len(pairs):
                accepted[cursor] = False  # this pair is not a try after all
                high, low = pairs[cursor].tolist()
            else:
                high, low = self._twister.random_raw(2).tolist()
            cursor += 1
            return ((high >> 5) * 2**26 + (low >> 6)) / _MANTISSA

        for at in np.flatnonzero(~accepted).tolist():
            if at < cursor:
                continue
            cursor = at + 1
            i = layer[at]
            if i > 0:
                y = (height[i - 1] - height[i]) * uniform() + height[i]
                accepted[at] = y < _bell(draws[at])
                continue
            while not accepted[at]:
                beyond = -_INVERSE_TAIL * math.log(uniform())
                accepted[at] = -2 * math.log(uniform()) > beyond * beyond
                draws[at] = -_TAIL - beyond if size[at] & 256 else _TAIL + beyond
        return draws[accepted]


def _bell(x: float) -> float:
    return math.exp(-0.5 * x * x)  # libm, as in Octave: NumPy's exp can differ in the last bit


@functools.cache
def _ziggurat() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each layer's width, height and acceptance threshold."""
    edges = [_TAIL]
    for _ in range(254):
        edges.append(math.sqrt(-2 * math.log(_AREA / edges[-1] + _bell(edges[-1]))))
    edge = np.array([0.0, *reversed(edges)])
    width = np.r_[_AREA / _bell(_TAIL), edge[1:]] / _MANTISSA
    height = np.array([_bell(x) for x in edge])
    threshold = np.r_[_TAIL * _bell(_TAIL) / _AREA, edge[:-1] / edge[1:]] * _MANTISSA
    return width, height, threshold.astype(np.int64)
