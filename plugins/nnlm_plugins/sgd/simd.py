"""A whole row as one value inside Numba code, so that it lives in vector registers.

A table is a 1-D array of records with one field of fixed width (see `as_table`). The width is
thus part of the type, and Numba compiles and caches a kernel for each width that it meets.
Numba's cache does not see edits to this file: after one, touch `update.py`.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 16  # rows are padded to a multiple of this: one cache line of float32
_CACHE_LINE = 64
_FAST = ("contract", "reassoc", "nsz", "arcp")  # not nnan or ninf: divergence must show
_INT32 = ir.IntType(32)


def padded(matrix: np.ndarray) -> np.ndarray:
    """A copy whose rows start on cache lines and end in zeros, which training leaves zero."""
    rows, width = len(matrix), -(-matrix.shape[1] // LANES) * LANES
    memory = np.zeros(rows * width + _CACHE_LINE, matrix.dtype)
    start = -memory.ctypes.data % _CACHE_LINE // matrix.itemsize
    result = memory[start : start + rows * width].reshape(rows, width)
    result[:, : matrix.shape[1]] = matrix
    return result


def as_table(matrix: np.ndarray) -> np.ndarray:
    """A view of a `padded` matrix for `load` and `store`."""
    return matrix.view([("row", matrix.dtype, matrix.shape[1])])[:, 0]


class Row(types.Type):
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Row({dtype} x {width})")


@register_model(Row)
class _RowModel(models.PrimitiveModel):
    def __init__(self, manager: Any, row: Row) -> None:
        element = manager.lookup(row.dtype).get_value_type()
        super().__init__(manager, row, ir.VectorType(element, row.width))


def _row_of(table: Any) -> Row:
    """A record table's rows are its records; a flat array's are any LANES values side by side."""
    if not isinstance(table.dtype, types.Record):
        return Row(table.dtype, LANES)
    field = table.dtype.typeof("row")
    return Row(field.dtype, field.shape[0])


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    table, index = signature.args[:2]
    data = context.make_array(table)(context, builder, args[0]).data
    element = builder.gep(data, [context.cast(builder, args[1], index, types.intp)])
    return builder.bitcast(element, context.get_value_type(_row_of(table)).as_pointer())


def _pick(builder: Any, vector: Any, lanes: Any) -> Any:
    mask = ir.Constant(ir.VectorType(_INT32, len(lanes)), list(lanes))
    return builder.shuffle_vector(vector, vector, mask)


def _spread(context: Any, builder: Any, value: Any, kind: Any, row: Row) -> Any:
    """A scalar in every lane."""
    empty = ir.Constant(context.get_value_type(row), None)
    first = builder.insert_element(empty, context.cast(builder, value, kind, row.dtype), _INT32(0))
    return _pick(builder, first, [0] * row.width)


@intrinsic
def load(_: Any, table: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return _row_of(table)(table, index), generate


@intrinsic
def store(_: Any, table: Any, index: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=4)

    return types.void(table, index, row), generate


@intrinsic
def zero_row(_: Any, table: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return ir.Constant(context.get_value_type(signature.return_type), None)

    return _row_of(table)(table), generate


@intrinsic
def add_scaled(_: Any, row: Any, scale: Any, other: Any) -> Any:
    """row + scale * other"""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        product = builder.fmul(_spread(context, builder, args[1], scale, row), args[2], flags=_FAST)
        return builder.fadd(args[0], product, flags=_FAST)

    return row(row, scale, other), generate


@intrinsic
def dot(_: Any, row: Any, other: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        total = None
        for start in range(0, row.width, LANES):
            parts = (_pick(builder, arg, range(start, start + LANES)) for arg in args)
            product = builder.fmul(*parts, flags=_FAST)
            total = product if total is None else builder.fadd(total, product, flags=_FAST)
        return _reduce(builder, builder.fadd, total)

    return row.dtype(row, other), generate


@intrinsic
def prefetch(_: Any, table: Any, index: Any) -> Any:
    """Start fetching a row that is about to be changed."""
    row = _row_of(table)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        start = builder.bitcast(_address(context, builder, signature, args), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT32, _INT32, _INT32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for offset in range(0, row.width * row.dtype.bitwidth // 8, _CACHE_LINE):
            line = builder.gep(start, [_INT32(offset)])
            builder.call(function, [line, _INT32(1), _INT32(3), _INT32(1)])  # write, keep, data

    return types.void(table, index), generate


@intrinsic
def logistic_errors(_: Any, scores: Any, signs: Any, count: Any, rate: Any) -> Any:
    """For the first `count` lanes: rate * (label - s(score)), and the loss, linear + log(factor).

    With m = sign * score and e = exp(-|m|), a lane's loss is max(-m, 0) + log(1 + e).
    """
    result = types.Tuple([scores, scores.dtype, scores.dtype])

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = context.get_value_type(scores)
        zero, one = vector(0.0), vector(1.0)
        limit = _spread(context, builder, args[2], count, scores)
        in_use = builder.fcmp_ordered("<", vector([float(lane) for lane in range(LANES)]), limit)
        margin = builder.select(in_use, builder.fmul(args[0], args[1]), zero)
        is_wrong = builder.fcmp_unordered("<", margin, zero)  # NaN goes into the loss
        flipped = builder.fsub(zero, margin)
        e = _exp(builder, builder.select(is_wrong, margin, flipped), scores.dtype.bitwidth)
        total = builder.fadd(one, e)
        miss = builder.fdiv(builder.select(is_wrong, one, e), total)  # s(-m)
        step = builder.fmul(
            miss, builder.fmul(args[1], _spread(context, builder, args[3], rate, scores))
        )
        linear = _reduce(builder, builder.fadd, builder.select(is_wrong, flipped, zero))
        factor = _reduce(builder, builder.fmul, builder.select(in_use, total, one))
        return context.make_tuple(builder, result, [step, linear, factor])

    return result(scores, signs, count, rate), generate


def _exp(builder: Any, x: Any, bits: int) -> Any:
    """exp(x) for x <= 0, as 2^n exp(r) with a Taylor series for r. libm has no vector form."""
    vector, integers = x.type, ir.VectorType(ir.IntType(bits), LANES)
    mantissa, terms = (23, 7) if bits == 32 else (52, 14)
    floor = vector(-40.0)  # far below rounding error, and far above the slow subnormal numbers
    x = builder.select(builder.fcmp_ordered(">", x, floor), x, floor)
    rounded = builder.fsub(builder.fmul(x, vector(1 / math.log(2))), vector(0.5))
    n = builder.fptosi(rounded, integers)
    r = builder.fsub(
        x, builder.fmul(builder.sitofp(n, vector), vector(math.log(2)), flags=_FAST), flags=_FAST
    )
    series = vector(1 / math.factorial(terms - 1))
    for power in reversed(range(terms - 1)):
        product = builder.fmul(series, r, flags=_FAST)
        series = builder.fadd(product, vector(1 / math.factorial(power)), flags=_FAST)
    exponent = builder.shl(n, integers(mantissa))
    return builder.bitcast(builder.add(builder.bitcast(series, integers), exponent), vector)


def _reduce(builder: Any, operation: Any, vector: Any) -> Any:
    """Combine the LANES values of a vector, half against half."""
    for half in (8, 4, 2, 1):
        low, high = range(half), range(half, 2 * half)
        vector = operation(_pick(builder, vector, low), _pick(builder, vector, high))
    return builder.extract_element(vector, _INT32(0))
