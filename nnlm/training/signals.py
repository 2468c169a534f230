"""Holding Ctrl-C and SIGTERM back until the weights are in a state worth saving."""

import _thread
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType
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
    """Ctrl-C comes again a moment later, if it lands where it would be lost or do harm.

    Python drops one that lands in a finaliser, as often while Numba compiles. And one inside an
    import leaves the library half loaded, and broken until Python is restarted.
    """

    def again_soon() -> None:
        threading.Timer(0.02, _thread.interrupt_main).start()

    def again_if_ctrl_c(dropped: Any) -> None:
        if dropped.exc_type is KeyboardInterrupt:
            again_soon()
        else:
            usual_hook(dropped)

    def unless_importing(number: int, frame: FrameType | None) -> None:
        if _imports_under_way(frame) > imports_before:
            again_soon()
        else:
            usual_handler(number, frame)

    usual_hook = sys.unraisablehook
    usual_handler: Any = signal.getsignal(signal.SIGINT)
    imports_before = _imports_under_way(sys._getframe())  # a module may train as it is imported
    with ExitStack() as undo:
        undo.callback(setattr, sys, "unraisablehook", usual_hook)
        sys.unraisablehook = again_if_ctrl_c
        if callable(usual_handler) and threading.current_thread() is threading.main_thread():
            undo.callback(signal.signal, signal.SIGINT, usual_handler)
            signal.signal(signal.SIGINT, unless_importing)
        yield


def _imports_under_way(frame: FrameType | None) -> int:
    files = (each.f_code.co_filename for each, _ in traceback.walk_stack(frame))
    return sum(file.startswith("<frozen importlib") for file in files)
