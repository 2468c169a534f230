"""Every command, and the function behind it, on a small input and a large one.

python -m tests.benchmarks.commands DATA.mat CORPUS.txt

Small is the course's data and its 250 words. Large is the corpus and an HS network trained on it.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from gensim.test.utils import datapath

import nnlm
from nnlm import plots
from tests.benchmarks.measure import NNLM, measure, sized, timed

WORDS = "one of the"
PAIRS, QUESTIONS = datapath("wordsim353.tsv"), datapath("questions-words.txt")
CALLS = {  # each command, where M is the model, D its data and T a text; and its function
    "predict M one of the": lambda m, d, t: nnlm.predict(m, WORDS),
    "nearest M day": lambda m, d, t: nnlm.nearest(m, "day"),
    "distance M he she": lambda m, d, t: nnlm.distance(m, "he", "she"),
    "analogy M he his they": lambda m, d, t: nnlm.analogy(m, "he", "his", "they"),
    "generate M one of the --seed 1": lambda m, d, t: nnlm.generate(m, WORDS, seed=1),
    "evaluate M --data D": lambda m, d, t: nnlm.evaluate(m, d),
    f"evaluate M --pairs {PAIRS}": lambda m, d, t: nnlm.evaluate_pairs(m, PAIRS),
    f"evaluate M --analogies {QUESTIONS}": lambda m, d, t: nnlm.evaluate_analogies(m, QUESTIONS),
    "convert M o.h5": lambda m, d, t: m.save("o.h5"),
    "convert M o.bin": lambda m, d, t: m.save("o.bin"),
    "convert M o.vec": lambda m, d, t: m.save("o.vec"),
    "prepare T o.mat": lambda m, d, t: nnlm.prepare(t, "o.mat"),
    "plot curves M -o o.png": lambda m, d, t: plots.save(plots.curves(m), "o.png"),
    "plot next M one of the -o o.png": lambda m, d, t: plots.next_word_bars(m, WORDS),
    "plot map M -o o.png": lambda m, d, t: plots.save(plots.word_map(m), "o.png"),
    "plot map M --animate -o o.gif": lambda m, d, t: plots.word_map_animation(m),
    "plot neighbours M day -o o.gif": lambda m, d, t: plots.neighbours_animation(m, "day"),
}
OTHERS = ["--help", "plugins", "plugins check hs", "parity -q", "assignment init work"]


def main(data, corpus):
    with open(corpus) as lines:
        Path("small.txt").write_text(lines.read(200_000))
    inputs = [
        {"M": "small.h5", "D": data, "T": "small.txt"},
        {"M": "large.h5", "D": corpus, "T": corpus},
    ]
    for given, layer in zip(inputs, ["softmax", "hs"], strict=True):
        model = nnlm.train(given["D"], preset="course", output_layer=layer, seed=1, snapshots=True)
        model.save(given["M"])
    shutil.copytree(Path(__file__).parents[1] / "fixtures/solutions/octave", "solution")
    imports = measure([sys.executable, "-c", "import numpy, h5py"])
    print(f"importing NumPy and h5py: {imports.seconds:.2f}")
    print(f"{'seconds':44} small: command, function   large: command, function")
    loads = "".join(f"{'':12}{timed(nnlm.load, given['M']):12.4f}" for given in inputs)
    print(f"{'load':44}{loads}")
    for command, function in CALLS.items():
        row = f"{command.replace(datapath(''), ''):44}"
        for given in inputs:
            run = measure([*NNLM, *(given.get(word, word) for word in command.split())])
            row += f"{run.seconds:12.2f}"
            row += f"{timed(function, nnlm.load(given['M']), given['D'], given['T']):12.4f}"
        print(row, flush=True)
    for command in [*OTHERS, "parity solution"]:
        runs = [measure([*NNLM, *command.split()]) for _ in range(sized(2, 1))]
        print(f"{command:44}{min(run.seconds for run in runs):12.2f}")


if __name__ == "__main__":
    paths = [os.path.abspath(path) for path in sys.argv[1:]]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main(*paths)
