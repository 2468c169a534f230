"""Why an array differs from the right one, said without giving the right one away."""

import itertools
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

CHECK_SHAPES = "Check each transpose, the order of the factors, and the axis of each sum."
UNEXPLAINED = "has the right shape but wrong values. Check signs, indices and each product."
NOT_REACHED = "was not reached."  # the reason is then in another finding
UNFILLED = "this blank is not filled in yet."
# As a share of the largest value. Rounding stays far below these, and every known fault far above.
_TOLERANCES = {"float64": 1e-9, "float32": 1e-4}

Suspects = Iterable[tuple[str, np.ndarray]]  # known faults: each cause, and what it would give


class Finding(NamedTuple):
    """How one stage went."""

    quantity: str  # by the course's name
    problem: str | None = None  # the rest of a sentence that starts with the quantity
    checked: bool = True  # if not, `problem` says why not

    @property
    def is_wrong(self) -> bool:
        return self.checked and self.problem is not None

    def __str__(self) -> str:
        return f"{self.quantity} {self.problem or 'is right.'}"


def tolerance_for(*arrays: Any) -> float:
    is_single = any(getattr(array, "dtype", None) == np.float32 for array in arrays)
    return _TOLERANCES["float32" if is_single else "float64"]


def likely_cause(
    result: Any,
    right: np.ndarray,
    batchsize: int,
    suspects: Suspects = (),
    tolerance: float | None = None,
) -> str | None:
    """The rest of a sentence about the result, or None if it is right."""
    if cause := _not_numbers(result):
        return cause
    got = np.asarray(result, float)
    tolerance = tolerance or tolerance_for(result)
    if right.shape[1] == 1 and got.shape in (right.shape[:1], ()) and got.size == right.size:
        got = got.reshape(right.shape)  # a flat vector is as good as a column
    if got.size and not got.any() and right.any():
        return f"is all zeros: {UNFILLED}"
    if got.shape != right.shape:
        return _wrong_shape(got.shape, right.shape, batchsize)
    if not np.isfinite(got).all():
        return "holds NaN or Inf: look for a division by zero, or an exp or log out of its range."

    def is_like(other: np.ndarray) -> bool:
        return bool(np.abs(got - other).max() <= tolerance * np.abs(other).max())

    if is_like(right):
        return None
    common = [
        ("has a sign error.", -right),
        ("is too small by the batch size: it should be a sum, not a mean.", right / batchsize),
        ("is too large by the batch size.", right * batchsize),
    ]
    for cause, suspect in itertools.chain(common, suspects):
        if is_like(suspect):
            return cause
    if right.any() and is_like((factor := fitted_factor(got, right)) * right):
        return f"is {factor:.4g} times the right value: look for a stray factor."
    return UNEXPLAINED


def fitted_factor(got: np.ndarray, right: np.ndarray) -> float:
    """The k for which k * right is nearest to got, by least squares."""
    return float(np.vdot(got, right) / np.vdot(right, right))


def _not_numbers(result: Any) -> str | None:
    if result is None:
        return "is None: is a `return` missing?"
    if not isinstance(result, np.ndarray | np.generic) or result.dtype.kind not in "fiub":
        return f"must be an array of real numbers, not {type(result).__name__}."
    if isinstance(result, np.matrix):
        return "is an np.matrix, on which `*` means another thing: use plain arrays."
    return None


def _wrong_shape(got: tuple[int, ...], right: tuple[int, ...], batchsize: int) -> str:
    shape = f"has shape {got}, but should have {right}"
    if got == right[::-1]:
        return f"{shape}: it is transposed, or its factors are swapped."
    if np.prod(got) in (batchsize, 1):
        return f"{shape}: it looks summed over the wrong axis."
    if batchsize in got and batchsize not in right:
        return f"{shape}: it still has one value for each case, so it is not summed over the batch."
    return f"{shape}. Write down the shape of each factor, and of each transpose."
