"""Judging each quantity of one pass on its own, against the faults that people really make.

A case holds one pass by the course's names, in Octave's shapes and with its 1-based indices.
"""

import functools
import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from nnlm.checks import diagnosis
from nnlm.checks.diagnosis import UNFILLED, Finding, Suspects, likely_cause, tolerance_for
from nnlm.checks.dumps import Dumps
from nnlm.files.octave_arrays import WEIGHTS
from nnlm.model import maths
from nnlm.model.gradients import Rows, dense

Case = dict[str, Any]

E, W1, W2, B1, B2 = WEIGHTS  # the course's names for them
STATES = ("embedding_layer_state", "hidden_layer_state", "output_layer_state")
EMBEDDING_STATE, HIDDEN_STATE, OUTPUT_STATE = STATES
# In the order in which the course's train computes them.
GRADIENTS = tuple(f"{weights}_gradient" for weights in (W2, B2, W1, B1, E))
EMBED_TO_HID_GRADIENT, EMBEDDING_GRADIENT = GRADIENTS[2], GRADIENTS[4]

# No two sizes are equal in the first, so a wrong transpose cannot pass. The saturating dump is
# left out: exp(z) / (1 + exp(z)) is a right answer that overflows there.
_DUMPS = ("dropped_remainder", "typical", "batch_of_one", "one_unit_layers")
LARGE, LARGE_TOLERANCE = 30, 1e-4  # a guard against overflow, such as a clip at 15, passes
WRONG_WHEN_LARGE = "is right for small inputs, but wrong for large ones. Is something clipped?"
_OVERFLOW = (
    "breaks down when the softmax's inputs are large. Subtract each case's own maximum before "
    "exp; one maximum for the whole batch is not enough."
)
RESHAPE = "NumPy reshapes by rows (C order), and Octave by columns."
_BIAS_FAULTS = [("leaves out the bias.", 0), ("subtracts the bias.", -1)]
_OFF_BY_ONE = "looks up the wrong words: an index is off by one. Does the first word have 0 or 1?"


@functools.cache
def octave_cases() -> list[Case]:
    """Passes that real Octave computed, some steps into training, so that no bias is zero."""
    dumps = Dumps()
    cases = []
    for one_pass in (dumps[name]["later_pass"] for name in _DUMPS):
        gradients = {f"{name}_gradient": value for name, value in one_pass["gradients"].items()}
        cases.append(one_pass | one_pass["weights"] | gradients)
    return cases


def fprop_cases() -> list[Case]:
    return _with_extremes(octave_cases())


@functools.cache
def sized_cases(vocabulary: int, embedding: int, hidden: int, *batches: int) -> list[Case]:
    """Like `fprop_cases`, for code that may fix its sizes. nnlm's own maths computes these."""
    return _with_extremes([_sized_case(vocabulary, embedding, hidden, batch) for batch in batches])


def _sized_case(vocabulary: int, embedding: int, hidden: int, batch: int) -> Case:
    rng = np.random.default_rng(1)
    shapes = [(vocabulary, embedding), (3 * embedding, hidden), (hidden, vocabulary)]
    shapes += [(hidden, 1), (vocabulary, 1)]
    case: Case = {n: 0.3 * rng.normal(size=shape) for n, shape in zip(WEIGHTS, shapes, strict=True)}
    case["input_batch"] = rng.integers(1, vocabulary + 1, (3, batch))
    case["input_batch"][0, 0] = 1  # the first word, which PyTorch may take for padding
    case["target_batch"] = rng.integers(1, vocabulary + 1, (1, batch))
    return _completed(case)


def _completed(case: Case) -> Case:
    case[EMBEDDING_STATE] = maths.embed(case[E], _contexts(case)).T
    for name in (HIDDEN_STATE, OUTPUT_STATE):
        case[name] = _forward(name, case)
    return case | gradients_of(case)


def _with_extremes(cases: list[Case]) -> list[Case]:
    """These, then one whose hidden units saturate, and last one whose softmax could overflow."""
    given = {name: cases[0][name] for name in (*WEIGHTS, "input_batch", "target_batch")}
    scale = LARGE / np.abs(_inputs(HIDDEN_STATE, cases[0], 0)).max()
    large = given | {W1: scale * given[W1], "is_large": True}
    overflowing = given | {W2: 1e5 * given[W2]}
    return [*cases, _completed(large), overflowing]


def as_probabilities(output: Any) -> Any:
    """An output with negative values is taken for logits or log probabilities."""
    is_logits = isinstance(output, np.ndarray) and output.dtype.kind == "f" and (output < 0).any()
    return maths.softmax(output.T).T if is_logits else output


def states_behind(output: np.ndarray | None, case: Case, shown: list[Any]) -> list[Any]:
    """The embedding and hidden states of a pass that need not show them. None if they are unknown.

    If its output is right, so were they. Otherwise they are as shown, or those of a known fault
    that gives this very output.
    """
    if output is None or EMBEDDING_STATE not in case:
        return [None, None]
    tolerance = LARGE_TOLERANCE if "is_large" in case else tolerance_for(output)

    def explains(guess: Case) -> bool:
        return not likely_cause(output, _forward(OUTPUT_STATE, guess), 1, (), tolerance)

    guesses = [case]
    if not explains(case):
        if shown and all(state is not None for state in shown):
            return shown
        for _, state in _embedding_suspects(EMBEDDING_STATE, case):
            guess = case | {EMBEDDING_STATE: state}
            guesses.append(guess | {HIDDEN_STATE: _forward(HIDDEN_STATE, guess)})
        guesses += [case | {HIDDEN_STATE: h} for _, h in _hidden_suspects(HIDDEN_STATE, case)]
    found = next(filter(explains, guesses), {})
    return [found.get(EMBEDDING_STATE), found.get(HIDDEN_STATE)]


def first_wrong(results: Iterable[Sequence[Finding]]) -> list[Finding]:
    """Over several cases, each quantity's first fault."""
    return [
        next((finding for finding in findings if finding.is_wrong), findings[0])
        for findings in zip(*results, strict=True)
    ]


def judge_states(case: Case, states: Sequence[Any], dtype: str = "float64") -> list[Finding]:
    """Each state is judged by the one before it, right or wrong, so one fault shows once."""
    if EMBEDDING_STATE not in case:
        is_sound = _is_finite(p := states[-1]) and np.allclose(p.sum(axis=0), 1, atol=1e-3)
        return [*map(Finding, STATES[:2]), Finding(OUTPUT_STATE, None if is_sound else _OVERFLOW)]
    findings: list[Finding] = []
    case = dict(case)
    tolerance = tolerance_for(*states, np.zeros(0, dtype))
    for name, state in zip(STATES, states, strict=True):
        if state is None and name != OUTPUT_STATE:
            findings.append(Finding(name, "is not returned, and so may hold the fault.", False))
            continue
        if any(finding.is_wrong for finding in findings):
            case[name] = _forward(name, case)
        findings.append(Finding(name, judge(name, state, case, tolerance)))
        if np.shape(state) == case[name].shape and _is_finite(state) and findings[-1].is_wrong:
            case[name] = np.asarray(state, float)
    return findings


def judge_gradients(case: Case, gradients: Sequence[Any], dtype: str = "float64") -> list[Finding]:
    """They are given in the order of the weights."""
    got = {f"{name}_gradient": gradient for name, gradient in zip(WEIGHTS, gradients, strict=True)}
    tolerance = tolerance_for(*gradients, np.zeros(0, dtype))
    return [Finding(name, judge(name, got[name], case, tolerance)) for name in GRADIENTS]


@np.errstate(all="ignore")
def judge(name: str, result: Any, case: Case, tolerance: float | None = None) -> str | None:
    """What is wrong with one quantity, or None."""
    right, batchsize = case[name], case["input_batch"].shape[1]
    suspects = _SUSPECTS[name](name, case) if name in _SUSPECTS else ()
    if "is_large" in case:
        return likely_cause(result, right, batchsize, (), LARGE_TOLERANCE) and WRONG_WHEN_LARGE
    cause = likely_cause(result, right, batchsize, suspects, tolerance)
    if cause == diagnosis.UNEXPLAINED:
        if name == HIDDEN_STATE and (np.min(result) < 0 or np.max(result) > 1):
            return "leaves the range 0 to 1 of a logistic unit: check each sign and bracket."
        if name == OUTPUT_STATE and not np.allclose(np.sum(result, axis=0), 1, atol=1e-3):
            return "does not sum to 1 for each case: the softmax sums over the wrong axis, or not."
    return cause


def gradients_of(case: Case, *, slope: np.ndarray | None = None, shift: int = 0) -> Case:
    """The five gradients. The keywords are for faults: the logistic's slope, the targets' index."""
    e, h, p = (case[name].T for name in STATES)  # one case a row, as in `maths`
    targets = (case["target_batch"].ravel() - 1 + shift) % len(case[E])
    d_h, dW2, db2 = maths.affine_backward(h, case[W2], maths.cross_entropy_backward(p, targets))
    d_z = maths.logistic_backward(h, d_h) if slope is None else d_h * slope.T
    d_e, dW1, db1 = maths.affine_backward(e, case[W1], d_z)
    dE = dense(maths.embed_backward(_contexts(case), d_e), case[E])
    gradients = zip(GRADIENTS, (dW2, db2[:, None], dW1, db1[:, None], dE), strict=True)
    return dict(gradients, back_propagated_deriv_2=d_e.T)


def _contexts(case: Case) -> np.ndarray:
    return case["input_batch"].T.astype(int) - 1  # (B, n)


def _inputs(name: str, case: Case, bias_sign: float = 1) -> np.ndarray:
    """(B, units): those of the hidden or the output layer, from the state below it."""
    below, weights, bias = (STATES[0], W1, B1) if name == HIDDEN_STATE else (STATES[1], W2, B2)
    return maths.affine(case[below].T, case[weights], bias_sign * case[bias].ravel())


def _forward(name: str, case: Case, bias_sign: float = 1) -> np.ndarray:
    units = maths.logistic if name == HIDDEN_STATE else maths.softmax
    return units(_inputs(name, case, bias_sign)).T


def _embedding_suspects(name: str, case: Case) -> Suspects:
    table = case[E]
    contexts = _contexts(case)
    shape = case[name].shape
    for shift in (1, -1):
        yield _OFF_BY_ONE, maths.embed(table, (contexts + shift) % len(table)).T
    by_columns, by_rows = table[contexts.ravel()], table[contexts.T.ravel()]  # (B n, d) each
    reordered = f"has its values in the wrong order. {RESHAPE}"
    for vectors, order in [(by_columns, "C"), (by_rows, "C"), (by_rows, "F")]:
        yield reordered, vectors.T.reshape(shape, order=order)
    cause = "lacks a transpose: the vectors that are looked up are rows, and must become columns."
    yield cause, by_columns.reshape(shape, order="F")
    for axes in itertools.permutations(range(3)):
        vectors = table[contexts].transpose(axes)
        for misread in (vectors.reshape(shape), vectors.reshape(len(contexts), -1).T):
            yield "has the right values in the wrong places.", misread


def _hidden_suspects(name: str, case: Case) -> Suspects:
    z = _inputs(name, case).T
    yield "has a sign error in the exponent.", 1 - case[name]
    yield "is the units' input: the logistic is missing.", z
    yield "is tanh, but the hidden units are logistic.", np.tanh(z)
    yield "is ReLU, but the hidden units are logistic.", maths.relu(z)
    yield from ((cause, _forward(name, case, sign)) for cause, sign in _BIAS_FAULTS)


def _output_suspects(name: str, case: Case) -> Suspects:
    z = _inputs(name, case)
    uniform = maths.softmax(0 * z).T
    yield f"is the same for every word, so the softmax's inputs are zeros: {UNFILLED}", uniform
    yield "has a sign error in the softmax's inputs.", maths.softmax(-z).T
    yield "holds logarithms, not probabilities.", maths.log_softmax(z).T
    yield "is the softmax's input: the softmax is missing.", z.T
    yield from ((cause, _forward(name, case, sign)) for cause, sign in _BIAS_FAULTS)


def _softmax_input_suspects(name: str, case: Case) -> Suspects:
    return ((cause, _inputs(OUTPUT_STATE, case, sign).T) for cause, sign in _BIAS_FAULTS)


def _gradient_suspects(name: str, case: Case) -> Suspects:
    h = case[HIDDEN_STATE]
    wrong_targets = "uses the wrong targets: an index is off by one."
    yield from ((wrong_targets, gradients_of(case, shift=shift)[name]) for shift in (1, -1))
    yield "lacks the logistic's derivative.", gradients_of(case, slope=np.ones_like(h))[name]
    for slope in (h, 1 - h):
        yield "lacks a factor of the logistic's derivative.", gradients_of(case, slope=slope)[name]


def _embedding_gradient_suspects(name: str, case: Case) -> Suspects:
    yield from _gradient_suspects(name, case)
    contexts = _contexts(case)
    right = case[name]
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
