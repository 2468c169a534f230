"""Checking each blank alone, on Octave's inputs against Octave's result."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from nnlm.assignment.workspace import Exercises, StudentError
from nnlm.checks.dumps import Dumps
from nnlm.files.reading import PathLike

# No two sizes are equal in the first, so a wrong transpose cannot pass. The saturating dump is
# left out: exp(z) / (1 + exp(z)) is a right answer that overflows there.
_DUMPS = ("dropped_remainder", "typical", "batch_of_one", "one_unit_layers")
_DERIV_1 = "back_propagated_deriv_1"


class Blank(NamedTuple):
    function: str
    quantity: str  # the course's name for the result
    arguments: tuple[str, ...]


BLANKS = [
    Blank("hidden_state", "hidden_layer_state", ("inputs_to_hidden_units",)),
    Blank(
        "softmax_inputs",
        "inputs_to_softmax",
        ("hid_to_output_weights", "hidden_layer_state", "output_bias"),
    ),
    Blank(
        "embed_to_hid_gradient",
        "embed_to_hid_weights_gradient",
        ("embedding_layer_state", _DERIV_1),
    ),
    Blank("hid_bias_gradient", "hid_bias_gradient", (_DERIV_1,)),
    Blank("embedding_deriv", "back_propagated_deriv_2", ("embed_to_hid_weights", _DERIV_1)),
]


def check(folder: PathLike) -> Iterator[tuple[Blank, str | None]]:
    """Each blank with what is wrong with it, or None."""
    exercises, dumps = Exercises(folder), Dumps()
    cases = []
    for one_pass in (dumps[name]["later_pass"] for name in _DUMPS):
        gradients = {f"{name}_gradient": value for name, value in one_pass["gradients"].items()}
        cases.append(one_pass | one_pass["weights"] | gradients)
    for blank in BLANKS:
        yield blank, next(filter(None, (_problem(exercises, blank, case) for case in cases)), None)


def _problem(exercises: Exercises, blank: Blank, case: dict[str, Any]) -> str | None:
    arguments = {name: case[name].copy() for name in blank.arguments}
    try:
        with np.errstate(all="ignore"):
            result = exercises.call(blank.function, *arguments.values())
    except StudentError as error:
        shapes_clash = isinstance(error.__cause__, ValueError) and any(
            word in str(error.__cause__) for word in ("mismatch", "shapes")
        )
        if not shapes_clash:
            return str(error)
        where = str(error).rpartition(" raised ")[0]
        shapes = ", ".join(f"{name} is {case[name].shape}" for name in blank.arguments)
        return (
            f"{where} has shapes that do not fit ({shapes}). "
            "Check each transpose and the order of the factors."
        )
    for name, value in arguments.items():
        if name != "inputs_to_hidden_units" and not np.array_equal(value, case[name]):
            return f"{name} was changed in place, and the network still needs it."
    cause = _likely_cause(result, case[blank.quantity], blank, batchsize=case[_DERIV_1].shape[1])
    return cause and f"{blank.quantity} {cause}"


def _likely_cause(result: Any, right: np.ndarray, blank: Blank, batchsize: int) -> str | None:
    """How the result differs from the right one, without saying what that is."""
    if result is None:
        return "is None: is a `return` missing?"
    if not isinstance(result, np.ndarray | np.generic) or result.dtype.kind not in "fiu":
        return f"must be a NumPy array of numbers, not {type(result).__name__}."
    if isinstance(result, np.matrix):
        return "is an np.matrix, on which `*` means another thing: use plain arrays."
    got = np.asarray(result, float)
    if (
        blank.function == "hid_bias_gradient"
        and got.size == right.size
        and got.size in (*got.shape, 1)
    ):
        got = got.reshape(right.shape)  # a flat vector is as good as a column
    if got.shape != right.shape:
        shape = f"has shape {got.shape}, but should have {right.shape}"
        if got.shape == right.shape[::-1]:
            return f"{shape}: it is transposed, or its factors are swapped."
        if got.size in (batchsize, 1):
            return f"{shape}: it looks summed over the wrong axis."
        return f"{shape}. Write down the shape of each factor, and of each transpose."
    if not np.isfinite(got).all():
        return (
            "holds NaN or Inf: look for a division by zero, or the logarithm of a negative number."
        )

    def is_like(other: np.ndarray) -> bool:
        return np.allclose(got, other, rtol=1e-9, atol=1e-12)

    if is_like(right):
        return None
    is_hidden = blank.function == "hidden_state"
    if is_like(-right) or (is_hidden and is_like(1 - right)):
        return "has a sign error."
    if is_hidden and (got.min() < 0 or got.max() > 1):
        return "leaves the range 0 to 1 of a logistic unit: check each sign and bracket."
    if is_like(right / batchsize):
        return "is too small by the batch size: the trainer does that division."
    if blank.function == "softmax_inputs" and np.ptp(got - right, axis=1).max() < 1e-9:
        return "is off by the same amount for every case: look at the bias and its sign."
    return "has the right shape but wrong values. Check signs, and `*` against `@`."
