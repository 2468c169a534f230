"""The best preset and the whole quiz, in Octave epochs timed before and after each.

python -m tests.benchmarks.experiments DATA.mat
"""

import sys
import tempfile
from pathlib import Path

from tests.benchmarks.measure import NNLM, OCTAVE_EPOCH, measure, sized

SEEDS = sized([1, 2, 3], [1])


def main(data, folder):
    Path(folder, "data.mat").symlink_to(Path(data).resolve())
    after = measure(OCTAVE_EPOCH, folder).seconds
    for command in [*(f"train --preset best --seed {seed}" for seed in SEEDS), "quiz"]:
        before, run = after, measure([*NNLM, *command.split()], folder)
        after = measure(OCTAVE_EPOCH, folder).seconds
        epochs = run.seconds / ((before + after) / 2)
        closing = [line for line in run.output.splitlines() if line.startswith("Final")]
        print(f"{command}: {run.seconds:.0f} s, {epochs:.1f} Octave epochs", *closing, sep="; ")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], scratch)
