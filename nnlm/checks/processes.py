"""Running a user's code in a process of its own. That keeps faults apart; it is no sandbox."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from contextvars import ContextVar
from typing import IO

from nnlm.checks import keeper
from nnlm.errors import NnlmError
from nnlm.files.reading import PathLike

TIME_LIMIT = 20.0  # seconds; a sound solution takes about one
_ONE_THREAD = dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"], "1")
_UNATTENDED = {"MPLBACKEND": "Agg", "PYTHONBREAKPOINT": "0"}
_GLANCE = 0.2  # seconds between two looks at the clock and at `cancelled`

# Ctrl-C reaches only the main thread. Another thread's runs are ended by setting its event.
cancelled: ContextVar[threading.Event | None] = ContextVar("cancelled", default=None)


class NoOctaveError(NnlmError):
    """Octave is missing or cannot start. That is never the fault of the code being checked."""


def ends_in_time(
    command: Sequence[str],
    folder: PathLike,
    seconds: float,
    env: Mapping[str, str] = {},
    output: IO[bytes] | None = None,
) -> bool:
    """Run under the keeper's caps, and then end whatever it started. Safe to call from threads."""
    process = subprocess.Popen(
        [sys.executable, "-I", "-S", keeper.__file__, *command],
        cwd=folder,
        env={**os.environ, **_ONE_THREAD, **_UNATTENDED, **env},
        stdin=subprocess.PIPE,  # leaving the `with` closes it, and the keeper then ends them all
        stdout=output or subprocess.DEVNULL,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    deadline = time.monotonic() + seconds
    with process:
        try:
            while process.poll() is None and time.monotonic() < deadline:
                if (event := cancelled.get()) and event.is_set():
                    raise CancelledError
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_GLANCE)
            return process.poll() is not None
        finally:
            with suppress(OSError, AttributeError):  # they have ended, or this is Windows
                os.killpg(process.pid, signal.SIGKILL)  # in case the keeper itself was killed
