"""`--preset text` on the Penn Treebank: whole commands, and a step beside JAX and PyTorch.

python -m tests.benchmarks.language_model TRAIN.txt VALID.txt TEST.txt
"""

import re
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np

import nnlm
from tests.benchmarks import kneser_ney
from tests.benchmarks.measure import NNLM, measure, sized
from tests.benchmarks.swaps import compare, step_ms
from tests.support import ROOT, run_by


def peer(name, *arguments):
    script = Path(__file__).with_name(f"{name}_peer.py")
    return measure([sys.executable, script, *arguments], env={"PYTHONPATH": str(ROOT)})


def perplexity(run, split):
    return float(re.search(rf"Final {split} perplexity (\S+)", run.output)[1])


def whole_commands(train, valid, test, out):
    command = [*NNLM, "train", "--data", train, "--valid", valid, "--test", test, "--save", out]
    command += ["--tokeniser", "none", "--min-count", 1, "--preset", "text", "--force"]
    command += sized([], ["--epochs", 1])
    results = []
    for seed in sized([1, 2, 3], [1]):
        run = measure([*command, "--seed", seed])
        results.append([perplexity(run, split) for split in ("Validation", "Test")])
        print(
            f"nnlm, seed {seed}: {run.seconds:.0f} s, "
            f"{run.peak_mb:.0f} MB, validation and test {results[-1]}",
            flush=True,
        )
    print("Mean:", [f"{fmean(split):.1f}" for split in zip(*results, strict=True)])


def steps(train, data):
    def theirs(name):
        return lambda: float(peer(name, train, sized(200, 1)).output.split()[-1])

    ways = {"nnlm": lambda: step_ms(data, 200, preset="text")}
    compare("A step", ways | {"JAX": theirs("jax_text"), "PyTorch": theirs("torch_text")})


def adam_by_rows(data):
    for name, changes in {"by rows": {}, "in full": {"tables": ()}}.items():
        run = run_by(None, data, preset="text", epochs=sized(2, 1), seed=1)
        run.job = replace(run.job, plan=run.trainer.plan(run.job)._replace(**changes))
        history = run.train().history
        figures = f"{np.exp(history.closing_ce):.1f} in {history.training_seconds:.0f} s"
        print(f"Validation after two epochs of Adam {name}: {figures}", flush=True)


if __name__ == "__main__":
    train, valid, test = sys.argv[1:]
    data = nnlm.load_dataset(train, valid=valid, test=test, tokeniser="none", min_count=1)
    print(f"Kneser-Ney: test perplexity {kneser_ney.perplexity(data, data.test):.1f}")
    steps(train, data)  # this compiles too
    adam_by_rows(data)
    with tempfile.TemporaryDirectory() as folder:
        whole_commands(train, valid, test, Path(folder, "model.h5"))
