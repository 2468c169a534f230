"""Sharing work among the cores, so that their number never changes a result.

Work is cut into pieces by its size alone, and whichever thread is free takes the next piece. BLAS,
the library behind matrix products, is held to one thread: its own threads would change the last
bits, and they wait by spinning, which is many times slower when another program wants a core.
"""

import functools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

Piece = TypeVar("Piece")
Result = TypeVar("Result")

# The pool of helpers, and how many threads may work. The calling thread is one of them.
_crew: ContextVar[tuple[Any, int]] = ContextVar("crew", default=(None, 1))
_blas_limits: list[Any] = []  # one for each run of this process; the first has the user's setting
_blas_lock = threading.Lock()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def threads_at_hand() -> int:
    return _crew.get()[1]


def even_slices(length: int, count: int) -> list[slice]:
    """`range(length)` in `count` pieces; at least one, and none that is empty."""
    count = max(1, min(count, length))
    return [slice(length * k // count, length * (k + 1) // count) for k in range(count)]


def spread(work: Callable[[Piece], Result], pieces: Sequence[Piece]) -> list[Result]:
    """`work` on each piece, in order, on the threads at hand. `work` may spread its own pieces."""
    pool, threads = _crew.get()
    if (threads := min(threads, len(pieces))) < 2:
        return [work(piece) for piece in pieces]
    waiting = iter(range(len(pieces)))
    results = {}

    def take_pieces() -> None:
        try:
            for index in waiting:
                results[index] = work(pieces[index])
        finally:
            deque(waiting, maxlen=0)  # after an error, nobody starts another

    helpers = [pool.submit(copy_context().run, take_pieces) for _ in range(threads - 1)]
    try:
        take_pieces()
    finally:
        errors = [helper.exception() for helper in helpers if not helper.cancel()]
    if error := next(filter(None, errors), None):
        raise error
    return [results[index] for index in range(len(pieces))]


def side_by_side(first: Callable[[], None], second: Callable[[], None]) -> None:
    """Run two functions that wait for each other. Two threads must be at hand."""
    other = _crew.get()[0].submit(second)
    try:
        first()
    finally:
        other.result()


@contextmanager
def working(threads: int | None = None) -> Iterator[None]:
    """Inside this, `spread` has at most so many threads. A nested call can only lower that."""
    pool, most = _crew.get()
    with ExitStack() as undo:
        if pool is None:
            from concurrent.futures import ThreadPoolExecutor

            _blas.cache_clear()  # another library may have been loaded since
            undo.enter_context(one_blas_thread())
            most = usable_cores()
            limit = functools.partial(_blas().limit, limits=1)
            # With MKL and OpenMP a limit holds only for the thread that sets it.
            pool = undo.enter_context(ThreadPoolExecutor(max(1, most - 1), initializer=limit))
        undo.callback(_crew.reset, _crew.set((pool, min(threads or most, most))))
        yield


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so it lasts until the last of several runs has ended."""
    with _blas_lock:
        _blas_limits.append(_blas().limit(limits=1))
        _release_blas()
    try:
        yield
    finally:
        with _blas_lock:
            _blas_limits.pop().restore_original_limits()
            _release_blas()


def _release_blas() -> None:
    """threadpoolctl obeys only the thread that set a limit, until that thread leaves a `with`."""
    with _blas().limit():
        pass


@functools.cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
