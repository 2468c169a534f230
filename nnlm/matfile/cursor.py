"""Bounds-checked reading for the binary formats."""

import math
import struct

import numpy as np

from nnlm.matfile.refusals import cannot_hold, corrupt, cut_short
from nnlm.matfile.values import Shape, as_class


class Cursor:
    __slots__ = ("_data", "remaining")

    def __init__(self, data: memoryview) -> None:
        self._data = data
        self.remaining = len(data)

    def take(self, size: int) -> memoryview:
        """The next bytes, without a copy."""
        if size < 0:
            raise corrupt("a size is negative")
        if size > self.remaining:
            raise cannot_hold(f"{size:,} bytes") if self.remaining and size > 8 else cut_short()
        start = len(self._data) - self.remaining
        self.remaining -= size
        return self._data[start : start + size]

    def unpack(self, layout: str) -> tuple[int, ...]:
        return struct.unpack(layout, self.take(struct.calcsize(layout)))

    def expect_values(self, count: int) -> None:
        if not 0 <= count * 8 <= self.remaining:  # no value takes under 8 bytes in either format
            raise cannot_hold(f"{count:,} cells or fields")


def numbers(data: memoryview, stored: np.dtype, dtype: np.dtype, shape: Shape) -> np.ndarray:
    """A column-major array that shares the memory of `data` where it can."""
    count = math.prod(shape)
    if count * stored.itemsize != len(data):
        raise cannot_hold(f"{count:,} numbers in an array")
    return as_class(np.frombuffer(data, stored), dtype).reshape(shape, order="F")
