"""Judging how `train` ends: how far it got, the cross entropies that it prints, and its model."""

import re

import numpy as np

from nnlm import course
from nnlm.checks.diagnosis import Finding
from nnlm.checks.solutions import material, routines
from nnlm.checks.solutions.recordings import Record, text_in
from nnlm.checks.solutions.steps import by_weights, number_in, training_calls
from nnlm.errors import NnlmError
from nnlm.files.octave_arrays import WEIGHTS
from nnlm.model import maths

_PRINTED = r"(?i)final (training|validation|test) CE[ \t:=\[(',]*(-?\d+\.\d+|nan)(?!\d|e|\.\d)"
_ENTROPY = "cross entropy"


def ending_findings(calls: list[Record], train: Record) -> list[Finding]:
    """Each only if their train has it, in the course's words or with the course's fields."""
    if "stopped" in train and number_in(train.get("epochs")) == 0:
        return []  # a script chooses its own length, and has no model to return
    if "stopped" in train:
        return [Finding("train", "went on for so long that its end could not be checked.", False)]
    run = _Ending(calls, train)
    findings = [Finding("epochs", problem)] if (problem := run.epochs_problem()) else []
    printed = {s.lower(): number for s, number in re.findall(_PRINTED, text_in(train, "printed"))}
    if entropies := [run.entropy(split, number) for split, number in printed.items()]:
        findings.append(max(entropies, key=lambda f: (f.is_wrong, not f.checked)))
    if isinstance(model := train.get("result_1"), dict) and len(model.keys() & set(WEIGHTS)) > 3:
        findings.append(Finding("model", run.model_problem(model)))
    return findings


class _Ending:
    def __init__(self, calls: list[Record], train: Record) -> None:
        self._batches = [call for call, _ in training_calls(calls)]
        self._last = by_weights(calls)[-1]  # the calls with the last weights that were seen
        self._epochs = int(number_in(train.get("epochs", np.array(material.EPOCHS))) or 0)
        size = self._batches[0]["input_batch"].shape[1]
        cases = int(number_in(train.get("cases")) or material.BATCHES * size)
        has_remainder = any(call["input_batch"].shape[1] < size for call in self._batches)
        self._per_epoch = max(1, -(-cases // size) if has_remainder else cases // size)
        # Without a later call, the weights after the last batch were never seen.
        last_batch = self._on("training")[:1] if len(self._batches) % self._per_epoch else []
        self._batches += last_batch
        self._has_final_weights = not last_batch

    def _on(self, split: str) -> list[Record]:
        return [call for call in self._last if material.split_of(call["input_batch"]) == split]

    def epochs_problem(self) -> str | None:
        taken = len(self._batches)
        right = self._epochs * self._per_epoch
        if not self._epochs or (taken >= right and taken != right + self._per_epoch):
            return None
        return (
            f"are miscounted: {self._epochs} epochs of {self._per_epoch} batches should take "
            f"{right} steps, but train takes {taken}. Check the bounds of both loops."
        )

    def entropy(self, split: str, number: str) -> Finding:
        ways = [self._on(split)] if self._has_final_weights else []
        if split == "training" and len(self._batches) % self._per_epoch == 0:
            ways.insert(0, self._batches[-self._per_epoch :])
        if values := [value for calls in ways for value in _entropies(calls)]:
            if routines.shows(number, values):
                return Finding(_ENTROPY)
            return Finding(_ENTROPY, f"of {split} is printed as {number}, but is {values[0]:.3f}.")
        if split == "test" and routines.shows(number, _entropies(self._on("validation"))):
            return Finding(_ENTROPY, "of test is computed on the validation data.")
        return Finding(_ENTROPY, f"of {split} comes from no call of fprop that was seen.", False)

    def model_problem(self, model: Record) -> str | None:
        for name in WEIGHTS:
            if name not in model:
                return f"is returned without {name}."
            is_same = np.array_equal(np.sort(model[name], None), np.sort(self._last[0][name], None))
            if self._has_final_weights and not is_same:
                return f"is returned with something other than the trained weights in {name}."
        return routines.vocab_problem(model.get("vocab"))


def _entropies(calls: list[Record]) -> list[float]:
    """The mean over the cases, and the mean over the chunks."""
    sums = []
    sizes = [call["input_batch"].shape[1] for call in calls]
    for call in calls:
        inputs = call["input_batch"].astype(int)
        try:
            p = course.fprop(inputs, *(call[name] for name in WEIGHTS))[2]
        except NnlmError:
            return []
        sums.append(maths.cross_entropy(p.T, material.targets_of(inputs)[0] - 1))
    return [sum(sums) / sum(sizes), float(np.mean(np.divide(sums, sizes)))] if calls else []
