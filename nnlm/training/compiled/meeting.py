"""Where two compiled threads meet. They do so thousands of times a second, too often to sleep."""

import ctypes
import sys
from typing import Any

import numpy as np
from llvmlite import binding
from numba import types
from numba.extending import intrinsic, register_jitable

GONE = -1  # in a thread's slot: it has failed, so do not wait for it
_SPINS = 20_000  # a few microseconds, before the core is offered to other programs
_SLOT = 16  # counters, so that the two threads' are in different cache lines

if sys.platform == "win32":
    _system_yield = ctypes.windll.kernel32.SwitchToThread
else:
    _system_yield = ctypes.CDLL(None).sched_yield
binding.add_symbol("nnlm_yield", ctypes.cast(_system_yield, ctypes.c_void_p).value)
_yield = types.ExternalFunction("nnlm_yield", types.int32())  # by name, so that it can be cached


def new_slots() -> np.ndarray:
    """Row k starts with the number of meetings that thread k has come to."""
    return np.zeros((2, _SLOT), np.int64)


@intrinsic
def _read(_: Any, slot: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(
            context.make_array(slot)(context, builder, args[0]).data, "acquire", 8
        )

    return types.int64(slot), generate


@intrinsic
def _publish(_: Any, slot: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = context.make_array(slot)(context, builder, args[0]).data
        builder.store_atomic(args[1], address, "release", 8)

    return types.void(slot, types.int64), generate


@register_jitable
def meet(slots: np.ndarray, first: int, stop: int) -> None:
    """Wait for the other half's thread, and see all that it wrote. One thread with both goes on."""
    if stop - first == 2:
        return
    count = slots[first, 0] + 1
    spins = 0
    _publish(slots[first], count)
    other = slots[1 - first]
    while True:
        reached = _read(other)
        if reached == GONE or reached >= count:
            return
        spins += 1
        if spins > _SPINS:
            _yield()
