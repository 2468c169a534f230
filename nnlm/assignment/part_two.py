"""Judging the eight functions of word2vec, and the plugins around them."""

import functools
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from nnlm.assignment.exercises import CannotCheckError, Exercises, StudentError
from nnlm.assignment.marks import NOT_CHECKED, WRONG, Mark
from nnlm.assignment.sheets import PART_TWO, PLUGINS
from nnlm.checks import word2vec_steps as steps
from nnlm.checks.diagnosis import UNEXPLAINED, Suspects, likely_cause
from nnlm.checks.dumps import Dumps
from nnlm.checks.plugins.conformance import run_check
from nnlm.checks.plugins.trial import Subject
from nnlm.checks.word2vec_steps import Case, cases_in
from nnlm.model import maths

RIGHT_BLANKS: dict[str, Callable[..., Any]] = {
    blank: getattr(steps, blank) for blank in PART_TWO.blanks
}
_STEP = 1e-4  # at which a difference on one side is far outside the tolerance
_NO_RETURN = "is None: is a `return` missing?"
_OVERFLOW = (
    "is right on small values, but not on large ones, where s(z) rounds to 0 or 1. Take no "
    "logarithm of s(z), and divide by no exp(z): the docstring says how to write -log s(z)."
)


@functools.cache
def _cases(kind: str) -> list[Case]:
    return cases_in(Dumps()["exercises"], kind)


def problems(exercises: Exercises, blank: str) -> Iterator[str | None]:
    """One for each of Octave's cases, of which the last has large values."""
    kind, judge = _JUDGES[blank]

    def theirs(**given: Any) -> Any:
        return exercises.tried(blank, given)

    for case in _cases(kind):
        problem = judge(theirs, case | {"is_large": case is _cases(kind)[-1]})
        yield problem and f"{blank}: {problem}"


def mark_supplied_code(exercises: Exercises) -> Mark:
    """The plugins are there to be changed, so they need only have the gradients of their loss."""
    try:
        classes = {name: exercises.named(name) for name in PART_TWO.supplied}
    except StudentError as error:
        return Mark(NOT_CHECKED if isinstance(error, CannotCheckError) else WRONG, str(error))
    for (kind, _), name in PLUGINS.items():
        options = {"output_layer": "softmax", "trainer": "momentum", kind: classes[name]}
        outcome = run_check("gradients", Subject(kind, options))
        if outcome.verdict != "ok":
            return Mark(WRONG if outcome.verdict == "FAIL" else NOT_CHECKED, f"{name}: {outcome}")
    return Mark.of(None)


def _compared(
    name: str, result: Any, right: Any, suspects: Suspects = (), tolerance: float | None = None
) -> str | None:
    """A number or a list will do for an array."""
    if isinstance(result, int | float | list):
        try:
            result = np.array(result)
        except ValueError:
            return f"{name} must be an array, but its rows differ in length."
    if isinstance(result, np.ndarray | np.generic) and result.shape != np.shape(right):
        return f"{name} has shape {result.shape}, but should have {np.shape(right)}."
    if isinstance(result, np.ndarray | np.generic) and not result.any():
        return f"{name} is all zeros."
    if isinstance(result, np.ndarray | np.generic) and not isinstance(result, np.matrix):
        result = result.reshape(1, -1)
    flat = ((cause, np.reshape(value, (1, -1))) for cause, value in suspects)
    cause = likely_cause(result, np.reshape(right, (1, -1)), 1, flat, tolerance)
    if cause == UNEXPLAINED or (np.size(right) == 1 and "stray factor" in str(cause)):
        cause = "has the wrong value. Go through the formula in its docstring, term by term."
    return cause and f"{name} {cause}"


def _numerical_gradient(theirs: Callable[..., Any], case: Case) -> str | None:
    """Of Octave's loss, whose gradient Octave derived: by a vector, and by a matrix."""
    x, rows, labels = case["x"], case["rows"], case["labels"]
    by_name = {
        "x": lambda nudged: steps.path_loss(nudged, rows, labels)[0],
        "rows": lambda nudged: steps.path_loss(x, nudged, labels)[0],
    }
    for name, f in by_name.items():
        at = case[name]
        right = case[f"d_{name}"]
        nudges = _STEP * np.eye(at.size).reshape(-1, *at.shape)
        one_side = "looks on one side only, which is far less exact. Nudge x both up and down."
        left_down = at - np.cumsum(nudges, axis=0) + nudges  # by the nudges before each
        unrestored = [
            f(y + nudge) - f(y - nudge) for y, nudge in zip(left_down, nudges, strict=True)
        ]
        suspects = [
            ("leaves each element nudged. Put it back.", np.array(unrestored) / (2 * _STEP)),
            ("is twice too large: how far apart are the two points?", 2 * right),
            ("is not divided by the distance between the two points.", 2 * _STEP * right),
            (one_side, np.array([f(at + nudge) - f(at) for nudge in nudges]) / _STEP),
            (one_side, np.array([f(at) - f(at - nudge) for nudge in nudges]) / _STEP),
            ("nudges every element at once. Nudge one at a time.", np.full(at.shape, right.sum())),
        ]
        result = theirs(f=f, x=at, step=_STEP)
        if problem := _compared("the gradient", result, right, suspects, 1e-6):
            return problem if name == "x" else f"for a matrix x, {problem}"
    coarse = steps.numerical_gradient(by_name["x"], x, 0.5)
    is_wrong = _compared("it", theirs(f=by_name["x"], x=x, step=0.5), coarse, (), 1e-6)
    return is_wrong and "it must nudge by its argument `step`."


def _noise_distribution(theirs: Callable[..., Any], case: Case) -> str | None:
    counts = case["counts"]
    suspects = [
        ("follows the plain counts: the power is missing.", counts / counts.sum()),
        ("does not sum to 1.", counts**0.75),
        ("does not sum to 1: divide after taking the power.", (counts / counts.sum()) ** 0.75),
        ("does not sum to 1: it is divided by the plain counts.", counts**0.75 / counts.sum()),
    ]
    return _compared("q", theirs(counts=counts), case["q"], suspects)


def _negative_sampling(theirs: Callable[..., Any], case: Case) -> str | None:
    labels = case["labels"]
    mislabelled = {
        "has the labels swapped: the first row is the target, and the rest are noise.": 1 - labels,
        "takes the last row for the target, but it is the first.": labels[::-1],
        "treats the noise words like the target: their scores must go down.": 1 + 0 * labels,
        "treats the target like a noise word: its score must go up.": 0 * labels,
    }
    return _logistic_losses(theirs(x=case["x"], rows=case["rows"]), case, mislabelled)


def _path_loss(theirs: Callable[..., Any], case: Case) -> str | None:
    labels = case["labels"]
    mislabelled = {
        "has the labels swapped: s(z) is the chance of going left.": 1 - labels,
        "treats every turn as one to the left. Use `lefts`.": 1 + 0 * labels,
        "treats every turn as one to the right. Use `lefts`.": 0 * labels,
    }
    return _logistic_losses(theirs(x=case["x"], rows=case["rows"], lefts=labels), case, mislabelled)


def _logistic_losses(result: Any, case: Case, mislabelled: dict[str, np.ndarray]) -> str | None:
    if not isinstance(result, tuple | list) or len(result) != 3:
        return f"it {_NO_RETURN}" if result is None else "it must return loss, d_x and d_rows."
    x, rows, labels = case["x"], case["rows"], case["labels"]
    mistakes = {cause: steps.path_loss(x, rows, wrong) for cause, wrong in mislabelled.items()}
    errors = np.where(labels, maths.logistic(rows @ x) - 1, 0)
    mistakes["has only the rows whose label is 1."] = (
        np.logaddexp(0, -rows @ x) @ labels,
        errors @ rows,
        np.outer(errors, x),
    )
    for place, name in enumerate(("loss", "d_x", "d_rows")):
        suspects = [(cause, results[place]) for cause, results in mistakes.items()]
        suspects.append(("is a mean over the rows, but should be a sum.", case[name] / len(rows)))
        if problem := _compared(name, result[place], case[name], suspects):
            return f"{name} {_OVERFLOW}" if case["is_large"] and name == "loss" else problem
    return None


def _huffman_tree(theirs: Callable[..., Any], case: Case) -> str | None:
    """Any tree will do whose words take as few turns in all as those of Octave's."""
    counts = case["counts"]
    children = _pairs_in(theirs(counts=counts))
    if isinstance(children, str):
        return f"the tree {children}"
    words = len(counts)
    if len(children) != words - 1:
        return f"{words} words need {words - 1} inner nodes, but the tree has {len(children)}."
    if sorted(children.flat) != list(range(2 * words - 2)) or steps.depths_of(children).min() < 0:
        return (
            "this is no tree whose root is last. With V words, the first pair is node V, the next "
            "V + 1, and so on. Every node but the root must be the child of exactly one other."
        )
    turns = steps.total_turns(children, counts)
    if turns == case["turns"]:
        return None
    advice = "Join the two lightest nodes each time, the new ones among them."
    mistakes = {
        "It joins the heaviest nodes, and not the lightest.": steps.huffman_tree(-counts),
        "A new node's count must be the sum of its children's.": steps.huffman_tree(counts, max),
    }
    for cause, tree in mistakes.items():
        advice = cause if steps.total_turns(tree, counts) == turns else advice
    mean, best = (total / counts.sum() for total in (turns, case["turns"]))
    return f"a word takes {mean:.4g} turns on average, where {best:.4g} would do. {advice}"


def _context_vector(theirs: Callable[..., Any], case: Case) -> str | None:
    embeddings, context = case["embeddings"], case["context"]
    suspects = [
        ("is the sum of the vectors, but should be their mean.", len(context) * case["x"]),
        ("counts a repeated word only once.", embeddings[np.unique(context)].mean(axis=0)),
        ("is the mean of all the words, and not of the context's.", embeddings.mean(axis=0)),
    ]
    return _compared("x", theirs(embeddings=embeddings, context=context), case["x"], suspects)


def _context_backward(theirs: Callable[..., Any], case: Case) -> str | None:
    embeddings, context, d_x = case["embeddings"], case["context"], case["d_x"]
    right = case["d_embeddings"]
    once = np.outer(np.isin(np.arange(len(embeddings)), context), d_x) / len(context)
    suspects = [
        ("is that of a sum. In a mean, each word has only its share.", len(context) * right),
        ("has lost a repeat: `a[words] += b` adds only once to a word that occurs twice.", once),
        ("begins with the embeddings, but should begin with zeros.", embeddings + right),
    ]
    result = theirs(embeddings=embeddings, context=context, d_x=d_x)
    return _compared("the gradient", result, right, suspects)


def _skipgram_pairs(theirs: Callable[..., Any], case: Case) -> str | None:
    sentence, window = case["sentence"].tolist(), case["window"]
    try:
        found = _pairs_in(theirs(sentence=sentence, window=window))
    except StudentError as error:
        if len(sentence) < 2:
            return f"a sentence of {len(sentence)} words has no pairs, but it fails: {error}"
        if isinstance(error.__cause__, IndexError):
            return "a window crosses the end of the sentence, and raises IndexError."
        raise
    if isinstance(found, str):
        return f"the result {found}"
    pairs = Counter(map(tuple, found.tolist()))
    right = Counter(map(tuple, case["pairs"].tolist()))
    if pairs == right:
        return None
    if pairs == Counter(steps.skipgram_pairs(range(len(sentence)), window)):
        return "the pairs hold places in the sentence, but should hold its words."
    if not pairs:
        return "there are no pairs."
    if 0 in sentence:
        return "it goes wrong for the word 0, which is a word like any other."
    return _wrong_pairs(pairs, right, sentence, window)


def _wrong_pairs(pairs: Counter, right: Counter, sentence: list[int], window: int) -> str:
    """The first cases have each word once, so a pair shows how far apart its words are."""
    extra = pairs - right
    if len(set(sentence)) < len(sentence):
        return "it goes wrong when a word is repeated. Go by places, and keep equal pairs."
    if not {word for pair in extra for word in pair} <= set(sentence):
        return "a pair has a word that is not in the sentence."

    def gaps(some: Counter) -> set[int]:
        return {sentence.index(neighbour) - sentence.index(centre) for centre, neighbour in some}

    if 0 in gaps(extra):
        return "a window holds its own centre."
    if len(sentence) - 1 in map(abs, gaps(extra)):
        return "a window crosses an end of the sentence. A negative index counts from the far end."
    if extra:
        return "a window reaches too far." if gaps(extra) - gaps(right) else "a pair comes twice."
    if absent := gaps(right) - gaps(pairs):
        if absent <= {window, -window}:
            return "a window stops one word short."
        is_one_sided = min(gaps(pairs)) > 0 or max(gaps(pairs)) < 0
        return "a side is missing." if is_one_sided else "the nearer neighbours are missing."
    return "pairs are missing near an end of the sentence. A slice from below 0 may be empty."


def _pairs_in(result: Any) -> np.ndarray | str:
    """(N, 2) whole numbers, or what is wrong with it."""
    if result is None:
        return _NO_RETURN
    try:
        pairs = np.array(list(result), float)
    except (TypeError, ValueError):
        pairs = np.array([np.nan])
    if pairs.size and (pairs.shape[1:] != (2,) or (pairs % 1 != 0).any()):
        return "must be a list of pairs of whole numbers."
    return pairs.reshape(-1, 2).astype(int)


# For each blank: which of Octave's cases it gets, and what judges it on one of them.
_JUDGES: dict[str, tuple[str, Callable[..., str | None]]] = {
    "numerical_gradient": ("paths", _numerical_gradient),
    "noise_distribution": ("counts", _noise_distribution),
    "negative_sampling": ("noise", _negative_sampling),
    "huffman_tree": ("counts", _huffman_tree),
    "path_loss": ("paths", _path_loss),
    "context_vector": ("contexts", _context_vector),
    "context_backward": ("contexts", _context_backward),
    "skipgram_pairs": ("pairs", _skipgram_pairs),
}
