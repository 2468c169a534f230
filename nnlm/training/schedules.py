"""Finding out whether a trainer's steps depend on the length of the run."""

import copy
from dataclasses import replace

import numpy as np

from nnlm.model.members import members_of
from nnlm.model.protocols import Arrays
from nnlm.training.protocol import Job, Trainer

# Epoch 1,000 of so many: near the end of a run, at two uneven points, and at its start.
_EPOCH, _LENGTHS = 1000, (1000, 1618, 3141, 1_000_000)


def follows_schedule(trainer: Trainer, job: Job) -> bool:
    """A trainer that does not say so takes one step, on copies, in runs of several lengths."""
    if members_of(trainer).follows_schedule:
        return True
    first_length, *other_lengths = _LENGTHS
    first = _after_one_step(trainer, job, first_length)
    for epochs in other_lengths:
        other = _after_one_step(trainer, job, epochs)
        if not all(np.array_equal(first[name], other[name]) for name in first):
            return True
    return False


def _after_one_step(trainer: Trainer, job: Job, epochs: int) -> Arrays:
    arrays, state, rng = copy.deepcopy((job.arrays, job.state, job.rng))
    settings = replace(job.settings, epochs=epochs, threads=1)
    trial = replace(job, arrays=arrays, state=state, rng=rng, settings=settings, shortcuts=False)
    trainer.prepare(trial)
    next((step for step in trainer.epoch(trial, _EPOCH, 0) if step.settled), None)
    return arrays | {f"state/{name}": array for name, array in state.items()}
