"""Sharing work among the cores, so that their number never changes a result.

Work is cut into pieces by its size alone, and whichever thread is free takes the next piece. BLAS,
the library behind matrix products, is held to one thread: its own threads would change the last
bits, and they wait by spinning, which is many times slower when another program wants a core.
"""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

Piece = TypeVar("Piece")
Result = TypeVar("Result")


class _Crew(NamedTuple):
    pool: ThreadPoolExecutor | None = None
    threads: int = 1  # the calling thread is one of them


_crew: ContextVar[_Crew] = ContextVar("crew", default=_Crew())  # noqa: B039


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def threads_at_hand() -> int:
    return _crew.get().threads


def even_slices(length: int, count: int) -> list[slice]:
    """`range(length)` in `count` pieces; at least one, and none that is empty."""
    count = max(1, min(count, length))
    return [slice(length * k // count, length * (k + 1) // count) for k in range(count)]


def spread(work: Callable[[Piece], Result], pieces: Sequence[Piece]) -> list[Result]:
    """`work` on each piece, in order, on the threads at hand. `work` may spread its own pieces."""
    pool, threads = _crew.get()
    if pool is None or min(threads, len(pieces)) < 2:
        return [work(piece) for piece in pieces]
    waiting, results = iter(range(len(pieces))), {}

    def take_pieces() -> None:
        try:
            for index in waiting:
                results[index] = work(pieces[index])
        finally:
            deque(waiting, maxlen=0)  # after an error, nobody starts another

    helpers = [
        pool.submit(copy_context().run, take_pieces) for _ in range(min(threads, len(pieces)) - 1)
    ]
    try:
        take_pieces()
    finally:
        errors = [helper.exception() for helper in helpers if not helper.cancel()]
    if error := next(filter(None, errors), None):
        raise error
    return [results[index] for index in range(len(pieces))]


def side_by_side(first: Callable[[], None], second: Callable[[], None]) -> None:
    """Run two functions that wait for each other. Two threads must be at hand."""
    pool = _crew.get().pool
    assert pool is not None
    other = pool.submit(second)
    try:
        first()
    finally:
        other.result()


@contextmanager
def working(threads: int | None = None) -> Iterator[None]:
    """Inside this, `spread` has so many threads, or one for each core."""
    from concurrent.futures import ThreadPoolExecutor

    from threadpoolctl import ThreadpoolController

    threads = min(threads or usable_cores(), usable_cores())
    blas = ThreadpoolController().select(user_api="blas")

    def limit() -> object:
        return blas.limit(limits=1)

    # With MKL and OpenMP a limit holds only for the thread that sets it, so each thread does.
    with (
        _process_limit.held(limit),
        blas.limit(limits=1),
        ThreadPoolExecutor(max(1, threads - 1), initializer=limit) as pool,
        _with_crew(_Crew(pool, threads)),
    ):
        yield


@contextmanager
def at_most(threads: int) -> Iterator[None]:
    with _with_crew(_crew.get()._replace(threads=min(threads, threads_at_hand()))):
        yield


@contextmanager
def _with_crew(crew: _Crew) -> Iterator[None]:
    token = _crew.set(crew)
    try:
        yield
    finally:
        _crew.reset(token)


class _ProcessLimit:
    """In other builds the limit is the whole process's, so it must last until the last run ends.

    threadpoolctl lets only the thread that set such a limit lift it, so that is one of its own.
    """

    def __init__(self) -> None:
        self._lock, self._runs, self._undoing = threading.Lock(), 0, ExitStack()

    @contextmanager
    def held(self, limit: Callable[[], object]) -> Iterator[None]:
        from concurrent.futures import ThreadPoolExecutor

        with self._lock:
            if self._runs == 0:
                self._keeper = self._undoing.enter_context(ThreadPoolExecutor(1))
            keeper = self._keeper
            limiter: Any = keeper.submit(limit).result()  # each run may have loaded a new library
            self._undoing.callback(lambda: keeper.submit(limiter.restore_original_limits).result())
            self._runs += 1
        try:
            yield
        finally:
            with self._lock:
                self._runs -= 1
                if self._runs == 0:
                    self._undoing.close()


_process_limit = _ProcessLimit()
