"""Run as a script between nnlm and a user's program: it sets the caps, and outlives neither.

Its input is a pipe that nnlm holds open and never writes to. The system closes that pipe however
nnlm ends, so no signal handler is needed. It imports nothing of nnlm, to start quickly.
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

MOST_MEMORY = 2 * 2**30  # bytes, for each process
LARGEST_FILE = 256 * 2**20
_ANSWERS = b"1\n" * 20 + b"\n" * 1000  # to prompts: a number, then what ends a loop of them


def _set_caps() -> None:
    if sys.platform == "win32":
        return
    import resource

    # RLIMIT_AS would also count what is only mapped, and PyTorch maps gigabytes of libraries.
    caps = {
        resource.RLIMIT_DATA: MOST_MEMORY,
        resource.RLIMIT_FSIZE: LARGEST_FILE,
        resource.RLIMIT_CORE: 0,
    }
    for kind, cap in caps.items():
        cap = min([cap, *set(resource.getrlimit(kind)) - {resource.RLIM_INFINITY}])
        with suppress(ValueError, OSError):  # macOS refuses a cap on memory
            resource.setrlimit(kind, (cap, cap))


def _lead_a_job() -> None:
    """Windows has no groups of processes. But all in a job end when its last handle is closed."""
    if sys.platform != "win32":
        return
    import ctypes

    kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    kernel.CreateJobObjectW.restype = ctypes.c_void_p
    job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
    limits = (ctypes.c_uint32 * 36)()  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, which is class 9
    limits[4] = 0x2000  # LimitFlags: JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
    this_process = ctypes.c_void_p(-1)
    is_set = kernel.SetInformationJobObject(job, 9, limits, ctypes.sizeof(limits))
    if not (is_set and kernel.AssignProcessToJobObject(job, this_process)):
        raise ctypes.WinError(ctypes.get_last_error())


def _end_all() -> None:
    """This process, which leads its own group or job, and all that were started below it."""
    if sys.platform == "win32":
        os._exit(0)
    else:
        os.killpg(os.getpid(), signal.SIGKILL)


def _end_with_nnlm() -> None:
    os.read(0, 1)
    _end_all()


def _keep(command: list[str]) -> None:
    _set_caps()
    _lead_a_job()
    threading.Thread(target=_end_with_nnlm, daemon=True).start()
    try:
        if (status := subprocess.run(command, input=_ANSWERS).returncode) < 0:
            print(signal.strsignal(-status), flush=True)
    except OSError as error:
        print(error, flush=True)
    finally:
        _end_all()


if __name__ == "__main__":
    _keep(sys.argv[1:])
