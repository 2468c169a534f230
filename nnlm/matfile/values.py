"""The values that every reader returns, and how they are built."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from nnlm.matfile.limits import MAX_DIMENSIONS
from nnlm.matfile.refusals import corrupt


@dataclass(frozen=True)
class Skipped:
    """Stands for a value of a kind that is not read, such as "sparse matrix"."""

    kind: str


Value: TypeAlias = np.ndarray | str | dict[str, "Value"] | Skipped
Shape: TypeAlias = tuple[int, ...]
Bytes: TypeAlias = bytes | bytearray | memoryview

CHAR_MATRIX = Skipped("char matrix")
COMPLEX = Skipped("complex")
FUNCTION_HANDLE = Skipped("function handle")
INVALID_TEXT = Skipped("text that is not valid Unicode")
OBJECT = Skipped("object")
SPARSE = Skipped("sparse matrix")
STRUCT_ARRAY = Skipped("struct array")

INTEGER_CLASSES = ("int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64")
_MAX_EXTENT = 1 << 56  # NumPy refuses even an empty array whose other axes overflow


def checked_shape(sizes: Sequence[int]) -> Shape:
    if not 2 <= len(sizes) <= MAX_DIMENSIONS:
        raise corrupt(f"an array has {len(sizes)} dimensions, not 2 to {MAX_DIMENSIONS}")
    if min(sizes) < 0 or math.prod(filter(None, sizes)) > _MAX_EXTENT:
        raise corrupt("an array has an impossible size")
    return tuple(sizes)


def as_class(stored: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Numbers in their class's dtype, which need not be the one they are stored in."""
    if dtype.kind == "b":
        return stored != 0
    if stored.dtype == dtype and stored.flags.aligned:
        return stored
    with np.errstate(all="ignore"):
        numbers = stored.astype(dtype)
        if dtype.kind != "f" and not np.array_equal(numbers, stored):
            raise corrupt(f"an array of {dtype} holds other numbers")
    return numbers


def text(encoded: Bytes, shape: Shape, encoding: str = "utf-8") -> str | Skipped:
    if 0 in shape:
        return ""
    if len(shape) > 2 or shape[0] > 1:
        return CHAR_MATRIX
    try:
        return str(encoded, encoding)
    except UnicodeDecodeError:
        return INVALID_TEXT  # one stray string must not spoil a whole workspace


def cell(column_major: Iterable[Value], shape: Shape) -> np.ndarray:
    return np.fromiter(column_major, object, math.prod(shape)).reshape(shape, order="F")


def decoded_name(encoded: Bytes) -> str:
    return str(encoded, "utf-8", "replace")
