"""Timing whole processes, and the switch for a trial.

With NNLM_BENCHMARK_TRIAL=1 a benchmark only shows that it works, and its figures mean nothing:
sizes are tiny, nothing is repeated, and nnlm's commands run in this process.
"""

import compileall
import contextlib
import io
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from nnlm.cli import main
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


def is_trial():
    return os.environ.get("NNLM_BENCHMARK_TRIAL") == "1"


def sized(full, tiny):
    return tiny if is_trial() else full


class Measured(NamedTuple):
    seconds: float
    peak_mb: float
    anonymous_mb: float  # peak memory that is not file-backed, sampled
    output: str


def measure(command, cwd=None, env=None):
    if is_trial() and command[:1] == NNLM:
        return _in_this_process(command, cwd)
    return _in_a_new_process(command, cwd, env)


def _in_this_process(command, cwd):
    """It spares each command the imports and the compiling."""
    began, output = time.perf_counter(), io.StringIO()
    with (
        contextlib.chdir(cwd or "."),
        contextlib.redirect_stdout(output),
        contextlib.redirect_stderr(output),
    ):
        try:
            main(list(map(str, command[1:])))
        except SystemExit as ended:
            if ended.code:
                sys.exit(f"{command} failed:\n{output.getvalue()}")
    return Measured(time.perf_counter() - began, math.nan, math.nan, output.getvalue())


def _in_a_new_process(command, cwd, env):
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
    repeats = sized(repeats, 1)
    runs = {name: [] for name in commands}
    for _ in range(repeats):
        for name, command in commands.items():
            runs[name].append(measure(command, cwd))
    return {name: sorted(results)[repeats // 2] for name, results in runs.items()}


def timed(function, *arguments, **keywords):
    began = time.perf_counter()
    function(*arguments, **keywords)
    return time.perf_counter() - began
