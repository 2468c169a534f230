"""Judging `train` by the weights that it hands to `fprop` before each of its first steps.

The course's step is `change = momentum * previous change - rate * gradient / batchsize`. So a
weight's first change shows its gradient, and its later ones show the momentum.
"""

import functools
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from nnlm import course
from nnlm.checks.diagnosis import Finding, fitted_factor, likely_cause, tolerance_for
from nnlm.checks.solutions import material, passes, stages
from nnlm.checks.solutions.recordings import Record
from nnlm.checks.solutions.stages import GRADIENTS, STATES, Case, gradients_of, judge
from nnlm.errors import NnlmError
from nnlm.files.octave_arrays import WEIGHTS

UPDATE = "momentum update"
COURSE_SETTINGS = {
    "batchsize": 100,
    "numhid1": 50,
    "numhid2": 200,
    "init_wt": 0.01,
    "learning_rate": 0.1,
    "momentum": 0.9,
}
_LATER_STEPS = "Does each batch get its own targets and a cleared gradient, and is its delta kept?"
# One fault can spoil the three lower gradients together, so the output layer's two count for more.
_VOTES = {stages.W2: 2.2, "output_bias": 2}


def handed_states(inputs: np.ndarray, weights: Sequence[np.ndarray]) -> tuple[np.ndarray, ...]:
    """What stands in for their `fprop` returns: the right states.

    But embeddings of zero would keep two gradients at zero for ever, right or wrong. Then the
    embedding layer's state is a made-up pattern.
    """
    e, h, p = course.fprop(inputs, *weights)
    if not np.any(weights[0]):
        e = np.sin(np.arange(1, e.size + 1)).reshape(e.shape, order="F")
    return e, h, p


class _Step(NamedTuple):
    case: Case  # with the right gradients
    after: Record  # the weights that it ended with

    def change(self, name: str) -> Any:
        after = self.after[name]
        is_usable = isinstance(after, np.ndarray) and after.shape == self.case[name].shape
        return after - self.case[name].astype(float) if is_usable else after

    def descent(self, name: str) -> np.ndarray:
        """The change that a rate of 1 would make, without momentum."""
        return -self.case[f"{name}_gradient"] / self.case["input_batch"].shape[1]

    def tolerance(self, name: str, change: np.ndarray) -> float:
        """A small change to a large weight has lost digits."""
        weights = self.case[name]
        rounding = 2 * np.finfo(weights.dtype).eps * np.abs(weights).max()
        lost = rounding / (np.abs(change).max() or np.inf)
        return tolerance_for(*(self.case[other] for other in WEIGHTS)) + lost


class TrainingTrace:
    """The settings that the steps show, and a finding for each gradient and for the update."""

    def __init__(self, calls: list[Record], most: int = material.MOST_STEPS) -> None:
        self._said = {n: number_in(call.get(n)) for call in calls[:1] for n in COURSE_SETTINGS}
        is_still = self._said.get("learning_rate") == 0
        self._steps = _steps([(calls[0], calls[0])] if is_still else training_calls(calls)[:most])
        self.settings: dict[str, float] = {}
        self.findings: list[Finding] = []
        if not self._steps:
            return
        first = self._steps[0].case
        self.settings = {
            "batchsize": first["input_batch"].shape[1],
            "numhid1": first[stages.E].shape[1],
            "numhid2": first[stages.W1].shape[1],
            "init_wt": _spread(first[stages.W2]),
        }
        self._rate = self._fitted_rate()
        self._misapplied = list[str]()
        if is_still:
            self.settings["learning_rate"] = 0
            self.findings = [Finding(g, "cannot show at a rate of 0.", False) for g in GRADIENTS]
            self.findings.append(Finding(UPDATE, "moves nothing, since learning_rate is 0."))
        elif _moves_all_alike(self._steps[0].change("output_bias")):
            other = "is not the course's: every weight moves equally far, as under Adam."
            self.findings = [Finding(UPDATE, other, False)]
        else:
            self.findings = [self._gradient(name.removesuffix("_gradient")) for name in GRADIENTS]
            problem = self._misapplied_problem() or self._rate_problem()
            self.findings.append(Finding(UPDATE, problem) if problem else self._momentum())

    def _first_move(self, name: str) -> _Step | None:
        return next((step for step in self._steps if step.case[f"{name}_gradient"].any()), None)

    def _fitted_rate(self) -> float:
        """What most of the parameters agree on. The rate that the code names has four votes."""
        votes: list[tuple[float, float]] = []
        for name in WEIGHTS:
            step = self._first_move(name)
            if step and np.shape(change := step.change(name)) == step.case[name].shape:
                rate = fitted_factor(change, step.descent(name))
                tolerance = step.tolerance(name, change)
                if rate and not likely_cause(change, rate * step.descent(name), 1, (), tolerance):
                    votes.append((rate, _VOTES.get(name, 1)))
        said = self._said["learning_rate"]

        def support(rate: float) -> float:
            agreeing = sum(weight for other, weight in votes if _close(other, rate))
            return agreeing + 4 * _close(said, rate) + 0.1 * (rate > 0)

        usual = said or COURSE_SETTINGS["learning_rate"]
        return max((rate for rate, _ in reversed(votes)), key=support, default=usual)

    def _gradient(self, name: str) -> Finding:
        quantity = f"{name}_gradient"
        step = self._first_move(name)
        if step is None:
            return Finding(quantity, "stayed zero in the steps that could be watched.", False)
        change = step.change(name)
        batchsize = step.case["input_batch"].shape[1]
        if np.shape(change) != step.case[name].shape:  # broadcasting has reshaped the weights
            if np.ndim(change) == 2 and len(change) > 1 and not np.ptp(change, axis=0).any():
                change = change[:1]
            return Finding(quantity, judge(quantity, change, step.case))
        tolerance = step.tolerance(name, self._rate * step.descent(name))
        own = step.after.get(quantity)  # their own variable, if it has the course's name
        own = own if isinstance(own, np.ndarray) and own.size else None
        if own is not None and self._rate < 0:
            return Finding(quantity, judge(quantity, own, step.case, tolerance))
        if tolerance > 0.05:
            return Finding(quantity, "moves the weights too little to be measured.", False)
        problem = judge(quantity, -change * batchsize / self._rate, step.case, tolerance)
        if problem and own is not None and not judge(quantity, own, step.case, tolerance):
            self._misapplied.append(name)
            return Finding(quantity)
        return Finding(quantity, problem)

    def _misapplied_problem(self) -> str | None:
        if self._misapplied:
            return f"of {self._misapplied[0]} does not follow its gradient, which is right."
        return None

    def _rate_problem(self) -> str | None:
        said = self._said["learning_rate"]
        batchsize = self.settings["batchsize"]
        if self._rate < 0:
            return "has a sign error: the weights move up the gradient, not down."
        self.settings["learning_rate"] = float(f"{self._rate:.4g}")
        is_divided_first = _close(0.1 / batchsize, said) and _close(0.1, self._rate)
        if not said or _close(said, self._rate) or is_divided_first:
            return None
        steps = f"takes steps of {self._rate:.4g}, but learning_rate is {said:g}."
        if any(_close(said * factor, self._rate) for factor in (batchsize, 1 / batchsize)):
            return f"{steps} Is each gradient divided by the batch size exactly once?"
        return f"{steps} Look for a stray factor."

    def _momentum(self) -> Finding:
        sound = [f.quantity.removesuffix("_gradient") for f in self.findings if not f.problem]
        fits = {name: fit for name in sound if (fit := self._fitted_momentum(name))}
        if not fits:
            return Finding(UPDATE, "needs two steps with a right gradient.", False)
        exact = [momentum for momentum, is_exact in fits.values() if is_exact]
        momentum = max(exact, key=lambda m: sum(_close(m, other) for other in exact), default=None)
        if momentum is not None:
            self.settings["momentum"] = round(momentum, 3) + 0  # and never -0
        expected = momentum if self._said["momentum"] is None else self._said["momentum"]
        for name, (shown, is_exact) in fits.items():
            if not is_exact or _close(shown, 1):
                return Finding(UPDATE, f"of {name} goes wrong after the first step. {_LATER_STEPS}")
            if expected is None or abs(shown - expected) > 2e-3:
                figures = f"{round(shown, 3) + 0:.3f}, not {expected:.3f}"
                return Finding(UPDATE, f"of {name} has momentum {figures}.")
        return Finding(UPDATE)

    def _fitted_momentum(self, name: str) -> tuple[float, bool] | None:
        """The momentum that fits its steps best, and whether it explains them."""
        steps = [s for s in self._steps if np.shape(s.change(name)) == s.case[name].shape]
        changes = np.array([step.change(name) for step in steps])
        if not changes[:-1].any():
            return None
        carried = changes[1:] - [self._rate * step.descent(name) for step in steps[1:]]
        momentum = fitted_factor(carried, changes[:-1])
        error = np.abs(carried - momentum * changes[:-1]).max()
        allowed = 10 * steps[-1].tolerance(name, changes) * np.abs(changes).max()
        return momentum, bool(error <= allowed)


def _moves_all_alike(change: np.ndarray) -> bool:
    sizes = np.abs(change)
    return bool(sizes.min() > 0.9 * sizes.max() > 0 and np.ptp(np.sign(change)) > 0)


def by_weights(calls: list[Record]) -> list[list[Record]]:
    """The calls of `fprop`, split wherever the weights changed."""
    groups = itertools.groupby(calls, lambda call: [np.asarray(call[w]).tobytes() for w in WEIGHTS])
    return [list(group) for _, group in groups]


def training_calls(calls: list[Record]) -> list[tuple[Record, Record]]:
    """Each call on a batch that was learned from, with the first call after that step.

    The other calls only measure or predict: they leave the weights as they are.
    """
    steps: list[tuple[Record, Record]] = []
    for group, (following, *_) in itertools.pairwise(by_weights(calls)):
        batches = [call for call in group if material.split_of(call["input_batch"]) == "training"]
        if not batches:
            break
        if len(batches) > 1:
            before = steps[-1][0] if steps else group[0]
            batches.sort(key=functools.partial(_misfit, before=before, after=following))
        steps.append((batches[0], following))
    return steps


def _misfit(call: Record, before: Record, after: Record) -> float:
    biases = [np.ravel(each["output_bias"]) for each in (before, call, after)]
    if len({bias.shape for bias in biases}) > 1:
        return np.inf
    _, _, descent = passes.measured(call | {"input_batch": call["input_batch"].astype(int)})
    return passes.misfit(descent, *np.diff(biases, axis=0))


def stray_array(calls: list[Record], before: Record | None, after: Record) -> str | None:
    """The first gradient that a step does not follow, at any rate and momentum; or `UPDATE`.

    `calls` share their weights. The output bias shows the rate and the momentum.
    """
    batches = [call for call in calls if material.split_of(call["input_batch"]) == "training"]
    before = before or calls[0]
    batches.sort(key=functools.partial(_misfit, before=before, after=after))
    found = _steps([(batch, after) for batch in batches[:1]])
    if not found:
        return None
    [step] = found
    if any(len({each[name].shape for each in (before, step.case, after)}) > 1 for name in WEIGHTS):
        return UPDATE

    def causes(name: str) -> np.ndarray:
        previous = step.case[name] - before[name]
        return np.column_stack([step.descent(name).ravel(), previous.ravel()])

    def is_followed(name: str) -> bool:
        change = step.change(name).ravel()
        allowed = 10 * step.tolerance(name, change) * np.abs(change).max()
        return bool(np.abs(change - causes(name) @ factors).max() <= allowed)

    change = np.nan_to_num(step.change("output_bias").ravel())
    factors = np.linalg.lstsq(causes("output_bias"), change, rcond=None)[0]
    if not is_followed("output_bias"):
        return UPDATE
    return next((g for g in GRADIENTS if not is_followed(g.removesuffix("_gradient"))), None)


def _steps(pairs: list[tuple[Record, Record]]) -> list[_Step]:
    """Up to where the weights are no longer usable."""
    steps = []
    for call, following in pairs:
        inputs = call["input_batch"]
        try:
            weights = [call[name] for name in WEIGHTS]
            is_own = "own_states" in call
            states = course.fprop(inputs, *weights) if is_own else handed_states(inputs, weights)
        except NnlmError:
            break
        case = call | dict(zip(STATES, states, strict=True))
        case["target_batch"] = material.targets_of(inputs.astype(int))
        steps.append(_Step(case | gradients_of(case), following))
    return steps


def _spread(weights: np.ndarray) -> float:
    """The standard deviation that they were drawn with, as far as their number shows it."""
    spread = float(weights.std())
    usual = COURSE_SETTINGS["init_wt"]
    return usual if abs(spread / usual - 1) < 4 / weights.size**0.5 else float(f"{spread:.2g}")


def number_in(value: Any) -> float | None:
    return float(value.item()) if isinstance(value, np.ndarray) and value.size == 1 else None


def _close(first: float | None, second: float | None) -> bool:
    if first is None or second is None:
        return False
    return bool(np.isclose(first, second, rtol=2e-3, atol=0) or max(abs(first), abs(second)) < 1e-9)
