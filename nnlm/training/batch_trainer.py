"""Mini-batch training, short of the update rule."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from nnlm import cores
from nnlm.errors import NnlmError
from nnlm.model.gradients import Gradients, dense
from nnlm.model.members import members_of
from nnlm.model.network import Network
from nnlm.model.protocols import Arrays
from nnlm.training.batches import batches, example_blocks, stretches
from nnlm.training.planning import choose_plan
from nnlm.training.protocol import Job, Plan, Step
from nnlm.training.rules import STEPS, Memory, Rule
from nnlm.training.stepping import Stepper
from nnlm.training.thread_choice import ThreadChoice


class BatchTrainer:
    """Subclass this as a frozen dataclass with a `batchsize` option, and write `update`."""

    batchsize: int
    repeats_on_threads = True
    leaves_frozen = True

    def update(self, arrays: Arrays, gradients: Gradients, state: Arrays, progress: float) -> None:
        """Change `arrays` in place. Gradients are batch sums; progress runs from 0 to 1."""
        raise NotImplementedError

    def serves(self, network: Network) -> bool:
        return True

    def plan(self, job: Job) -> Plan:
        """How this job's steps are taken. Print it to see why."""
        return job.plan or choose_plan(job, members_of(self))

    def prepare(self, job: Job) -> None:
        if (batch := next(batches(job, 1, self.batchsize), None)) is None:
            count = sum(len(examples.targets) for examples, _ in example_blocks(job, epoch=1))
            if count == 0:
                raise NnlmError("The data gives no training examples: its sentences are too short.")
            problem = f"batchsize {self.batchsize} is larger than the {count} training cases."
            raise NnlmError(f"{problem} Lower it with --batchsize (batchsize= in Python).")
        if job.plan and job.plan.is_compiled:
            _stepper(job, self).compile(batch)

    def epoch(self, job: Job, epoch: int, cursor: int) -> Iterator[Step]:
        """A stretch is the batches between two looks at the weights. In NumPy it is one batch."""
        stepper = _stepper(job, self)
        size = self.batchsize
        longest = stepper.longest_stretch
        choice = ThreadChoice(cores.threads_at_hand())  # one or all, whichever is faster just now
        for stretch in stretches(job, epoch, cursor, size, longest):
            began = time.perf_counter()
            with cores.working(choice.threads):
                losses = stepper.take(epoch, stretch)
            choice.record(time.perf_counter() - began, len(losses))
            for loss, batch in zip(losses, stretch, strict=False):
                yield Step(loss, size, batch.fraction, batch.number, settled=batch is stretch[-1])


def _stepper(job: Job, trainer: BatchTrainer) -> Any:
    if not (job.plan and job.plan.is_fused):
        return Stepper(job, trainer, job.plan or Plan())
    from nnlm.training.compiled.fused import FusedStepper

    return FusedStepper(job, trainer)


class RuleTrainer(BatchTrainer):
    """A trainer that moves every weight by one of `rules.py`, and so can be compiled."""

    update_follows_rule = True

    def weight_rule(self, state: Arrays, progress: float) -> Rule:
        """The numbers of the next step. It is called once for each step."""
        raise NotImplementedError

    def bias_rule(self, rule: Rule) -> Rule:
        """The same step for a flat array."""
        return rule

    def rule_for(self, weights: np.ndarray, rule: Rule) -> Rule:
        return self.bias_rule(rule) if weights.ndim == 1 else rule

    def rule_memory(self, state: Arrays, name: str, weights: np.ndarray) -> Memory:
        """What the rule remembers of one array, as views into `state`."""
        raise NotImplementedError

    def update(self, arrays: Arrays, gradients: Gradients, state: Arrays, progress: float) -> None:
        rule = self.weight_rule(state, progress)
        for name, gradient in gradients.items():
            weights = arrays[name]
            memory = self.rule_memory(state, name, weights)
            step = STEPS[type(rule)]
            own_rule = self.rule_for(weights, rule)
            weights[...], remembered = step(weights, memory, dense(gradient, weights), own_rule)
            for old, new in zip(memory, remembered, strict=True):
                old[...] = new
