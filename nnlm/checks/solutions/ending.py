"""Judging how `train` ends: the cross entropies that it prints, and the model that it returns."""

import re

import numpy as np

from nnlm import course
from nnlm.checks.diagnosis import Finding
from nnlm.checks.solutions import material
from nnlm.checks.solutions.recordings import Record, text_in
from nnlm.files.octave_arrays import WEIGHTS
from nnlm.model import maths


def ending_findings(calls: list[Record], train: Record) -> list[Finding]:
    """Each only if their train has it, in the course's words or with the course's fields."""
    printed = re.findall(
        r"(?i)final (training|validation|test) CE\W*?(-?[\d.]+|nan)", text_in(train, "printed")
    )
    findings = [Finding("cross entropy", _printed_problem(calls, printed))] if printed else []
    if isinstance(model := train.get("result_1"), dict) and len(model.keys() & set(WEIGHTS)) > 3:
        findings.append(Finding("model", _model_problem(calls[-1], model)))
    return findings


def _printed_problem(calls: list[Record], printed: list[tuple[str, str]]) -> str | None:
    for split, number in printed:
        own = [call for call in calls if material.split_of(call["input_batch"]) == split.lower()]
        if split.lower() == "training" and len(own) != material.BATCHES * material.EPOCHS:
            continue  # where its last epoch began is not known
        if own := own[-material.BATCHES if split.lower() == "training" else -1 :]:
            right = np.mean([_cross_entropy(call) for call in own])
            places = len(number.partition(".")[2])
            if not abs(float(number.rstrip(".")) - right) <= max(10.0**-places, 1e-4 * right):
                return f"of {split.lower()} is printed as {number}, but is {right:.3f}."
    return None


def _cross_entropy(call: Record) -> float:
    inputs = call["input_batch"].astype(int)
    p = course.fprop(inputs, *(call[name] for name in WEIGHTS))[2]
    return maths.cross_entropy(p.T, material.targets_of(inputs)[0] - 1) / inputs.shape[1]


def _model_problem(last: Record, model: Record) -> str | None:
    is_final = material.split_of(last["input_batch"]) != "training"  # else one more step followed
    for name in WEIGHTS:
        if name not in model:
            return f"is returned without {name}."
        if is_final and not np.array_equal(model[name], last[name]):
            return f"is returned with something other than the trained weights in {name}."
    return None
