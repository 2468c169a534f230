"""An epoch of the course's network on the compiled halves, on as many threads as are faster."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from nnlm.files.octave_arrays import WEIGHTS
from nnlm.model.protocols import Arrays
from nnlm.training.batches import Stretch, stretches
from nnlm.training.compiled import meeting
from nnlm.training.compiled.halves import Half, Shared, train_halves
from nnlm.training.protocol import Job, Step
from nnlm.training.threads import ThreadChoice, usable_cores


def prepare(job: Job) -> None:
    """Compile now, while Ctrl-C still acts at once."""
    n = job.network.ngram_size - 1
    no_steps = np.zeros((0, 1, n), np.int32), np.zeros((0, 1), np.int32)
    _train(job.arrays, job.arrays, *no_steps, 0, 0, None)


def epoch(
    job: Job, number: int, cursor: int, batchsize: int, momentum: float, rate: float
) -> Iterator[Step]:
    velocities = job.state if momentum else {}
    for name in WEIGHTS:
        velocities.setdefault(name, np.zeros_like(job.arrays[name]))
    choice = ThreadChoice(may_use_two=min(job.threads, usable_cores()) > 1)
    with ThreadPoolExecutor(1) as helper:
        for stretch in stretches(job, number, cursor, batchsize):
            began, batches = time.perf_counter(), _stacked(stretch)
            pool = helper if choice.uses_two else None
            losses = _train(job.arrays, velocities, *batches, momentum, rate, pool)
            choice.record(time.perf_counter() - began, len(losses))
            for loss, (_, fraction, cursor) in zip(losses.tolist(), stretch, strict=True):
                yield Step(loss, batchsize, fraction, cursor, settled=cursor == stretch[-1].number)


def _stacked(stretch: Stretch) -> tuple[np.ndarray, np.ndarray]:
    contexts, targets = zip(*(batch.examples for batch in stretch), strict=True)
    return np.array(contexts, np.int32), np.array(targets, np.int32)


def _train(
    arrays: Arrays,
    velocities: Arrays,
    contexts: np.ndarray,
    targets: np.ndarray,
    momentum: float,
    rate: float,
    helper: ThreadPoolExecutor | None,
) -> np.ndarray:
    """Each batch's loss."""
    (steps, B), W1, b2 = targets.shape, arrays[WEIGHTS[1]], arrays[WEIGHTS[4]]
    real, halves = W1.dtype.type, (_split(arrays), _split(velocities))
    shared = Shared(
        np.empty((2, B, len(b2)), real),
        np.empty((B, len(b2)), real),
        np.empty((2, B, len(W1)), real),
        np.empty((2, steps)),
        meeting.new_slots(),
    )

    def work(first: int, stop: int) -> None:
        try:
            train_halves(
                first, stop, *halves, shared, contexts, targets, real(momentum), real(rate)
            )
        finally:
            shared.slots[first, 0] = meeting.GONE

    if helper is None:
        work(0, 2)
    else:
        second = helper.submit(work, 1, 2)
        work(0, 1)
        second.result()
    for whole, (first_half, second_half) in zip((arrays, velocities), halves, strict=True):
        np.concatenate([first_half.W1, second_half.W1], axis=1, out=whole[WEIGHTS[1]])
    return shared.losses.sum(axis=0)


def _split(arrays: Arrays) -> tuple[Half, Half]:
    """Views, except for W1, whose columns must be copied, and the second half's E and b2."""
    E, W1, W2, b1, b2 = (arrays[name] for name in WEIGHTS)
    m = len(b1) // 2
    return (
        Half(E, W1[:, :m].copy(), W2[:m], b1[:m], b2),
        Half(E.copy(), W1[:, m:].copy(), W2[m:], b1[m:], np.zeros_like(b2)),
    )
