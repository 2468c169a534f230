"""The course's network beside JAX, Octave and PyTorch: whole processes, with default settings.

python -m tests.benchmarks.course DATA.mat
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.measure import NNLM, OCTAVE_EPOCH, measure, medians, sized

TRAIN = [*NNLM, "train", "--seed", "42", "--save", "model.h5"]
DTYPES = sized(["float64", "float32"], ["float32"])


def peer(name):
    return [sys.executable, Path(__file__).with_name(f"{name}_peer.py"), "data.mat"]


def compare(title, commands, folder, repeats=3):
    """Each command's speed over the first one's."""
    print(title)
    results = medians(commands, repeats, folder)
    for name, run in results.items():
        ratio = next(iter(results.values())).seconds / run.seconds
        ce = re.search(r"Final Validation CE (\S+)", run.output)[1]
        print(
            f"  {name:18} {run.seconds:6.2f} s {ratio:5.2f}x {run.peak_mb:5.0f} MB  CE {ce}",
            flush=True,
        )


def main(folder):
    for dtype in DTYPES:
        train = [*TRAIN, "--dtype", dtype]
        cold = measure(train, folder, {"NUMBA_CACHE_DIR": str(folder / dtype)})
        print(f"First run, {dtype}, with compiling: {cold.seconds:.1f} s, {cold.peak_mb:.0f} MB")
        measure(train, folder)
        commands = {"JAX": [*peer("jax"), dtype, 10], "nnlm": [*train, "--epochs", 10]}
        compare(f"Ten epochs, {dtype}", commands, folder)

    commands = {"Octave": OCTAVE_EPOCH}
    for dtype in DTYPES:
        commands[f"PyTorch {dtype}"] = [*peer("torch"), dtype]
        commands[f"JAX {dtype}"] = [*peer("jax"), dtype, 1]
        commands[f"nnlm {dtype}"] = [*TRAIN, "--dtype", dtype]
    compare("One epoch", commands, folder)

    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as hog:
        try:
            train = [*TRAIN, "--epochs", 2]
            commands = {"--threads 1": [*train, "--threads", 1], "default": train}
            compare("Two epochs, while another program holds a core", commands, folder)
        finally:
            hog.kill()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "data.mat").symlink_to(Path(sys.argv[1]).resolve())
        main(Path(scratch))
