"""Running a user's code in a process of its own. That keeps faults apart; it is no sandbox."""

import os
import shutil
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress

from nnlm.errors import NnlmError
from nnlm.files.reading import PathLike

TIME_LIMIT = 20.0  # seconds; a sound solution takes about one
_ONE_THREAD = dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"], "1")


class NoOctaveError(NnlmError):
    def __init__(self) -> None:
        super().__init__(
            "This needs GNU Octave, and octave-cli is not on the PATH. Install it with "
            "`apt install octave`, `brew install octave`, or the installer from octave.org."
        )


def octave_command(code: str) -> list[str]:
    if not (octave := shutil.which("octave-cli")):
        raise NoOctaveError
    return [octave, "--norc", "--no-history", "--eval", code]


def ends_in_time(
    command: Sequence[str], folder: PathLike, seconds: float, env: Mapping[str, str] = {}
) -> bool:
    """Run with no input and no output, and then end whatever it started."""
    process = subprocess.Popen(
        command,
        cwd=folder,
        env={**os.environ, **_ONE_THREAD, "MPLBACKEND": "Agg", **env},
        stdin=subprocess.PIPE,  # left open: at an end of input, Octave's prompts quit in silence
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    with process:
        try:
            process.wait(seconds)
        except subprocess.TimeoutExpired:
            return False
        finally:
            with suppress(OSError, AttributeError):  # it has ended, or this is Windows
                os.killpg(process.pid, signal.SIGKILL)
            process.kill()
    return True
