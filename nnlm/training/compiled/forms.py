"""Lets compiled code call `maths.py` as it stands, by giving each primitive a loop."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic, overload, register_jitable

from nnlm.model import gradients, maths, primitives

SOURCES = (gradients, maths, primitives, __file__)  # of whatever is compiled with these
# Sums may be reordered, so that they vectorise. NaN and Inf keep their meaning.
OPTIONS = {"fastmath": {"contract", "reassoc", "nsz"}, "error_model": "numpy"}
_IN_ORDER = {"fastmath": {"contract"}, "error_model": "numpy"}
_LOG_2_HIGH = 0.693359375  # few bits, so that its product with a whole number is exact
_LOG_2_LOW = -2.1219444005469058e-4  # log 2 minus that

for _function in (
    maths.embed,
    maths.embed_backward,
    maths.affine,
    maths.affine_backward,
    maths.logistic,
    maths.logistic_backward,
    maths.softmax,
    maths.cross_entropy,
    maths.cross_entropy_backward,
    maths.momentum_step,
):
    register_jitable(**OPTIONS)(_function)


def _loop_for(primitive: Callable[..., Any]) -> Callable[[Any], None]:
    def register(loop: Any) -> None:
        overload(primitive, jit_options=OPTIONS, strict=False)(lambda *types: loop)

    return register


@intrinsic
def _as_float(_: Any, bits: Any, like: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        whole = context.cast(builder, args[0], bits, types.Integer.from_bitwidth(like.bitwidth))
        return builder.bitcast(whole, context.get_value_type(like))

    return like(bits, like), generate


@overload(primitives.exp, jit_options=_IN_ORDER, strict=False)
def _exp(z: Any) -> Any:
    """2^n exp(r), with a Taylor series for r. libm's exp would not vectorise."""
    real = np.dtype(z.dtype.name).type
    limits = np.finfo(real)
    mantissa, bias = limits.nmant, limits.maxexp - 1
    bound = real((bias - 2) * math.log(2))
    series = tuple(
        real(1 / math.factorial(n)) for n in range(13 if limits.bits == 64 else 7, -1, -1)
    )

    def loop(z):  # type: ignore[no-untyped-def]
        result = np.empty_like(z)
        source, target = z.reshape(-1), result.reshape(-1)
        for i in range(len(source)):
            x = source[i]
            n = np.rint(x * real(1 / math.log(2)))
            r = x - n * real(_LOG_2_HIGH) - n * real(_LOG_2_LOW)
            total = real(0)
            for term in series:
                total = total * r + term
            value = total * _as_float((np.int32(n) + bias) << mantissa, x)
            target[i] = value if abs(x) <= bound else real(0) if x < 0 else x * real(np.inf)
        return result

    return loop


@_loop_for(primitives.take_rows)
def _take_rows(table: np.ndarray, indices: np.ndarray) -> np.ndarray:
    flat = indices.reshape(-1)
    rows = np.empty((len(flat), table.shape[1]), table.dtype)
    for i in range(len(flat)):
        row = table[flat[i]]
        for j in range(len(row)):
            rows[i, j] = row[j]
    return rows.reshape(indices.shape + table.shape[1:])


@_loop_for(primitives.add_to_rows)
def _add_to_rows(matrix: np.ndarray, row: np.ndarray) -> None:
    for i in range(len(matrix)):
        for j in range(len(row)):
            matrix[i, j] += row[j]


@_loop_for(primitives.column_sums)
def _column_sums(matrix: np.ndarray) -> np.ndarray:
    sums = np.zeros(matrix.shape[1], matrix.dtype)
    for i in range(len(matrix)):
        for j in range(len(sums)):
            sums[j] += matrix[i, j]
    return sums


@_loop_for(primitives.minus_row_max)
def _minus_row_max(matrix: np.ndarray) -> np.ndarray:
    result = np.empty_like(matrix)
    for i in range(len(matrix)):
        top = matrix[i, 0]
        for j in range(matrix.shape[1]):
            top = _larger(top, matrix[i, j])
        for j in range(matrix.shape[1]):
            result[i, j] = matrix[i, j] - top
    return result


@intrinsic
def _larger(_: Any, a: Any, b: Any) -> Any:
    """Unlike `max`, this vectorises. It may pass over a NaN, which the subtraction still keeps."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        is_larger = builder.fcmp_ordered(">", *args, flags=("nnan", "nsz"))
        return builder.select(is_larger, *args, flags=("nnan", "nsz"))

    return a(a, b), generate


@_loop_for(primitives.normalise_rows)
def _normalise_rows(matrix: np.ndarray) -> None:
    for i in range(len(matrix)):
        total = matrix.dtype.type(0)
        for j in range(matrix.shape[1]):
            total += matrix[i, j]
        share = matrix.dtype.type(1) / total
        for j in range(matrix.shape[1]):
            matrix[i, j] *= share


@_loop_for(primitives.pick)
def _pick(matrix: np.ndarray, columns: np.ndarray) -> np.ndarray:
    picked = np.empty(len(matrix))
    for i in range(len(matrix)):
        picked[i] = matrix[i, columns[i]]
    return picked


@_loop_for(primitives.minus_one_hot)
def _minus_one_hot(matrix: np.ndarray, columns: np.ndarray) -> np.ndarray:
    result = matrix.copy()
    for i in range(len(matrix)):
        result[i, columns[i]] -= 1
    return result


@overload(gradients.add_gradient, jit_options=OPTIONS, strict=False)
def _add_gradient(array: Any, gradient: Any, scale: Any = 1) -> Any:
    def add_rows(array, gradient, scale=1):  # type: ignore[no-untyped-def]
        indices, values = gradient
        for i in range(len(indices)):
            row = array[indices[i]]
            for j in range(len(row)):
                row[j] += array.dtype.type(scale) * values[i, j]

    def add_all(array, gradient, scale=1):  # type: ignore[no-untyped-def]
        target, source = array.reshape(-1), gradient.reshape(-1)
        for i in range(len(target)):
            target[i] += array.dtype.type(scale) * source[i]

    return add_all if isinstance(gradient, types.Array) else add_rows
