"""Lets compiled code call `maths.py` and `rules.py` as they stand: each primitive gets a loop."""

import inspect
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic, overload, register_jitable
from numba.np.unsafe.ndarray import to_fixed_tuple

from nnlm.compiling import compiled
from nnlm.model import by_word, gradients, maths, primitives
from nnlm.model.protocols import EMBEDDINGS, Arrays
from nnlm.training import rules

# Of whatever is compiled with these.
SOURCES = (by_word, gradients, maths, primitives, rules, __file__)
# Sums may be reordered, so that they vectorise. NaN and Inf keep their meaning.
OPTIONS = {"fastmath": {"contract", "reassoc", "nsz"}, "error_model": "numpy"}
EXACT: dict[str, Any] = {"fastmath": False, "error_model": "numpy"}  # rounds just as NumPy does
_IN_ORDER = {"fastmath": {"contract"}, "error_model": "numpy"}
_LOG_2_HIGH = 0.693359375  # few bits, so that its product with a whole number is exact
_LOG_2_LOW = -2.1219444005469058e-4  # log 2 minus that

for _, _function in inspect.getmembers(maths, inspect.isfunction):
    if _function.__module__ == maths.__name__:
        register_jitable(**OPTIONS)(_function)
for _primitive in (
    primitives.pick,
    primitives.minus_one_hot,
    by_word.affine,
    by_word.affine_backward,
):
    register_jitable(**OPTIONS)(_primitive)
for _step in (*rules.STEPS.values(), rules.adam_direction):
    register_jitable(**EXACT)(_step)


def _loop_for(primitive: Callable[..., Any]) -> Callable[[Any], Any]:
    def register(loop: Any) -> Any:
        overload(primitive, jit_options=OPTIONS, strict=False)(lambda *types: loop)
        return loop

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
    mantissa = limits.nmant
    bias = limits.maxexp - 1
    bound = real((bias - 2) * math.log(2))
    degree = 13 if limits.bits == 64 else 7
    series = tuple(real(1 / math.factorial(n)) for n in range(degree, -1, -1))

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


@_loop_for(primitives.tanh)
def _tanh(z: np.ndarray) -> np.ndarray:
    return 2 / (1 + primitives.exp(-2 * z)) - 1


@_loop_for(primitives.matmul)
def _matmul(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a @ b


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


@_loop_for(primitives.row_sums)
def _row_sums(matrix: np.ndarray) -> np.ndarray:
    sums = np.empty(len(matrix), matrix.dtype)
    for i in range(len(matrix)):
        total = matrix.dtype.type(0)
        for j in range(matrix.shape[1]):
            total += matrix[i, j]
        sums[i] = total
    return sums


@_loop_for(primitives.normalise_rows)
def _normalise_rows(matrix: np.ndarray) -> None:
    for i, total in enumerate(primitives.row_sums(matrix)):
        share = matrix.dtype.type(1) / total
        for j in range(matrix.shape[1]):
            matrix[i, j] *= share


@_loop_for(gradients.add_rows)
def _add_rows(array: np.ndarray, indices: np.ndarray, values: np.ndarray) -> None:
    for i in range(len(indices)):
        row = array[indices[i]]
        for j in range(len(row)):
            row[j] += values[i, j]


@_loop_for(primitives.distinct_in_columns)
def _distinct_in_columns(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """It hashes, and does not sort."""
    cases, columns = matrix.shape
    values = np.empty(matrix.size, matrix.dtype)
    starts = np.zeros(columns + 1, np.int64)
    places = np.empty((cases, columns), np.int64)
    slots = np.full(4 * cases + 1, -1)  # places in `values`; those of earlier columns are free
    count = 0
    for column in range(columns):
        for case in range(cases):
            value = matrix[case, column]
            slot = value * 7919 % len(slots)
            while slots[slot] >= starts[column] and values[slots[slot]] != value:
                slot = (slot + 1) % len(slots)
            if slots[slot] < starts[column]:
                slots[slot] = count
                values[count] = value
                count += 1
            places[case, column] = slots[slot]
        starts[column + 1] = count
    return values[:count], starts, places


@_loop_for(primitives.sums_of_rows)
def _sums_of_rows(table: np.ndarray, rows: np.ndarray) -> np.ndarray:
    sums = np.empty((len(rows), table.shape[1]), table.dtype)
    for i in range(len(rows)):
        total = sums[i]
        row = table[rows[i, 0]]
        for j in range(len(row)):
            total[j] = row[j]
        for k in range(1, rows.shape[1]):
            row = table[rows[i, k]]
            for j in range(len(row)):
                total[j] += row[j]
    return sums


@_loop_for(primitives.sums_of_rows_backward)
def _sums_of_rows_backward(d_sums: np.ndarray, rows: np.ndarray, length: int) -> np.ndarray:
    d_table = np.zeros((length, d_sums.shape[1]), d_sums.dtype)
    for i in range(len(rows)):
        row = d_sums[i]
        for k in range(rows.shape[1]):
            total = d_table[rows[i, k]]
            for j in range(len(row)):
                total[j] += row[j]
    return d_table


def apply_rule(weights: Any, memory: rules.Memory, gradient: Any, rule: rules.Rule) -> None:
    """Take a step in place. Only compiled code calls this and the next two."""


@overload(apply_rule, jit_options=EXACT, strict=False)
def _apply_rule(weights: Any, memory: Any, gradient: Any, rule: Any) -> Any:
    """On flat arrays. Tuples cannot be unpacked in a loop, so there is one for each length."""
    step = rules.STEPS[rule.instance_class]

    def with_one(weights, memory, gradient, rule):  # type: ignore[no-untyped-def]
        (first,) = memory
        for i in range(len(weights)):
            weights[i], (first[i],) = step(weights[i], (first[i],), gradient[i], rule)

    def with_two(weights, memory, gradient, rule):  # type: ignore[no-untyped-def]
        first, second = memory
        for i in range(len(weights)):
            remembered = first[i], second[i]
            weights[i], (first[i], second[i]) = step(weights[i], remembered, gradient[i], rule)

    return with_one if len(memory) == 1 else with_two


def flat_range(memory: rules.Memory, values: slice) -> Any:
    """The same range of each array, flattened."""


@overload(flat_range, strict=False)
def _flat_range(memory: Any, values: Any) -> Any:
    if len(memory) == 1:
        return lambda memory, values: (memory[0].reshape(-1)[values],)
    return lambda memory, values: (memory[0].reshape(-1)[values], memory[1].reshape(-1)[values])


def rule_like(rule: rules.Rule, numbers: np.ndarray) -> Any:
    """A rule of the same kind, with other numbers."""


@overload(rule_like, strict=False)
def _rule_like(rule: Any, numbers: Any) -> Any:
    kind = rule.instance_class
    length = len(rule)
    return lambda rule, numbers: kind(*to_fixed_tuple(numbers, length))


def in_precision(rule: rules.Rule, arrays: Arrays) -> Any:
    """In compiled code, a Python float would turn float32 arithmetic into float64."""
    return type(rule)(*map(arrays[EMBEDDINGS].dtype.type, rule))


# What `by_rows` and `by_word` run in a compiled step. Each is compiled when it is first used.
_BY_ROWS: list[Any] = [maths.softmax, maths.log_softmax, maths.logistic, maths.dropped]
_BY_ROWS += [activation.backward for activation in maths.ACTIVATIONS.values()]
_BY_ROWS += [by_word.affine, by_word.affine_backward]
ROW_FUNCTIONS = {f: compiled(*SOURCES, nogil=True, **OPTIONS)(f) for f in _BY_ROWS}
ROW_FUNCTIONS[primitives.tanh] = compiled(*SOURCES, nogil=True, **OPTIONS)(_tanh)
ROW_FUNCTIONS[primitives.distinct_in_columns] = compiled(nogil=True)(_distinct_in_columns)
