"""Each experiment's answer in words, computed from its runs."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from nnlm.experiments.questions import Experiment, epochs_text
from nnlm.experiments.quiz import Quiz
from nnlm.model.differences import describe

_NOTABLE = 0.01
TREND_RULE = (
    "The verdict comes from the validation CE, which is measured several times during a run. Add "
    "up its rises from one measurement to the next, and likewise its drops. It swings if both "
    f"totals, divided by the number of steps, exceed {_NOTABLE:.0%} of its median. Otherwise it "
    "falls or rises if the last measurement differs from the CE of an untrained network, which "
    f"guesses, by more than {_NOTABLE:.0%} of that CE, and it stalls if not."
)


def trend(curve: Sequence[float], untrained: float) -> str:
    """By `TREND_RULE`: "swings", "falls", "rises" or "stalls"."""
    steps = np.diff(curve)
    both_ways = min(steps.clip(min=0).sum(), -steps.clip(max=0).sum())
    if both_ways > _NOTABLE * np.median(curve) * len(steps):
        return "swings"
    if abs(change := curve[-1] - untrained) <= _NOTABLE * untrained:
        return "stalls"
    return "falls" if change < 0 else "rises"


def answer(quiz: Quiz, experiment: Experiment) -> str:
    text = _answer(quiz, experiment)
    asked = max(experiment.epochs)
    if quiz.most_epochs < asked:
        text += f" This was shortened from {epochs_text(asked)}, so the quiz's answer may differ."
    return text


def _answer(quiz: Quiz, experiment: Experiment) -> str:
    runs = experiment.runs
    read_at = epochs_read(quiz, experiment)
    if experiment.asks == "trend":
        return " ".join(_trend_of(quiz, run, read_at[-1]) for run in runs)
    if not (ended := [run for run in runs if quiz.result(run).model]):
        return "No run finished, so there is no answer."
    sentences = []
    for epochs in read_at:
        ces = {describe(run): ce for run in ended if (ce := quiz.ce_after(run, epochs))}
        sentences.append(f"After {epochs_text(epochs)}, {_finding(experiment.asks, ces)}.")
    return " ".join(sentences + [_failure(run) for run in runs if run not in ended])


def epochs_read(quiz: Quiz, experiment: Experiment) -> list[int]:
    return sorted({min(epochs, quiz.most_epochs) for epochs in experiment.epochs})


def _finding(asks: str, ces: dict[str, tuple[float, float]]) -> str:
    if asks == "level":
        [(training, validation)] = ces.values()
        return f"the training CE is {training:.3f} and the validation CE is {validation:.3f}"
    figures = {name: pair[asks == "validation"] for name, pair in ces.items()}
    best, worst = (pick(figures, key=figures.__getitem__) for pick in (min, max))
    finding = f"the lowest {asks} CE is {figures[best]:.3f}, with {best}"
    if best != worst:
        finding += f"; the highest is {figures[worst]:.3f}, with {worst}"
    return finding


def _trend_of(quiz: Quiz, run: dict[str, Any], epochs: int) -> str:
    if not (model := quiz.result(run).model):
        return _failure(run)
    curve = [point.value for point in model.history.validation if point.time <= epochs]
    untrained = math.log(len(quiz.dataset.vocabulary))
    verdict = trend(curve, untrained)
    length = epochs_text(epochs)
    extent = f"from the untrained {untrained:.3f} to {curve[-1]:.3f} in {length}"
    if verdict == "stalls":
        extent = f"at {curve[-1]:.3f} after {length}, near the untrained {untrained:.3f}"
    if verdict == "swings":
        extent = f"between {min(curve):.3f} and {max(curve):.3f}, and goes {extent}"
    if verdict != "stalls" and curve[-1] > untrained:
        extent += ", which is worse than guessing"
    if verdict == "falls" and (usual := quiz.result({}).model):
        points = usual.history.validation
        if sooner := next((p for p in points if p.value < curve[-1] and p.time < epochs), None):
            extent += f", which is slow: the default rate passes that in epoch {sooner.epoch}"
    return f"With {describe(run)}, the validation CE {verdict} {extent}."


def _failure(run: dict[str, Any]) -> str:
    return f"The run with {describe(run)} did not finish."
