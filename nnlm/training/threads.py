"""How a run uses the cores."""

import os
from contextlib import AbstractContextManager
from typing import NamedTuple

from nnlm.model.protocols import EMBEDDINGS, Arrays

_LARGE_PRODUCT = 500_000_000  # multiplications in one forward pass of a batch
_MOST_SCORING_THREADS = 4  # more would queue for the interpreter, each holding a chunk


class Threads(NamedTuple):
    blas: int
    scoring: int

    def limit(self) -> AbstractContextManager:
        from threadpoolctl import threadpool_limits

        return threadpool_limits(self.blas, "blas")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def share_cores(arrays: Arrays, batchsize: int, wanted: int | None) -> Threads:
    """Small products get one BLAS thread by default, and validation the spare cores.

    BLAS threads wait for each other by spinning. On small products two gain a quarter at best,
    and take three to forty times as long when another program wants a core.
    """
    weights = sum(array.size for name, array in arrays.items() if name != EMBEDDINGS)
    if wanted or batchsize * weights >= _LARGE_PRODUCT:
        return Threads(blas=min(wanted or usable_cores(), usable_cores()), scoring=1)
    return Threads(blas=1, scoring=min(usable_cores(), _MOST_SCORING_THREADS))
