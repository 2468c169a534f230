"""A user's program has caps, gets answers to its prompts, and does not outlive nnlm."""

import os
import signal
import subprocess
import sys
import time

import pytest

from nnlm.checks.keeper import LARGEST_FILE, MOST_MEMORY
from nnlm.checks.processes import ends_in_time
from tests.support import PATIENCE

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Linux has all the caps")
# The pipe "alive" ends only when both the program and its child have ended.
FAMILY = "exec 3>alive; sleep 60 & echo started >&3; "


def said_by(code, folder):
    with open(folder / "said", "wb") as output:
        assert ends_in_time([sys.executable, "-c", code], folder, 20, output=output)
    return (folder / "said").read_text()


def test_prompts_get_answers(here):
    code = "breakpoint(); n = int(input())\nwhile input(): pass\nprint('got', n)"
    assert said_by(code, here) == "got 1\n"


@on_linux
def test_memory_and_files_have_caps(here):
    assert "MemoryError" in said_by(f"bytes({MOST_MEMORY})", here)
    assert "too large" in said_by(f"open('big', 'wb').truncate({LARGEST_FILE + 1})", here)


@on_linux
@pytest.mark.parametrize("ending", ["SIGTERM", "SIGHUP", "SIGKILL", "time limit", "exit"])
def test_nothing_outlives_its_run(ending, here):
    os.mkfifo("alive")
    command = ["sh", "-c", FAMILY + ("exit" if ending == "exit" else "sleep 60")]
    code = "import signal; signal.signal(signal.SIGHUP, signal.SIG_DFL)\n"  # even under nohup
    code += "from nnlm.checks.processes import ends_in_time\n"
    code += f"ends_in_time({command}, '.', {1 if ending == 'time limit' else 60})"
    with subprocess.Popen([sys.executable, "-c", code]) as grader, open("alive") as alive:
        assert alive.readline() == "started\n"
        started = time.monotonic()
        if ending.startswith("SIG"):
            grader.send_signal(getattr(signal, ending))
        assert alive.read() == "" and time.monotonic() - started < 30


def test_a_program_and_its_child_are_stopped_at_the_time_limit(here):
    """On any system. The child beats until it is stopped."""
    child = "import time\nwhile True: open('beats', 'a').write('.'); time.sleep(0.05)"
    parent = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {child!r}])"
    assert not ends_in_time([sys.executable, "-c", parent], here, 2 * PATIENCE)
    time.sleep(0.5)
    beats = (here / "beats").read_text()
    time.sleep(0.5)
    assert beats and (here / "beats").read_text() == beats
