"""Mini-batch training, short of the update rule."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nnlm.data.corpus import Examples
from nnlm.errors import NnlmError
from nnlm.model.gradients import Gradients
from nnlm.model.network import Network
from nnlm.model.protocols import Arrays
from nnlm.training.protocol import Job, Step
from nnlm.training.threads import products

# Limits on a stretch, so that Ctrl-C never waits long.
_STRETCH_PRODUCTS, _STRETCH_CASES = 1_000_000_000, 20_000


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

    def prepare(self, job: Job) -> None:
        count = 0
        for examples, _ in _example_blocks(job, epoch=1):
            count += len(examples.targets)
            if count >= self.batchsize:
                return
        if count == 0:
            raise NnlmError("The data gives no training examples: its sentences are too short.")
        raise NnlmError(f"batchsize {self.batchsize} is larger than the {count} training cases.")

    def epoch(self, job: Job, epoch: int, cursor: int) -> Iterator[Step]:
        decoys = {
            name: job.arrays[name].copy() for name in job.frozen
        }  # in case `update` decays all
        for number, (batch, fraction) in enumerate(batches(job, epoch, self.batchsize), 1):
            if number > cursor:
                loss, gradients = job.network.loss_and_gradients(job.arrays, batch, job.rng)
                gradients = {name: g for name, g in gradients.items() if name not in decoys}
                arrays = job.arrays | decoys if decoys else job.arrays
                self.update(arrays, gradients, job.state, job.progress(epoch, fraction))
                yield Step(loss, self.batchsize, fraction, number)


class Batch(NamedTuple):
    examples: Examples
    fraction: float  # of the epoch done after it
    number: int  # from 1


Stretch = list[Batch]


def stretches(job: Job, epoch: int, cursor: int, size: int) -> Iterator[Stretch]:
    """The batches after `cursor`, in runs during which nobody needs to see the weights."""
    most = max(
        1, min(_STRETCH_PRODUCTS // (1 + products(job.network, job.arrays)), _STRETCH_CASES) // size
    )
    stretch: Stretch = []
    for number, (examples, fraction) in enumerate(batches(job, epoch, size), 1):
        if number > cursor:
            stretch.append(Batch(examples, fraction, number))
            if number % job.pause_every % most == 0:
                yield stretch
                stretch = []
    if stretch:
        yield stretch


def batches(job: Job, epoch: int, size: int) -> Iterator[tuple[Examples, float]]:
    """Consecutive batches, and the fraction of the epoch done. The remainder is dropped."""
    spare, done = None, 0.0
    for examples, share in _example_blocks(job, epoch):
        if spare is not None:
            examples = Examples(*map(np.concatenate, zip(spare, examples, strict=True)))
        whole = len(examples.targets) // size * size
        for stop in range(size, whole + 1, size):
            yield examples.take(slice(stop - size, stop)), done + share * stop / whole
        spare, done = examples.take(slice(whole, None)), done + share


def _example_blocks(job: Job, epoch: int) -> Iterator[tuple[Examples, float]]:
    """The examples of each block of the corpus, and the block's share of it."""
    rng, blocks = job.stream(epoch), job.network.blocks(job.corpus)
    if job.settings.shuffle:
        rng.shuffle(blocks)
    for block in blocks:
        examples = job.network.architecture.examples(job.corpus.part(*block), job.counts, rng)
        if job.settings.shuffle:
            examples = examples.take(rng.permutation(len(examples.targets)))
        yield examples, 1 / len(blocks)
