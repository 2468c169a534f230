"""A port's forward pass. Its words, weights and states are known by their shapes alone.

To try it on other numbers, they are written into the port's own arrays, which are then restored.
"""

import inspect
import itertools
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nnlm.checks.diagnosis import UNEXPLAINED
from nnlm.checks.solutions import stages
from nnlm.checks.solutions.contents import Place, arrays_in
from nnlm.checks.solutions.recordings import Record
from nnlm.checks.solutions.stages import STATES, Case, judge_states, sized_cases
from nnlm.files.octave_arrays import Match, matched_weights, matches_by_shape

_MOST_READINGS = 64


@dataclass
class Call:
    """A function of theirs with its arguments."""

    function: Callable[..., Any]
    given: tuple[Any, ...]
    named: dict[str, Any]

    def __call__(self) -> Any:
        return self.function(*self.given, **self.named)

    @cached_property
    def arrays(self) -> dict[Place, np.ndarray]:
        """Those among its arguments, and those that it takes from its surroundings."""
        arguments = inspect.signature(self.function).bind(*self.given, **self.named).arguments
        return arrays_in({**arguments, "": self.function})

    @contextmanager
    def undone(self) -> Iterator[None]:
        """Whatever is written into its arrays meanwhile is taken back."""
        saved = [(array, array.copy()) for array in self.arrays.values() if array.flags.writeable]
        try:
            yield
        finally:
            for array, values in saved:
                array[...] = values


@dataclass
class Forward:
    """One way to read a call as the forward pass."""

    call: Call
    words: Place
    first_index: int  # of a word: 0 or 1
    weights: Match
    # For each made-up case, its states or its error. `likeliest` fills these two in.
    tried: Sequence[tuple[Case, Any]] = ()
    is_replaced: bool = False  # while they train, by right states, so that the rest can be judged

    @property
    def has_rows(self) -> bool:
        """Whether one case is a row."""
        return len(self.call.arrays[self.words]) != 3

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        """The vocabulary, an embedding, the hidden layer and the batch."""
        E, W1, *_ = matched_weights(self.call.arrays, self.weights).values()
        return *E.shape, W1.shape[1], self.call.arrays[self.words].size // 3

    def record(self, call: Call) -> Record:
        """A copy of the words and weights of this call or a later one, in Octave's layout."""
        words = call.arrays[self.words]
        words = words.reshape(-1, 3).T if self.has_rows else words.reshape(3, -1)
        weights = {name: w.copy() for name, w in matched_weights(call.arrays, self.weights).items()}
        return weights | {"input_batch": words.astype(int) + 1 - self.first_index}

    @contextmanager
    def given(self, case: Case) -> Iterator[None]:
        """Their arrays hold a case's words and weights meanwhile."""
        with self.call.undone():
            words = case["input_batch"] - 1 + self.first_index
            self.call.arrays[self.words][...] = words.T if self.has_rows else words
            for name, weights in matched_weights(self.call.arrays, self.weights).items():
                weights[...] = case[name]
            yield

    @np.errstate(all="ignore")
    def states(self, case: Case) -> list[np.ndarray | None]:
        """Its three states for a case, one case a column; None for one that it does not show."""
        with self.given(case):
            results = [a.copy() for a in arrays_in([self.call()]).values() if a.dtype.kind == "f"]
        vocabulary, embedding, hidden, batch = self.sizes

        def nearest(name: str, size: int, read: Callable[..., Any] = np.asarray) -> Any:
            """Of those with this state's shape, as a cache may hold a layer's inputs too."""
            turned = [a.T if self.has_rows else a for a in results] + [a.T for a in results]
            fitting = [read(a) for a in [*turned, *results] if a.shape == (size, batch)]
            misfit = (lambda a: a - case[name]) if name in case else (lambda a: a.sum(axis=0) - 1)
            return min(fitting, key=lambda a: np.abs(misfit(a)).max(), default=None)

        output = nearest(stages.OUTPUT_STATE, vocabulary, stages.as_probabilities)
        shown = [nearest(STATES[0], 3 * embedding), nearest(STATES[1], hidden)]
        return [*stages.states_behind(output, case, shown if results[1:] else []), output]

    def outcome(self, case: Case) -> Any:
        function = inspect.unwrap(self.call.function)
        function.__code__ = function.__code__.replace()  # in hot code, 3.11 misplaces some errors
        try:
            return self.states(case)
        except (Exception, SystemExit) as error:
            return error

    def progress(self) -> tuple[int, ...]:
        """How far it gets on a made-up case: larger for the reading that their code means."""
        case = sized_cases(*self.sizes)[0]
        if isinstance(states := self.outcome(case), BaseException):
            return len(states_left_by(states, case)), 0, isinstance(states, NameError)
        findings = judge_states(case, states) if states[-1] is not None else []
        right = len(list(itertools.takewhile(lambda finding: not finding.problem, findings)))
        explained = sum(f.checked and f.problem != UNEXPLAINED for f in findings)
        return (right, 1, explained) if findings else (-1,)

    def returns_the_courses_states(self) -> bool:
        """All three, in order, as plain arrays, and the last as probabilities."""
        with self.given(case := sized_cases(*self.sizes)[0]):
            result = self.call()
        states = result if isinstance(result, tuple | list) else []
        shapes = [(a.T if self.has_rows else a).shape for a in states if type(a) is np.ndarray]
        return shapes == [case[name].shape for name in STATES] and not (states[-1] < 0).any()


def readings(call: Call, words: Place, first_index: int) -> list[Forward]:
    """The ways in which five of its arrays can be the weights. Those that it uses come first."""
    arrays = {p: a for p, a in call.arrays.items() if a.dtype.kind == "f" and a.flags.writeable}
    matches = list(matches_by_shape(arrays))
    if len(matches) > 1:  # gradients and velocities have the weights' shapes
        places = {place for match in matches for place, _ in match}
        used = {place for place in places if _depends_on(call, place)}
        counts = [sum(place in used for place, _ in match) for match in matches]
        matches = [m for m, count in zip(matches, counts, strict=True) if count == max(counts)]
    return [Forward(call, words, first_index, match) for match in matches[:_MOST_READINGS]]


def likeliest(forwards: Iterable[Forward]) -> Forward | None:
    """The first that is right, or else the one that gets furthest."""
    best = None
    furthest: tuple[int, ...] = (0,)
    for forward in forwards:
        if (progress := forward.progress()) > furthest:
            best, furthest = forward, progress
        if progress[0] == len(STATES):
            break
    if best:  # now, before their training replaces the arrays
        best.tried = [(case, best.outcome(case)) for case in sized_cases(*best.sizes)]
        is_wrong = furthest[0] < len(STATES) and isinstance(best.tried[0][1], list)
        best.is_replaced = is_wrong and best.returns_the_courses_states()
    return best


def _depends_on(call: Call, place: Place) -> bool:
    with call.undone(), suppress(Exception):
        call.arrays[place][...] = np.nan
        return any(np.isnan(array).any() for array in arrays_in([call()]).values())
    return False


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
