"""The logistic loss of LANES scores at once, for `update.py`."""

import math
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from nnlm_plugins.sgd.simd import FAST, LANES, across_lanes, spread


@intrinsic
def scores_to_steps(_: Any, scores: Any, signs: Any, start: Any, stop: Any, rate: Any) -> Any:
    """Replace LANES scores from `start` on with rate * (label - s(score)).

    Returns the loss of those before `stop` in two parts, as `linear + log(factor)`: with margin
    m = sign * score, one row's loss is max(-m, 0) + log(1 + exp(-|m|)).
    """
    real = scores.dtype
    result = types.UniTuple(real, 2)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = ir.VectorType(context.get_value_type(real), LANES)
        zero, one = vector(0.0), vector(1.0)

        def address(i: int) -> Any:
            data = context.make_array(signature.args[i])(context, builder, args[i]).data
            return builder.bitcast(builder.gep(data, [args[2]]), vector.as_pointer())

        score, sign = (builder.load(address(i), align=4) for i in (0, 1))
        count = spread(builder, builder.sitofp(builder.sub(args[3], args[2]), vector.element))
        in_use = builder.fcmp_ordered("<", vector([float(lane) for lane in range(LANES)]), count)
        margin = builder.select(in_use, builder.fmul(score, sign), zero)
        flipped = builder.fneg(margin)
        is_wrong = builder.fcmp_unordered("<", margin, zero)  # so NaN reaches the loss
        e = _exp(builder, builder.select(is_wrong, margin, flipped), real.bitwidth)
        total = builder.fadd(one, e)
        miss = builder.fdiv(builder.select(is_wrong, one, e), total)  # s(-m)
        scale = builder.fmul(sign, spread(builder, context.cast(builder, args[4], rate, real)))
        builder.store(builder.fmul(miss, scale), address(0), align=4)

        linear = across_lanes(builder, builder.fadd, builder.select(is_wrong, flipped, zero))
        factor = across_lanes(builder, builder.fmul, builder.select(in_use, total, one))
        return context.make_tuple(builder, result, [linear, factor])

    return result(scores, signs, types.intp, types.intp, rate), generate


def _exp(builder: Any, x: Any, bits: int) -> Any:
    """exp(x) for x <= 0, as 2^n exp(r) with a Taylor series for r. libm has no vector form."""
    vector = x.type
    integers = ir.VectorType(ir.IntType(bits), LANES)
    mantissa, terms = (23, 7) if bits == 32 else (52, 14)

    def multiply_add(a: Any, b: Any, c: Any) -> Any:
        return builder.fadd(builder.fmul(a, b, flags=FAST), c, flags=FAST)

    floor = vector(-40.0)  # far below rounding error, and far above the slow subnormal numbers
    x = builder.select(builder.fcmp_ordered(">", x, floor), x, floor)
    n = builder.fptosi(multiply_add(x, vector(1 / math.log(2)), vector(-0.5)), integers)
    r = multiply_add(builder.sitofp(n, vector), vector(-math.log(2)), x)
    series = vector(1 / math.factorial(terms - 1))
    for power in reversed(range(terms - 1)):
        series = multiply_add(series, r, vector(1 / math.factorial(power)))
    exponent = builder.shl(n, integers(mantissa))
    return builder.bitcast(builder.add(builder.bitcast(series, integers), exponent), vector)
