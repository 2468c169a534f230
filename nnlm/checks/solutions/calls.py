"""How a port's `fprop` is called: where its words and weights go, and how they are laid out."""

import copy
import inspect
import itertools
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnlm.checks.diagnosis import UNEXPLAINED
from nnlm.checks.solutions import material
from nnlm.checks.solutions.evidence import Unfit
from nnlm.checks.solutions.ports import Layout, as_array
from nnlm.checks.solutions.recordings import Record
from nnlm.checks.solutions.stages import STATES, Case, judge_states, sized_cases
from nnlm.checks.solutions.steps import handed_states
from nnlm.files.octave_arrays import WEIGHTS

Place = tuple[Any, Any]  # a dictionary or a list, and the key of one array in it

_OTHER_ARGUMENTS = "fprop does not take the course's batch of words and five arrays of weights."
_OTHER_STATES = "fprop does not return the course's three states, as plain arrays."


@dataclass
class Call:
    """One call, which can be made again with other numbers."""

    function: Callable[..., Any]
    bound: inspect.BoundArguments
    layout: Layout
    sizes: tuple[int, int, int, int]  # vocabulary, embedding, hidden layer, batch

    def weights(self, case: Case) -> list[np.ndarray]:
        """A case's weights, with biases that are flat, columns or rows as theirs are."""
        *matrices, b1, b2 = self.layout.arguments(case, WEIGHTS)
        *_, own_b1, own_b2 = arrays_in(self.bound)
        biases = [
            bias.reshape(1, -1) if own.ndim == 2 and len(own) == 1 else bias
            for bias, own in [(b1, own_b1), (b2, own_b2)]
        ]
        return matrices + biases

    def states(self, case: Case) -> list[Any]:
        """What their function gives for a case, with one case a column."""
        arguments = {name: copy.copy(value) for name, value in self.bound.arguments.items()}
        bound = inspect.BoundArguments(self.bound.signature, arguments)
        values = self.layout.arguments(case, ["input_batch"]) + self.weights(case)
        for (holder, key), value in zip(_places(bound), values, strict=True):
            holder[key] = value
        states = self.function(*bound.args, **bound.kwargs)
        self.check_shapes(states)
        return [as_array(state).T if self.layout.rows else as_array(state) for state in states]

    def check_shapes(self, states: Any) -> None:
        """States of other shapes, or in another order, may suit the rest of their code."""
        vocabulary, embedding, hidden, batch = self.sizes
        shapes = [(size, batch) for size in (3 * embedding, hidden, vocabulary)]
        if not isinstance(states, tuple | list) or any(isinstance(s, np.matrix) for s in states):
            raise Unfit(_OTHER_STATES)
        found = [tuple(getattr(state, "shape", ())) for state in states]
        if found != [shape[::-1] if self.layout.rows else shape for shape in shapes]:
            raise Unfit(_OTHER_STATES)

    def record(self, bound: inspect.BoundArguments) -> Record:
        """A copy of another call's words and weights, in Octave's layout."""
        words, *matrices, b1, b2 = (np.array(array) for array in arrays_in(bound))
        words = words.reshape(-1, 3).T if self.layout.rows else words.reshape(3, -1)
        biases = [b.reshape(-1, 1) if b.size == max(b.shape) else b for b in (b1, b2)]
        record = dict(zip(WEIGHTS, matrices + biases, strict=True))
        return record | {"input_batch": words.astype(int) + 1 - self.layout.index_base}

    def right_states(self, record: Record) -> list[np.ndarray]:
        states = handed_states(record["input_batch"], [record[name] for name in WEIGHTS])
        return self.layout.arguments(dict(zip(STATES, states, strict=True)), STATES)


def seen_call(function: Callable[..., Any], bound: inspect.BoundArguments) -> Call | None:
    """From a call that their training made; None if its words are not from the made-up data."""
    words, E, W1, W2, b1, b2 = arrays_in(bound)
    if words.ndim != 2 or 3 not in words.shape or E.ndim != 2 or W2.ndim != 2:
        raise Unfit(_OTHER_ARGUMENTS)
    rows = len(words) != 3
    words = (words.T if rows else words).astype(int)
    base = material.index_base(words)
    if material.split_of(words + 1 - base) is None:
        return None
    V, d, H = len(material.WORDS), E.shape[1], len(W2)
    if (len(E), W1.shape, W2.shape, b1.size, b2.size) != (V, (3 * d, H), (H, V), H, V):
        raise Unfit("the weights that fprop gets do not have the course's shapes and order.")
    layout = Layout(base, rows, b1.ndim == 1, W1.dtype.name)
    return Call(function, bound, layout, (V, d, H, words.shape[1]))


def guessed_call(function: Callable[..., Any], owner: type | None) -> Call:
    """With no training to show it: the layout under which their fprop gets furthest."""
    function = inspect.unwrap(function)
    names = list(inspect.signature(function).parameters)[1 if owner else 0 :]
    case, calls = sized_cases(*material.COURSE_SIZES)[0], []
    order = ["input_batch", *(names[1:6] if set(names[1:6]) == set(WEIGHTS) else WEIGHTS)]
    instance: list[Any] = [object.__new__(owner)] if owner else []
    for rows, base, flat in itertools.product((False, True), (0, 1), (False, True)):
        layout = Layout(base, rows, flat)
        try:
            bound = inspect.signature(function).bind(*instance, *layout.arguments(case, order))
        except TypeError:
            raise Unfit(_OTHER_ARGUMENTS) from None
        calls.append(Call(function, bound, layout, material.COURSE_SIZES))

    @np.errstate(all="ignore")
    def progress(call: Call) -> tuple[int, ...]:
        try:
            findings = judge_states(case, call.states(case))
        except (Exception, Unfit, SystemExit) as error:
            return len(states_left_by(error, case)), 0, isinstance(error, NameError)
        right = len(list(itertools.takewhile(lambda finding: not finding.problem, findings)))
        return right, 1, sum(finding.problem != UNEXPLAINED for finding in findings)

    return max(calls, key=progress)


def states_left_by(error: BaseException, case: Case) -> Record:
    """The right states that their function had computed when it failed."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    theirs = [f for f in frames if f.f_globals.get("__package__") != __package__]
    arrays = [v for frame in theirs for v in frame.f_locals.values() if type(v) is np.ndarray]
    return {
        f"result_{number}": case[name]
        for number, name in enumerate(STATES, 1)
        for array in arrays + [array.T for array in arrays]
        if name in case and array.shape == case[name].shape and np.allclose(array, case[name])
    }


def arrays_in(bound: inspect.BoundArguments) -> list[np.ndarray]:
    return [np.asarray(holder[key]) for holder, key in _places(bound)]


def _places(bound: inspect.BoundArguments) -> list[Place]:
    """The words, then the weights: by the course's names, or else by their order."""
    given = bound.arguments
    arrays = [name for name, value in given.items() if isinstance(value, np.ndarray)]
    words = next((name for name in arrays if name not in WEIGHTS), None)
    options: list[list[Place]] = [[(given, name) for name in arrays if name != words]]
    for value in [*given.values(), given]:
        holder = value if isinstance(value, dict) else getattr(value, "__dict__", {})
        if holder.keys() >= set(WEIGHTS):
            options.insert(0, [(holder, name) for name in WEIGHTS])
        elif isinstance(value, list):
            options.append([(value, i) for i in range(len(value))])
    for places in options if words else []:
        if [type(holder[key]) for holder, key in places] == [np.ndarray] * len(WEIGHTS):
            return [(given, words), *places]
    raise Unfit(_OTHER_ARGUMENTS)
