"""A brief note of every forward pass of a training, which is enough to judge how it ends.

Python's watcher and Octave's `nnlm_watch.m` write the same table, with a column for each pass.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nnlm.checks.solutions import material
from nnlm.checks.solutions.recordings import Record
from nnlm.files.octave_arrays import WEIGHTS
from nnlm.model import maths

_FIGURES = ("version", "training", "asked", "cases", "loss")
_UNEXPLAINED = 0.05  # of a change of the weights, beyond which it was no step


class Pass(NamedTuple):
    version: int  # how often the weights had changed before it
    training: int  # which cell, file or call of a training function it belongs to
    asked: int  # the epochs that this training was asked for; 0 if it chose them itself
    cases: int  # in the training data
    loss: float  # the right cross entropy, summed
    inputs: np.ndarray  # (3, B), from 1
    bias: np.ndarray  # (V,): the output bias
    descent: np.ndarray  # (V,): how a step at a rate of 1 would change that

    @property
    def size(self) -> int:
        return self.inputs.shape[1]

    @property
    def split(self) -> str | None:
        return material.split_of(self.inputs)


class Step(NamedTuple):
    batch: Pass
    is_certain: bool  # if not, the pass may only have measured


@np.errstate(all="ignore")
def measured(call: Record) -> tuple[float, np.ndarray, np.ndarray]:
    """The loss, bias and descent of a `Pass`. They are NaN if the weights have lost their shape."""
    E, W1, W2, b1, b2 = (call[name] for name in WEIGHTS)
    inputs = call["input_batch"]
    targets = material.targets_of(inputs)[0] - 1
    try:
        hidden = maths.logistic(maths.affine(maths.embed(E, inputs.T - 1), W1, b1.ravel()))
        p = maths.softmax(maths.affine(hidden, W2, b2.ravel()))
        counts = np.bincount(targets, minlength=len(material.WORDS))
        return maths.cross_entropy(p, targets), b2.ravel(), (counts - p.sum(axis=0)) / len(p)
    except (ValueError, IndexError):
        unknown = np.full(len(material.WORDS), np.nan)
        return np.nan, unknown, unknown


def as_record(passes: Sequence[Pass]) -> Record:
    if not passes:
        return {}
    table = [[*each[: len(_FIGURES)], each.size, *each.bias, *each.descent] for each in passes]
    return {"table": np.array(table).T, "inputs": np.hstack([each.inputs for each in passes])}


def passes_in(record: Record) -> list[Pass]:
    """Those on the made-up data."""
    if not np.size(record.get("table", [])):
        return []
    passes = []
    start = 0
    for column in record["table"].T:
        *counts, loss, size = column[: len(_FIGURES) + 1]
        version, training, asked, cases = map(int, counts)
        inputs = record["inputs"][:, start : start + int(size)].astype(int)
        bias, descent = np.split(column[len(_FIGURES) + 1 :], 2)
        passes.append(Pass(version, training, asked, cases, loss, inputs, bias, descent))
        start += int(size)
    return [each for each in passes if each.split]


def steps_of(passes: Sequence[Pass]) -> Iterator[Step]:
    """For each version of the weights, the batch that was learned from, if there was one."""
    groups = [list(group) for _, group in itertools.groupby(passes, lambda each: each.version)]
    for number, group in enumerate(groups):
        before = groups[max(number - 1, 0)]
        after = groups[number + 1] if number + 1 < len(groups) else []
        batches = [each for each in group if each.split == "training"]
        if not after:
            yield from (Step(batch, False) for batch in batches[:1])
            continue
        previous = group[0].bias - before[0].bias
        change = after[0].bias - group[0].bias
        held_out = [each for each in group if each.split != "training"]
        step = _likeliest(batches, previous, change)
        if not (step and step.is_certain):
            other = _likeliest(held_out, previous, change)
            step = other if other and other.is_certain else step
        if step:
            yield step


def _likeliest(passes: Sequence[Pass], previous: np.ndarray, change: np.ndarray) -> Step | None:
    if not passes:
        return None
    misfits = [misfit(each.descent, previous, change) for each in passes]
    return Step(passes[int(np.argmin(misfits))], min(misfits) < _UNEXPLAINED)


def could_follow(passes: Sequence[Pass], bias: np.ndarray) -> bool:
    """Whether the weights had this output bias after any of these steps."""
    *_, before, last = passes
    if any(np.array_equal(bias, each.bias) for each in passes[1:]):
        return True
    return misfit(last.descent, last.bias - before.bias, bias - last.bias) < _UNEXPLAINED


@np.errstate(all="ignore")
def misfit(descent: np.ndarray, previous: np.ndarray, change: np.ndarray) -> float:
    """The share of a change that a batch's descent and the previous change leave unexplained."""
    causes = np.column_stack([descent, previous])
    if not (np.isfinite(causes).all() and np.isfinite(change).all() and change.any()):
        return np.inf
    factors = np.linalg.lstsq(causes, change, rcond=None)[0]
    return float(np.linalg.norm(change - causes @ factors) / np.linalg.norm(change))
