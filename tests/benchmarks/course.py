"""One epoch on the course's data beside Octave and PyTorch, and the start-up time of queries.

python -m tests.benchmarks.course DATA.mat
"""

import re
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.measure import NNLM, OCTAVE_EPOCH, medians


def main(data):
    train = [*NNLM, "train", "--seed", "42", "--save", "model.h5"]
    peer = [sys.executable, Path(__file__).with_name("torch_peer.py"), "data.mat"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "data.mat").symlink_to(Path(data).resolve())
        commands = {
            "Octave": OCTAVE_EPOCH,
            "PyTorch float64": [*peer, "float64"],
            "PyTorch float32": [*peer, "float32"],
            "nnlm float32": [*train, "--dtype", "float32"],
            "nnlm float64": train,
            "  float32, 2 BLAS": [*train, "--dtype", "float32", "--threads", 2],
            "  float64, 2 BLAS": [*train, "--threads", 2],
        }
        results = medians(commands, 5, folder)
        for name, run in results.items():
            ratio = results["Octave"].seconds / run.seconds
            ce = re.search(r"Final Validation CE (\S+)", run.output)[1]
            print(f"{name:18} {run.seconds:6.2f} s {ratio:5.1f}x {run.peak_mb:5.0f} MB  CE {ce}")

        queries = [
            "predict life in new",
            "nearest day",
            "distance he she",
            "analogy he his they",
            "generate life in new",
        ]
        commands = {"imports": [sys.executable, "-c", "import numpy, h5py"]}
        commands |= {
            name: [*NNLM, name, "model.h5", *words] for name, *words in map(str.split, queries)
        }
        results = medians(commands, 15, folder)
        for name, run in results.items():
            ratio = run.seconds / results["imports"].seconds
            print(f"{name:16} {run.seconds:6.3f} s {ratio:5.2f}x importing NumPy and h5py")


if __name__ == "__main__":
    main(sys.argv[1])
