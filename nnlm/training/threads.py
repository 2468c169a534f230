"""How a run uses the cores."""

import os
from contextlib import AbstractContextManager
from typing import NamedTuple

from nnlm.model.network import Network
from nnlm.model.protocols import EMBEDDINGS, Arrays

_LARGE_PRODUCT = 500_000_000  # multiplications in one forward pass of a batch
MOST_SCORING_THREADS = 4  # more would queue for the interpreter, each holding a chunk
_TRIAL_SECONDS = 0.03
_MOST_TRIALS_APART = 64


class Threads(NamedTuple):
    blas: int
    scoring: int

    def limit(self) -> AbstractContextManager:
        from threadpoolctl import threadpool_limits

        return threadpool_limits(self.blas, "blas")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def products(network: Network, arrays: Arrays) -> int:
    """The multiplications in one case's forward pass. Looking up a few rows takes none."""
    looked_up = {EMBEDDINGS, *getattr(network.output_layer, "lazy_rows", ())}
    return sum(
        a.size for name, a in arrays.items() if name not in looked_up and a.dtype.kind == "f"
    )


def share_cores(network: Network, arrays: Arrays, batchsize: int, wanted: int | None) -> Threads:
    """Small products get one BLAS thread, and validation the spare cores.

    BLAS threads wait for each other by spinning. On small products two gain a quarter at best,
    and take three to forty times as long when another program wants a core. Their number also
    changes the last bits, so the course's own network never gets more than one.
    """
    cores = min(wanted or usable_cores(), usable_cores())
    if batchsize * products(network, arrays) >= _LARGE_PRODUCT and not network.is_the_courses:
        return Threads(blas=cores, scoring=1)
    return Threads(blas=1, scoring=min(cores, MOST_SCORING_THREADS))


class ThreadChoice:
    """One thread or two, by which is faster just now. Two are slower when a core is busy.

    The slower way is tried again from time to time, and ever more rarely while it stays slower.
    """

    def __init__(self, may_use_two: bool) -> None:
        self.uses_two = self._may_use_two = may_use_two
        self._pace = {False: 0.0, True: 0.0}  # seconds a step, by `uses_two`
        self._seconds, self._steps = 0.0, 0
        self._until_trial = self._trials_apart = 2

    def record(self, seconds: float, steps: int) -> None:
        self._seconds, self._steps = self._seconds + seconds, self._steps + steps
        if not self._may_use_two or self._seconds < _TRIAL_SECONDS:
            return
        self._pace[self.uses_two] = self._seconds / self._steps
        self._seconds, self._steps = 0.0, 0
        self._until_trial -= 1
        self.uses_two = self._pace[True] <= self._pace[False]
        if self._until_trial <= 0:
            self.uses_two = not self.uses_two
            self._until_trial = self._trials_apart = min(2 * self._trials_apart, _MOST_TRIALS_APART)
