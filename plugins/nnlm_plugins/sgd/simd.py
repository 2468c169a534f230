"""A whole row as one value inside Numba code, so that it lives in vector registers.

A table is a 1-D array of records with one field of fixed width (see `as_table`). The width is
thus part of the type, and Numba compiles and caches a kernel for each width that it meets.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 16  # values in a vector, and one cache line of float32
FAST = ("contract", "reassoc", "nsz", "arcp")  # not nnan or ninf: divergence must show
_CACHE_LINE = 64
_INT32 = ir.IntType(32)


def padded(matrix: np.ndarray, spare_rows: int = 0) -> np.ndarray:
    """A copy whose rows start on cache lines and end in zeros, which training leaves zero."""
    rows = len(matrix) + spare_rows
    width = -(-matrix.shape[1] // LANES) * LANES
    memory = np.zeros(rows * width + _CACHE_LINE, matrix.dtype)
    start = -memory.ctypes.data % _CACHE_LINE // matrix.itemsize
    result = memory[start : start + rows * width].reshape(rows, width)
    result[: len(matrix), : matrix.shape[1]] = matrix
    return result


def as_table(matrix: np.ndarray) -> np.ndarray:
    """A view of a `padded` matrix for `load` and `store`."""
    return matrix.view([("row", matrix.dtype, matrix.shape[1])])[:, 0]


class Row(types.Type):
    """Several short vectors. LLVM would break one long vector into scalars between loops."""

    def __init__(self, table: Any) -> None:
        field = table.dtype.typeof("row")
        self.dtype = field.dtype
        self.vectors = field.shape[0] // LANES
        super().__init__(f"Row({self.dtype} x {self.vectors} x {LANES})")


@register_model(Row)
class _RowModel(models.PrimitiveModel):
    def __init__(self, manager: Any, row: Row) -> None:
        vector = ir.VectorType(manager.lookup(row.dtype).get_value_type(), LANES)
        super().__init__(manager, row, ir.ArrayType(vector, row.vectors))


@intrinsic
def load(_: Any, table: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        addresses = _addresses(context, builder, signature, args)
        return cgutils.pack_array(builder, [builder.load(at, align=4) for at in addresses])

    return Row(table)(table, index), generate


@intrinsic
def store(_: Any, table: Any, index: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        for i, at in enumerate(_addresses(context, builder, signature, args)):
            builder.store(builder.extract_value(args[2], i), at, align=4)

    return types.void(table, index, row), generate


@intrinsic
def prefetch(_: Any, table: Any, index: Any) -> Any:
    """Start fetching a row that is about to be changed."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT32, _INT32, _INT32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for at in _addresses(context, builder, signature, args):
            line = builder.bitcast(at, cgutils.voidptr_t)
            builder.call(function, [line, _INT32(1), _INT32(3), _INT32(1)])  # write, keep, data

    return types.void(table, index), generate


@intrinsic
def zero_row(_: Any, table: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return ir.Constant(context.get_value_type(signature.return_type), None)

    return Row(table)(table), generate


@intrinsic
def add_scaled(_: Any, row: Any, scale: Any, other: Any) -> Any:
    """row + scale * other"""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        factor = spread(builder, context.cast(builder, args[1], scale, row.dtype))
        sums = [
            builder.fadd(a, builder.fmul(factor, b, flags=FAST), flags=FAST)
            for a, b in _side_by_side(builder, args[0], args[2])
        ]
        return cgutils.pack_array(builder, sums)

    return row(row, scale, other), generate


@intrinsic
def dot(_: Any, row: Any, other: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        total, *rest = (builder.fmul(*pair, flags=FAST) for pair in _side_by_side(builder, *args))
        for product in rest:
            total = builder.fadd(total, product, flags=FAST)
        return across_lanes(builder, builder.fadd, total)

    return row.dtype(row, other), generate


def spread(builder: Any, value: Any) -> Any:
    """A scalar in every lane."""
    empty = ir.Constant(ir.VectorType(value.type, LANES), None)
    return _pick(builder, builder.insert_element(empty, value, _INT32(0)), [0] * LANES)


def across_lanes(builder: Any, operation: Callable[..., Any], vector: Any) -> Any:
    """Combine a vector's values, half against half."""
    for half in (8, 4, 2, 1):
        low, high = range(half), range(half, 2 * half)
        vector = operation(_pick(builder, vector, low), _pick(builder, vector, high))
    return builder.extract_element(vector, _INT32(0))


def _pick(builder: Any, vector: Any, lanes: Iterable[int]) -> Any:
    mask = list(lanes)
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT32, len(mask))(mask))


def _side_by_side(builder: Any, *rows: Any) -> Iterable[tuple[Any, ...]]:
    return zip(*(cgutils.unpack_tuple(builder, row) for row in rows), strict=True)


def _addresses(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    """Of each vector of `table[index]`, which are the first two arguments."""
    table, index = signature.args[:2]
    data = context.make_array(table)(context, builder, args[0]).data
    record = builder.gep(data, [context.cast(builder, args[1], index, types.intp)])
    row = context.get_value_type(Row(table))
    first = builder.bitcast(record, row.element.as_pointer())
    return [builder.gep(first, [_INT32(i)]) for i in range(row.count)]
