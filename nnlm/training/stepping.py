"""Taking steps: each batch through the network, in parts, and then the trainer's update."""

import functools
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from nnlm.compiling import compiled_twins
from nnlm.cores import even_slices, spread
from nnlm.model.gradients import Gradients, summed
from nnlm.training.batches import Batch, longest_stretch
from nnlm.training.protocol import Job, Plan


@contextmanager
def as_planned(plan: Plan | None) -> Iterator[None]:
    """Inside this, the small steps between matrix products are compiled if the plan says so."""
    twins: Any = None
    if plan and plan.is_compiled:
        from nnlm.training.compiled import loops

        twins = loops.ROW_FUNCTIONS
    token = compiled_twins.set(twins)
    try:
        yield
    finally:
        compiled_twins.reset(token)


class Stepper:
    """The way for any plugins. With one part and nothing compiled, it is plain NumPy."""

    def __init__(self, job: Job, trainer: Any, plan: Plan) -> None:
        self._job = job
        self._trainer = trainer
        self._plan = plan
        self._compiled = None  # the trainer's update, if that can be compiled
        if plan.has_compiled_update:
            from nnlm.training.compiled.updates import CompiledUpdate

            self._compiled = CompiledUpdate(job, trainer, plan.tables)
        # What the network reads in place of tables whose unused rows are not up to date.
        self._stand_ins = self._compiled.stand_ins if self._compiled else {}
        self.longest_stretch = longest_stretch(job, trainer.batchsize) if self._stand_ins else 1
        # `update` gets throwaway copies of the frozen arrays, in case it shrinks every array.
        self._decoys = {name: job.arrays[name].copy() for name in job.frozen}

    def take(self, epoch: int, stretch: list[Batch]) -> list[float]:
        """Each batch's loss. It stops after one that is not finite."""
        job = self._job
        losses = []
        for batch in stretch:
            loss, by_part = self._gradients(epoch, batch, job.rng)
            progress = job.progress(epoch, batch.fraction)
            if self._compiled:
                self._compiled.step(by_part, progress)
            else:
                arrays = job.arrays | self._decoys
                total = functools.reduce(summed, by_part)
                self._trainer.update(arrays, self._unfrozen(total), job.state, progress)
                job.arrays.update(self._unfrozen(arrays))  # it may have assigned new arrays
            losses.append(loss)
            if not math.isfinite(loss):
                break
        if self._compiled:
            self._compiled.settle()  # the rows that no batch used catch up
        return losses

    def compile(self, batch: Batch) -> None:
        """Compile all that `take` needs, and change nothing."""
        _, parts = self._gradients(1, batch, np.random.default_rng(0))
        if self._compiled:
            self._compiled.compile(parts)

    def _gradients(
        self, epoch: int, batch: Batch, rng: np.random.Generator
    ) -> tuple[float, list[Gradients]]:
        """A whole batch draws from `rng`, as Octave does. A part has a generator of its own."""
        job = self._job
        arrays = self._job.arrays | self._stand_ins
        cases = even_slices(len(batch.examples.targets), self._plan.parts)

        def through_the_network(part: int) -> tuple[float, Gradients]:
            own = rng if len(cases) == 1 else job.stream(epoch, batch.number, part)
            return job.network.loss_and_gradients(arrays, batch.examples.take(cases[part]), own)

        with as_planned(self._plan):
            losses, gradients = zip(*spread(through_the_network, range(len(cases))), strict=True)
        return sum(losses), list(gradients)

    def _unfrozen(self, by_name: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in by_name.items() if name not in self._decoys}
