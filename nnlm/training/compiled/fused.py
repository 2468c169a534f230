"""Steps of the course's network in one compiled loop, on one thread or two."""

from typing import Any

import numpy as np

from nnlm import cores
from nnlm.files.octave_arrays import WEIGHTS
from nnlm.model import maths
from nnlm.model.protocols import Arrays
from nnlm.training.batches import Batch, longest_stretch
from nnlm.training.compiled import loops, meeting
from nnlm.training.compiled.halves import Half, Learner, Shared, train_halves
from nnlm.training.protocol import Job
from nnlm.training.rules import Rule


class FusedStepper:
    def __init__(self, job: Job, trainer: Any) -> None:
        self._job = job
        self._trainer = trainer
        self._rule = loops.in_precision(trainer.weight_rule({}, 0.0), job.arrays)
        self.longest_stretch = longest_stretch(job, trainer.batchsize)  # joining halves is slow
        arch: Any = job.network.architecture
        self._activation = list(maths.ACTIVATIONS).index(arch.activation)

    def take(self, epoch: int, stretch: list[Batch]) -> list[float]:
        job = self._job
        contexts, targets = zip(*(batch.examples for batch in stretch), strict=True)
        rules = [
            self._trainer.weight_rule(job.state, job.progress(epoch, batch.fraction))
            for batch in stretch
        ]
        cases = np.array(contexts, np.int32), np.array(targets, np.int32)
        return self._train(job.state, *cases, rules).tolist()

    def compile(self, batch: Batch) -> None:
        self._train({}, np.zeros((0, 1, 1), np.int32), np.zeros((0, 1), np.int32), [])

    def _train(
        self, state: Arrays, contexts: np.ndarray, targets: np.ndarray, rules: list[Rule]
    ) -> np.ndarray:
        """Each batch's loss."""
        whole = Half(*(self._learner(state, name) for name in WEIGHTS))
        halves = _split(whole)
        (steps, B) = targets.shape
        W1 = whole.W1.weights
        V = len(whole.b2.weights)
        shared = Shared(
            np.empty((2, B, V), W1.dtype),
            np.empty((B, V), W1.dtype),
            np.empty((2, B * contexts.shape[2], whole.E.weights.shape[1]), W1.dtype),
            np.empty((2, steps)),
            meeting.new_slots(),
        )
        pairs = [(rule, self._trainer.bias_rule(rule)) for rule in rules]
        numbers = np.array(pairs, W1.dtype).reshape(steps, 2, len(self._rule))

        def work(first: int, stop: int) -> None:
            try:
                given = contexts, targets, self._activation, self._rule, numbers
                train_halves(first, stop, halves, shared, *given)
            finally:
                shared.slots[first, 0] = meeting.GONE

        if cores.threads_at_hand() == 1:
            work(0, 2)
        else:
            cores.side_by_side(lambda: work(0, 1), lambda: work(1, 2))
        for array, *columns in zip(*(_arrays(half.W1) for half in (whole, *halves)), strict=True):
            np.concatenate(columns, axis=1, out=array)
        return shared.losses.sum(axis=0)

    def _learner(self, state: Arrays, name: str) -> Learner:
        weights = self._job.arrays[name]
        memory = self._trainer.rule_memory(state, name, weights)
        return Learner(weights, memory, name not in self._job.frozen)


def _arrays(learner: Learner) -> list[np.ndarray]:
    return [learner.weights, *learner.memory]


def _split(whole: Half) -> tuple[Half, Half]:
    """Views, except for W1, whose columns must be copied, and the second half's E and b2."""

    def each(learner: Learner, change: Any) -> Learner:
        weights, *memory = map(change, _arrays(learner))
        return Learner(weights, tuple(memory), learner.learns)

    def half(units: slice, E: Learner, b2: Learner) -> Half:
        W1 = each(whole.W1, lambda array: array[:, units].copy())
        W2, b1 = (each(learner, lambda array: array[units]) for learner in (whole.W2, whole.b1))
        return Half(E, W1, W2, b1, b2)

    middle = len(whole.b1.weights) // 2
    no_bias = each(whole.b2, np.zeros_like)
    return (
        half(slice(middle), whole.E, whole.b2),
        half(slice(middle, None), each(whole.E, np.copy), no_bias._replace(learns=False)),
    )
