"""Judging each quantity of one pass on its own, against the faults that people really make.

A case holds one pass by the course's names, in Octave's shapes and with its 1-based indices.
"""

import functools
import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from nnlm.checks.diagnosis import (
    UNEXPLAINED,
    UNFILLED,
    Finding,
    Suspects,
    likely_cause,
    tolerance_for,
)
from nnlm.checks.dumps import Dumps
from nnlm.files.octave_arrays import (
    EMBED_TO_HID_WEIGHTS,
    HID_BIAS,
    HID_TO_OUTPUT_WEIGHTS,
    MATRICES,
    OUTPUT_BIAS,
    WEIGHTS,
    WORD_EMBEDDING_WEIGHTS,
)
from nnlm.model import maths
from nnlm.model.gradients import Rows, dense

Case = dict[str, Any]

EMBEDDING_STATE = "embedding_layer_state"
HIDDEN_STATE = "hidden_layer_state"
OUTPUT_STATE = "output_layer_state"
STATES = (EMBEDDING_STATE, HIDDEN_STATE, OUTPUT_STATE)

HID_TO_OUTPUT_GRADIENT = f"{HID_TO_OUTPUT_WEIGHTS}_gradient"
OUTPUT_BIAS_GRADIENT = f"{OUTPUT_BIAS}_gradient"
EMBED_TO_HID_GRADIENT = f"{EMBED_TO_HID_WEIGHTS}_gradient"
HID_BIAS_GRADIENT = f"{HID_BIAS}_gradient"
EMBEDDING_GRADIENT = f"{WORD_EMBEDDING_WEIGHTS}_gradient"
# In the order in which the course's train computes them.
GRADIENTS = (
    HID_TO_OUTPUT_GRADIENT,
    OUTPUT_BIAS_GRADIENT,
    EMBED_TO_HID_GRADIENT,
    HID_BIAS_GRADIENT,
    EMBEDDING_GRADIENT,
)

# No two sizes are equal in the first, so a wrong transpose cannot pass. The saturating dump is
# left out: exp(z) / (1 + exp(z)) is a right answer that overflows there.
_DUMPS = ("dropped_remainder", "typical", "batch_of_one", "one_unit_layers")
RESHAPE = "NumPy reshapes by rows (C order), and Octave by columns."
_BIAS_FAULTS = [("leaves out the bias.", 0), ("subtracts the bias.", -1)]
_OFF_BY_ONE = "looks up the wrong words: an index is off by one. Does the first word have 0 or 1?"


@functools.cache
def octave_cases() -> list[Case]:
    """Passes that real Octave computed, some steps into training, so that no bias is zero."""
    dumps, cases = Dumps(), []
    for one_pass in (dumps[name]["later_pass"] for name in _DUMPS):
        gradients = {f"{name}_gradient": value for name, value in one_pass["gradients"].items()}
        cases.append(one_pass | one_pass["weights"] | gradients)
    return cases


def fprop_cases() -> list[Case]:
    return [*octave_cases(), _overflowing(octave_cases()[0])]


@functools.cache
def sized_cases(vocabulary: int, embedding: int, hidden: int, *batches: int) -> list[Case]:
    """Like `fprop_cases`, for code that may fix its sizes. nnlm's own maths computes these."""
    cases = [_sized_case(vocabulary, embedding, hidden, batch) for batch in batches]
    return [*cases, _overflowing(cases[0])]


def _sized_case(vocabulary: int, embedding: int, hidden: int, batch: int) -> Case:
    rng = np.random.default_rng(1)
    shapes = [(vocabulary, embedding), (3 * embedding, hidden), (hidden, vocabulary)]
    shapes += [(hidden, 1), (vocabulary, 1)]
    case: Case = {n: 0.3 * rng.normal(size=shape) for n, shape in zip(WEIGHTS, shapes, strict=True)}
    case["input_batch"] = rng.integers(1, vocabulary + 1, (3, batch))
    case["target_batch"] = rng.integers(1, vocabulary + 1, (1, batch))
    case[EMBEDDING_STATE] = maths.embed(case["word_embedding_weights"], _contexts(case)).T
    for name in (HIDDEN_STATE, OUTPUT_STATE):
        case[name] = _forward(name, case)
    return case | gradients_of(case)


def _overflowing(case: Case) -> Case:
    """Its softmax inputs differ by thousands from case to case."""
    given = {name: case[name] for name in (*WEIGHTS, "input_batch")}
    return given | {"hid_to_output_weights": 1e5 * case["hid_to_output_weights"]}


def first_wrong(results: Iterable[Sequence[Finding]]) -> list[Finding]:
    """Over several cases, each quantity's first fault."""
    return [
        next((finding for finding in findings if finding.is_wrong), findings[0])
        for findings in zip(*results, strict=True)
    ]


def judge_states(case: Case, states: Sequence[Any], dtype: str = "float64") -> list[Finding]:
    """Each state is judged by the one before it, right or wrong, so one fault shows once."""
    if EMBEDDING_STATE not in case:
        *_, output = states
        overflow = Finding(OUTPUT_STATE, _overflow(output))
        return [Finding(EMBEDDING_STATE), Finding(HIDDEN_STATE), overflow]
    findings: list[Finding] = []
    case, tolerance = dict(case), tolerance_for(*states, np.zeros(0, dtype))
    for name, state in zip(STATES, states, strict=True):
        if any(finding.is_wrong for finding in findings):
            case[name] = _forward(name, case)
        findings.append(Finding(name, judge(name, state, case, tolerance)))
        if np.shape(state) == case[name].shape and _is_finite(state) and findings[-1].is_wrong:
            case[name] = np.asarray(state, float)
    return findings


@np.errstate(all="ignore")
def judge(name: str, result: Any, case: Case, tolerance: float | None = None) -> str | None:
    """What is wrong with one quantity, or None."""
    right, batchsize = case[name], case["input_batch"].shape[1]
    suspects = _SUSPECTS[name](name, case) if name in _SUSPECTS else ()
    cause = likely_cause(result, right, batchsize, suspects, tolerance)
    if cause == UNEXPLAINED:
        if name == HIDDEN_STATE and (np.min(result) < 0 or np.max(result) > 1):
            return "leaves the range 0 to 1 of a logistic unit: check each sign and bracket."
        if name == OUTPUT_STATE and not np.allclose(np.sum(result, axis=0), 1, atol=1e-3):
            return "does not sum to 1 for each case: the softmax sums over the wrong axis, or not."
    return cause


def gradients_of(case: Case, *, slope: np.ndarray | None = None, shift: int = 0) -> Case:
    """The five gradients. The keywords are for faults: the logistic's slope, the targets' index."""
    E, W1, W2 = (case[name] for name in MATRICES)
    e, h, p = (case[name].T for name in STATES)  # one case a row, as in `maths`
    targets = (case["target_batch"].ravel() - 1 + shift) % len(E)
    d_h, dW2, db2 = maths.affine_backward(h, W2, maths.cross_entropy_backward(p, targets))
    d_z = maths.logistic_backward(h, d_h) if slope is None else d_h * slope.T
    d_e, dW1, db1 = maths.affine_backward(e, W1, d_z)
    dE = dense(maths.embed_backward(_contexts(case), d_e), E)
    gradients = zip(GRADIENTS, (dW2, db2[:, None], dW1, db1[:, None], dE), strict=True)
    return dict(gradients, back_propagated_deriv_2=d_e.T)


def _contexts(case: Case) -> np.ndarray:
    return case["input_batch"].T.astype(int) - 1  # (B, n)


def _forward(name: str, case: Case, bias: float = 1) -> np.ndarray:
    """The hidden or the output state, from the state below it."""
    if name == HIDDEN_STATE:
        return maths.logistic(_hidden_inputs(case, bias)).T
    return maths.softmax(_softmax_inputs(case, bias)).T


def _hidden_inputs(case: Case, bias_sign: float = 1) -> np.ndarray:
    bias = bias_sign * case[HID_BIAS].ravel()
    return maths.affine(case[EMBEDDING_STATE].T, case[EMBED_TO_HID_WEIGHTS], bias)


def _softmax_inputs(case: Case, bias_sign: float = 1) -> np.ndarray:
    bias = bias_sign * case[OUTPUT_BIAS].ravel()
    return maths.affine(case[HIDDEN_STATE].T, case[HID_TO_OUTPUT_WEIGHTS], bias)


def _embedding_suspects(name: str, case: Case) -> Suspects:
    E, contexts = case[WORD_EMBEDDING_WEIGHTS], _contexts(case)
    for shift in (1, -1):
        yield _OFF_BY_ONE, maths.embed(E, (contexts + shift) % len(E)).T
    shape = case[name].shape
    by_columns, by_rows = E[contexts.ravel()], E[contexts.T.ravel()]  # (B n, d): one word a row
    for vectors, order in [(by_columns, "C"), (by_rows, "C"), (by_rows, "F")]:
        misread = vectors.T.reshape(shape, order=order)
        yield f"has its values in the wrong order. {RESHAPE}", misread
    yield (
        "lacks a transpose: the vectors that are looked up are rows, and must become columns.",
        by_columns.reshape(shape, order="F"),
    )
    for axes in itertools.permutations(range(3)):
        vectors = E[contexts].transpose(axes)
        for misread in (vectors.reshape(shape), vectors.reshape(len(contexts), -1).T):
            yield "has the right values in the wrong places.", misread


def _hidden_suspects(name: str, case: Case) -> Suspects:
    z = _hidden_inputs(case).T
    yield "has a sign error in the exponent.", 1 - case[name]
    yield "is the units' input: the logistic is missing.", z
    yield "is tanh, but the hidden units are logistic.", np.tanh(z)
    for cause, sign in _BIAS_FAULTS:
        yield cause, _forward(name, case, sign)


def _output_suspects(name: str, case: Case) -> Suspects:
    z = _softmax_inputs(case)
    uniform = maths.softmax(0 * z).T
    yield f"is the same for every word, so the softmax's inputs are zeros: {UNFILLED}", uniform
    yield "has a sign error in the softmax's inputs.", maths.softmax(-z).T
    yield "holds logarithms, not probabilities.", maths.log_softmax(z).T
    yield "is the softmax's input: the softmax is missing.", z.T
    for cause, sign in _BIAS_FAULTS:
        yield cause, _forward(name, case, sign)


def _softmax_input_suspects(name: str, case: Case) -> Suspects:
    for cause, sign in _BIAS_FAULTS:
        yield cause, _softmax_inputs(case, sign).T


def _gradient_suspects(name: str, case: Case) -> Suspects:
    h = case[HIDDEN_STATE]
    for shift in (1, -1):
        yield (
            "uses the wrong targets: an index is off by one.",
            gradients_of(case, shift=shift)[name],
        )
    yield "lacks the logistic's derivative.", gradients_of(case, slope=np.ones_like(h))[name]
    for slope in (h, 1 - h):
        yield "lacks a factor of the logistic's derivative.", gradients_of(case, slope=slope)[name]


def _embedding_gradient_suspects(name: str, case: Case) -> Suspects:
    yield from _gradient_suspects(name, case)
    contexts, right = _contexts(case), case[name]
    for shift in (1, -1):
        yield _OFF_BY_ONE, np.roll(right, shift, axis=0)
    words, slices = maths.embed_backward(contexts, gradients_of(case)["back_propagated_deriv_2"].T)
    places = np.arange(contexts.size).reshape(contexts.shape)  # (B, n), into `words`
    for groups in ([places.ravel()], [places.T.ravel()], places.T):
        dropped = np.zeros_like(right)
        for group in groups:
            dropped[words[group]] += slices[group]  # of equal words, only the last counts
        yield "drops repeats: a word that is in a batch twice must get both contributions.", dropped
    mixed = dense(Rows(words[places.T.ravel()], slices), right)
    yield f"gives words each other's slices. {RESHAPE}", mixed


_SUSPECTS = {
    EMBEDDING_STATE: _embedding_suspects,
    HIDDEN_STATE: _hidden_suspects,
    OUTPUT_STATE: _output_suspects,
    "inputs_to_softmax": _softmax_input_suspects,
    **dict.fromkeys(GRADIENTS, _gradient_suspects),
    EMBEDDING_GRADIENT: _embedding_gradient_suspects,
}


def _is_finite(array: Any) -> bool:
    is_numbers = isinstance(array, np.ndarray) and array.dtype.kind in "fiu"
    return is_numbers and bool(np.isfinite(array).all())


def _overflow(output: Any) -> str | None:
    if _is_finite(output) and np.allclose(output.sum(axis=0), 1, atol=1e-3):
        return None
    return (
        "breaks down when the softmax's inputs are large. Subtract each case's own maximum "
        "before exp; one maximum for the whole batch is not enough."
    )
