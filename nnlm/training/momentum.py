"""The course's trainer."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nnlm.model import maths
from nnlm.model.gradients import Gradients, add_gradient
from nnlm.model.protocols import Arrays
from nnlm.options import option
from nnlm.training.batches import BatchTrainer
from nnlm.training.protocol import Job, Step
from nnlm.training.shortcuts import compiled_course, lazy_tables


@dataclass(frozen=True)
class Momentum(BatchTrainer):
    """Mini-batch gradient descent with momentum, as in the course."""

    batchsize: int = option(100, "how many cases go into each step", at_least=1)
    learning_rate: float = option(0.1, "how far each step moves the weights", above=0)
    momentum: float = option(
        0.9, "the share of each step that carries on into the next", at_least=0, below=1
    )

    def update(self, arrays: Arrays, gradients: Gradients, state: Arrays, progress: float) -> None:
        rate = self.learning_rate / self.batchsize
        for name, gradient in gradients.items():
            if self.momentum == 0:  # nothing carries on, so only the gradient's rows move
                add_gradient(arrays[name], gradient, -rate)
                continue
            if name not in state:
                state[name] = np.zeros_like(arrays[name])
            maths.momentum_step(arrays[name], state[name], gradient, self.momentum, rate)

    def prepare(self, job: Job) -> None:
        super().prepare(job)
        if type(self) is Momentum and (course := compiled_course(job, self.batchsize)):
            course.prepare(job)
        elif type(self) is Momentum and (names := lazy_tables(job)):
            from nnlm.training.compiled import lazy_rows

            lazy_rows.prepare(job, self.batchsize, names)

    def epoch(self, job: Job, epoch: int, cursor: int) -> Iterator[Step]:
        """`update` after each batch, or a faster way to the same result. A subclass gets none."""
        plan = (
            job,
            epoch,
            cursor,
            self.batchsize,
            self.momentum,
            self.learning_rate / self.batchsize,
        )
        if type(self) is Momentum and (course := compiled_course(job, self.batchsize)):
            return course.epoch(*plan)
        if type(self) is Momentum and (names := lazy_tables(job)):
            from nnlm.training.compiled import lazy_rows

            return lazy_rows.epoch(*plan, names, self.update)
        return super().epoch(job, epoch, cursor)
