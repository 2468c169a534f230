"""Holding Ctrl-C and SIGTERM back until the weights are in a state worth saving."""

import _thread
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

# SIGHUP is a closed terminal; Windows has none.
_STOPS = {signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)}


@contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """The signals that arrive in the block. One that is ignored, as under nohup, stays so."""
    received: list[int] = []
    previous = {}
    if threading.current_thread() is threading.main_thread():
        for number in _STOPS:
            if signal.getsignal(number) not in (signal.SIG_IGN, None):
                previous[number] = signal.signal(number, lambda number, _: received.append(number))
    try:
        yield received
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


@contextmanager
def insistent_ctrl_c() -> Iterator[None]:
    """Python drops a KeyboardInterrupt that lands in a finaliser, as often while Numba compiles.

    So such a one is raised again, a moment later.
    """

    def again_if_ctrl_c(dropped: Any) -> None:
        if dropped.exc_type is KeyboardInterrupt:
            threading.Timer(0.02, _thread.interrupt_main).start()
        else:
            previous(dropped)

    previous, sys.unraisablehook = sys.unraisablehook, again_if_ctrl_c
    try:
        yield
    finally:
        sys.unraisablehook = previous
