"""Timing whole processes."""

import compileall
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from tests.support import ROOT

NNLM = [str(Path(sys.executable).with_name("nnlm"))]
OCTAVE_EPOCH = [
    "octave-cli",
    "--path",
    ROOT / "reference/octave",
    "--eval",
    "randn('state', 42); train(1);",
]

# As pip does on installing: every peer's modules are compiled too.
for package in ("nnlm", "plugins/nnlm_plugins"):
    compileall.compile_dir(ROOT / package, quiet=1)


class Measured(NamedTuple):
    seconds: float
    peak_mb: float
    anonymous_mb: float  # peak memory that is not file-backed, sampled
    output: str


def measure(command, cwd=None, env=None):
    """Linux only. Peaks come from /proc, since a child's rusage starts at its parent's size."""
    with tempfile.TemporaryFile("w+") as output:
        began = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=cwd,
            env=os.environ | (env or {}),
            stdout=output,
            stderr=output,
        )
        peaks = {"VmHWM": 0, "RssAnon": 0}
        while process.poll() is None:
            for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
                name, _, value = line.partition(":")
                if name in peaks:
                    peaks[name] = max(peaks[name], int(value.split()[0]) / 1024)
            time.sleep(min(0.05, (time.perf_counter() - began) / 100))
        seconds = time.perf_counter() - began
        output.seek(0)
        text = output.read()
    if process.returncode:
        sys.exit(f"{command} failed:\n{text}")
    return Measured(seconds, *peaks.values(), text)


def medians(commands, repeats, cwd=None):
    """Each named command's median run. They take turns, so that all meet the same machine."""
    runs = {name: [] for name in commands}
    for _ in range(repeats):
        for name, command in commands.items():
            runs[name].append(measure(command, cwd))
    return {name: sorted(results)[repeats // 2] for name, results in runs.items()}


def timed(function, *arguments, **keywords):
    began = time.perf_counter()
    function(*arguments, **keywords)
    return time.perf_counter() - began
