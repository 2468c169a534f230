"""Judging how `train` ends: how far it got, the cross entropies that it prints, and its model."""

import re
from collections.abc import Sequence

import numpy as np

from nnlm.checks.diagnosis import Finding
from nnlm.checks.solutions import material, routines
from nnlm.checks.solutions.epochs import trainings_in
from nnlm.checks.solutions.passes import Pass, could_follow, measured, passes_in, steps_of
from nnlm.checks.solutions.recordings import Recording, text_in
from nnlm.checks.solutions.steps import number_in
from nnlm.files.octave_arrays import WEIGHTS

_PRINTED = r"(?i)final (training|validation|test) CE[ \t:=\[(',]*(-?\d+\.\d+|nan)(?!\d|e|\.\d)"
_ENTROPY = "cross entropy"


class Ending:
    """It reads the records `train`, `passes`, and `last`, which has the latest weights seen."""

    def __init__(self, recording: Recording) -> None:
        self._train = recording.records.get("train", {})
        self._last = recording.records.get("last", {})
        self._passes = passes_in(recording.records.get("passes", {}))
        self._steps = list(steps_of(self._passes))
        self._trainings = trainings_in(self._steps)
        self._sizes = material.FULL_SIZES if "full_size" in self._train else material.SIZES

    def findings(self) -> list[Finding]:
        """Each only if their train has it, in the course's words or with the course's fields."""
        if not self._trainings:
            return [Finding("epochs", "were not seen.", False)]
        findings = [*self._epochs(), *self._entropies()]
        model = self._train.get("result_1")
        if isinstance(model, dict) and len(model.keys() & set(WEIGHTS)) > 3:
            findings.append(Finding("model", self._model_problem(model)))
        elif not self._returns_what_it_trained():
            findings.append(Finding("model", "is returned with other than the trained weights."))
        return findings

    @property
    def uncounted_epochs(self) -> int:
        """How many it ran, if it chose their number itself; or else 0."""
        own = [each for each in self._trainings if not each.batches[0].asked]
        return len(own[0].epochs or ()) if own else 0

    def may_differ_at_full_size(self) -> bool:
        """As it would with a number of batches or of cases that is fixed in their code."""
        has_enough_batches = all(each.per_epoch >= material.BATCHES for each in self._trainings)
        has_whole_epochs = any(each.epochs for each in self._trainings)
        is_finite = all(np.isfinite(each.loss) for each in self._passes)
        is_right = not any(finding.problem for finding in self._entropies())
        return not (has_enough_batches and has_whole_epochs and is_finite and is_right)

    def _epochs(self) -> list[Finding]:
        if splits := {step.batch.split for step in self._steps} - {"training"}:
            return [Finding("epochs", f"take a step on the {min(map(str, splits))} data too.")]
        for training in self._trainings:
            problem = training.problem()
            if problem and not training.epochs and any(each.epochs for each in self._trainings):
                trial = "of one loop are whole, but another loop visits only some of the batches."
                return [Finding("epochs", f"{trial} If that one is a trial, delete it.", False)]
            if problem:
                return [Finding("epochs", problem)]
            if training.has_a_break():
                doubt = "do not each go on from the weights of the one before. Are those made anew?"
                return [Finding("epochs", doubt, False)]
        return []

    def _entropies(self) -> list[Finding]:
        found = re.findall(_PRINTED, text_in(self._train, "printed"))
        printed = {split.lower(): number for split, number in found}
        findings = [self._entropy(split, number) for split, number in printed.items()]
        return sorted(findings, key=lambda finding: (not finding.is_wrong, finding.checked))[:1]

    def _entropy(self, split: str, number: str) -> Finding:
        traced = self._traced(split)
        if routines.shows(number, [*traced, *self._of_final_weights(split)]):
            return Finding(_ENTROPY)
        if traced:
            return Finding(_ENTROPY, f"of {split} is printed as {number}, but is {traced[0]:.3f}.")
        if split == "test" and routines.shows(number, self._traced("validation")):
            return Finding(_ENTROPY, "of test is computed on the validation data.")
        return Finding(_ENTROPY, f"of {split} comes from no call of fprop that was seen.", False)

    def _traced(self, split: str) -> list[float]:
        """What their calls on a split give at the end of each training, with the latest first."""
        values = []
        for training in reversed(self._trainings):
            if split == "training" and training.epochs:
                values += _means(training.epochs[-1])
            closing = [each for each in self._passes if each.version == training.last_version + 1]
            values += _means([each for each in closing if each.split == split])
        return values

    @property
    def _has_final_weights(self) -> bool:
        version = number_in(self._last.get("version")) or 0
        return version > self._trainings[-1].last_version

    def _of_final_weights(self, split: str) -> list[float]:
        """For a figure that they computed in some other way."""
        if not self._has_final_weights:
            return []
        sizes = (self._passes[-1].cases, *self._sizes[1:])
        inputs = material.splits(sizes)[material.SPLITS.index(split)][:, :3] + 1
        starts = range(0, len(inputs), 10_000)
        calls = (self._last | {"input_batch": inputs[at : at + 10_000].T} for at in starts)
        return [sum(measured(call)[0] for call in calls) / len(inputs)]

    def _returns_what_it_trained(self) -> bool:
        """For weights in a list or an object. `returned` has their arrays of a bias's size."""
        batches = self._trainings[-1].batches
        if "returned" not in self._last or len(batches) < 2:
            return True
        seen = [self._last["output_bias"].ravel(), *(each.bias for each in self._passes[-1:])]
        return any(
            could_follow(batches, bias) or any(np.array_equal(bias, each, True) for each in seen)
            for bias in self._last["returned"]
        )

    def _model_problem(self, model: dict[str, np.ndarray]) -> str | None:
        for name in WEIGHTS:
            if name not in model:
                return f"is returned without {name}."
            is_same = np.array_equal(np.sort(model[name], None), np.sort(self._last[name], None))
            if self._has_final_weights and not is_same:
                return f"is returned with something other than the trained weights in {name}."
        return routines.vocab_problem(model.get("vocab"))


def _means(passes: Sequence[Pass]) -> list[float]:
    """The mean over the cases, and the mean over the chunks."""
    if not passes:
        return []
    losses = np.array([each.loss for each in passes])
    sizes = np.array([each.size for each in passes])
    return [losses.sum() / sizes.sum(), np.mean(losses / sizes)]
