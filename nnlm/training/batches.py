"""Cutting an epoch into batches."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nnlm.data.corpus import Examples
from nnlm.training.protocol import Job


class Batch(NamedTuple):
    examples: Examples
    fraction: float  # of the epoch done after it
    number: int  # from 1


def longest_stretch(job: Job, size: int) -> int:
    """In batches: few enough that Ctrl-C never waits long."""
    work = job.plan.work if job.plan else 0
    return max(1, min(4_000_000_000 // (1 + work), 20_000 // size))


def stretches(job: Job, epoch: int, cursor: int, size: int, longest: int) -> Iterator[list[Batch]]:
    """The batches after `cursor`, in runs during which nobody needs to see the weights."""
    stretch = []
    for batch in batches(job, epoch, size):
        if batch.number > cursor:
            stretch.append(batch)
            since_pause = batch.number % job.pause_every  # so a resumed run has the same stretches
            if since_pause % longest == 0:
                yield stretch
                stretch = []
    if stretch:
        yield stretch


def batches(job: Job, epoch: int, size: int) -> Iterator[Batch]:
    """Consecutive batches, as copies, so that a used block is freed. The remainder is dropped."""
    spare = None
    done = 0.0
    number = 0
    for examples, share in example_blocks(job, epoch):
        if spare is not None:
            examples = Examples(*map(np.concatenate, zip(spare, examples, strict=True)))
        whole = len(examples.targets) // size * size
        for stop in range(size, whole + 1, size):
            number += 1
            fraction = done + share * stop / whole
            yield Batch(examples.take(np.arange(stop - size, stop)), fraction, number)
        spare = examples = examples.take(np.arange(whole, len(examples.targets)))
        done += share


def example_blocks(job: Job, epoch: int) -> Iterator[tuple[Examples, float]]:
    """The examples of each block of the corpus, and the block's share of it."""
    rng = job.stream(epoch)
    blocks = job.network.blocks(job.corpus)
    if job.settings.shuffle:
        rng.shuffle(blocks)

    def cut(block: tuple[int, int]) -> Examples:
        examples = job.network.architecture.examples(job.corpus.part(*block), job.counts, rng)
        is_shuffled = job.settings.shuffle
        return examples.take(rng.permutation(len(examples.targets))) if is_shuffled else examples

    return ((cut(block), 1 / len(blocks)) for block in blocks)
