"""Holding Ctrl-C and SIGTERM back until the weights are in a state worth saving."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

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
