"""Holding Ctrl-C and SIGTERM back until the weights are in a state worth saving."""

import _thread
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

# SIGHUP is a closed terminal; Windows has none.
_STOPS = {signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)}


@contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """The signals that arrive in the block."""
    received: list[int] = []
    with stops_as_ctrl_c(lambda number, _: received.append(number)):
        yield received


@contextmanager
def stops_as_ctrl_c(handler: Any = signal.default_int_handler) -> Iterator[None]:
    """Each way to stop gets this handler. One that is ignored, as under nohup, stays so."""
    with ExitStack() as undo:
        for number in _STOPS if threading.current_thread() is threading.main_thread() else ():
            if signal.getsignal(number) not in (signal.SIG_IGN, None):
                undo.callback(signal.signal, number, signal.signal(number, handler))
        yield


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

    previous = sys.unraisablehook
    sys.unraisablehook = again_if_ctrl_c
    try:
        yield
    finally:
        sys.unraisablehook = previous
