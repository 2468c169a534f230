"""Whether the steps of a training are whole epochs, and as many as were asked for."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from nnlm.checks.solutions import material
from nnlm.checks.solutions.passes import Pass, Step

FEWEST_STEPS = 3  # fewer are a demonstration


class Training:
    """The steps of one cell, one file, or one call of a function that takes epochs."""

    def __init__(self, steps: list[Step]) -> None:
        self._steps = [*steps[:-1], steps[-1]._replace(is_certain=False)]
        self.batches = [step.batch for step in steps]
        self._first = steps[0].batch
        has_remainder = any(step.batch.size < self._first.size for step in steps[:-1])
        batches = self._first.cases / self._first.size
        self.per_epoch = max(1, int(np.ceil(batches) if has_remainder else batches))

    @cached_property
    def epochs(self) -> list[list[Pass]] | None:
        """The batches of each epoch; None unless every epoch visits every batch once."""
        return self._cut(skip_doubtful=True) or self._cut(skip_doubtful=False)

    @property
    def last_version(self) -> int:
        """Of the weights before its last step."""
        return (self.epochs[-1][-1] if self.epochs else self._steps[-1].batch).version

    def has_a_break(self) -> bool:
        """Whether all its steps are explained but that between two epochs that were asked for."""
        if not (self.epochs and self._first.asked):
            return False
        unexplained = {step.batch.version for step in self._steps if not step.is_certain}
        *earlier, _ = self.epochs
        return any(
            epoch[-1].version in unexplained and epoch[-2].version not in unexplained
            for epoch in earlier
            if len(epoch) > 1
        )

    def problem(self) -> str | None:
        asked = self._first.asked
        if self.epochs and asked in (0, len(self.epochs)):
            return None
        taken = sum(map(len, self.epochs)) if self.epochs else len(self._steps)
        visited = len({step.batch.inputs.tobytes() for step in self._steps})
        if not self.epochs and visited < self.per_epoch:
            return (
                f"leave batches out: train learns from only {visited:,} of the "
                f"{self.per_epoch:,} batches. Check the loop's bounds and its index."
            )
        if asked and taken != asked * self.per_epoch:
            return (
                f"are miscounted: {asked} epochs of {self.per_epoch:,} batches should take "
                f"{asked * self.per_epoch:,} steps, but train takes {taken:,}. Check the bounds "
                "of both loops."
            )
        return "do not each visit every case once. Check the loop's bounds and its index."

    def _cut(self, skip_doubtful: bool) -> list[list[Pass]] | None:
        """An epoch may leave out fewer cases than a batch holds, and may be in any order."""
        epochs: list[list[Pass]] = []
        remaining = 0
        for batch, is_certain in self._steps:
            if remaining < batch.size:
                if skip_doubtful and not is_certain:
                    continue
                epochs.append([])
                remaining = batch.cases
                unvisited = material.times_in_training(batch.cases)
            cases = material.training_cases(batch.inputs)
            np.subtract.at(unvisited, cases, 1)
            if unvisited[cases].min() < 0:
                if is_certain or not skip_doubtful:
                    return None
                np.add.at(unvisited, cases, 1)
                continue
            remaining -= batch.size
            epochs[-1].append(batch)
        return epochs if epochs and remaining < epochs[-1][0].size else None


def trainings_in(all_steps: Sequence[Step]) -> list[Training]:
    steps = defaultdict(list)
    for step in all_steps:
        if step.batch.split == "training":
            steps[step.batch.training].append(step)
    in_earnest = [each for each in steps.values() if len(each) >= FEWEST_STEPS]
    return list(map(Training, in_earnest or sorted(steps.values(), key=len)[-1:]))
