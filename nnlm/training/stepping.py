"""Taking steps: each batch through the network, in parts, and then the trainer's update."""

import functools
import math
from typing import Any, Protocol

import numpy as np

from nnlm.compiling import compiled_forms
from nnlm.cores import even_slices, spread
from nnlm.model.gradients import Gradients, summed
from nnlm.model.members import members_of
from nnlm.model.protocols import Arrays
from nnlm.training.batches import Batch
from nnlm.training.planning import Plan
from nnlm.training.protocol import Job


class Stepper(Protocol):
    """Takes the steps of one epoch."""

    @property
    def settles_slowly(self) -> bool:
        """Whether it is faster when it takes many steps before anyone sees the weights."""

    def take(self, epoch: int, stretch: list[Batch]) -> list[float]:
        """Each batch's loss. It may stop after one that is not finite."""

    def compile(self, batch: Batch) -> None:
        """Compile all that `take` needs, and change nothing."""


class Update(Protocol):
    """Moves the weights after each batch."""

    @property
    def stand_ins(self) -> dict[str, Any]:
        """What the network reads in place of arrays that are not up to date."""

    def step(self, parts: list[Gradients], progress: float) -> None: ...
    def settle(self) -> None: ...
    def compile(self, parts: list[Gradients]) -> None: ...


def stepper_for(job: Job, trainer: Any, plan: Plan) -> Stepper:
    if not (plan.is_compiled and members_of(trainer).update_follows_rule):
        return PartsStepper(job, plan.parts, TrainersUpdate(job, trainer), forms_for(plan))
    from nnlm.training.compiled import fused, updates

    if plan.is_fused:
        return fused.FusedStepper(job, trainer)
    update = updates.CompiledUpdate(job, trainer, plan.tables)
    return PartsStepper(job, plan.parts, update, forms_for(plan))


def forms_for(plan: Plan) -> dict[Any, Any]:
    """The compiled functions that such a run uses in place of NumPy's."""
    if not plan.is_compiled:
        return {}
    from nnlm.training.compiled import forms

    return forms.ROW_FUNCTIONS


class PartsStepper:
    """The way for any plugins. With one part and no compiled forms, it is plain NumPy."""

    def __init__(self, job: Job, parts: int, update: Update, forms: dict[Any, Any]) -> None:
        self._job, self._parts, self._update, self._forms = job, parts, update, forms
        self.settles_slowly = bool(update.stand_ins)

    def take(self, epoch: int, stretch: list[Batch]) -> list[float]:
        job, losses = self._job, []
        for batch in stretch:
            loss, gradients = self._gradients(epoch, batch, job.rng)
            self._update.step(gradients, job.progress(epoch, batch.fraction))
            losses.append(loss)
            if not math.isfinite(loss):
                break
        self._update.settle()
        return losses

    def compile(self, batch: Batch) -> None:
        self._update.compile(self._gradients(1, batch, np.random.default_rng(0))[1])

    def _gradients(
        self, epoch: int, batch: Batch, rng: np.random.Generator
    ) -> tuple[float, list[Gradients]]:
        """A whole batch draws from `rng`, as Octave does. A part has a generator of its own."""
        job, arrays = self._job, self._job.arrays | self._update.stand_ins
        cases = even_slices(len(batch.examples.targets), self._parts)

        def through_the_network(part: int) -> tuple[float, Gradients]:
            own = rng if self._parts == 1 else job.stream(epoch, batch.number, part)
            return job.network.loss_and_gradients(arrays, batch.examples.take(cases[part]), own)

        with compiled_forms(self._forms):
            losses, gradients = zip(*spread(through_the_network, range(self._parts)), strict=True)
        return sum(losses), list(gradients)


class TrainersUpdate:
    """The trainer's own `update`, on the sum of the parts' gradients."""

    def __init__(self, job: Job, trainer: Any) -> None:
        self._job, self._trainer = job, trainer
        self.stand_ins: dict[str, Any] = {}
        self._decoys: Arrays = {  # in case `update` decays every array
            name: job.arrays[name].copy() for name in job.frozen
        }

    def step(self, parts: list[Gradients], progress: float) -> None:
        job, decoys = self._job, self._decoys
        total = functools.reduce(summed, parts)
        gradients = {name: gradient for name, gradient in total.items() if name not in decoys}
        arrays = job.arrays | decoys
        self._trainer.update(arrays, gradients, job.state, progress)
        # It may have assigned new arrays, as in `arrays[name] = arrays[name] - step`.
        job.arrays.update({name: array for name, array in arrays.items() if name not in decoys})

    def settle(self) -> None:
        """Its arrays are always up to date."""

    def compile(self, parts: list[Gradients]) -> None:
        """Nothing of it is ours to compile."""
