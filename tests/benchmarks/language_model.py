"""`--preset text` on the Penn Treebank, beside JAX and PyTorch: whole processes.

python -m tests.benchmarks.language_model TRAIN.txt VALID.txt TEST.txt
"""

import re
import sys
import tempfile
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

import numpy as np

import nnlm
from nnlm.training import planning
from tests.benchmarks.measure import NNLM, measure, sized
from tests.benchmarks.swaps import step_ms
from tests.support import ROOT

PEERS_NOISE = 512


def peer(name, *arguments):
    script = Path(__file__).with_name(f"{name}_peer.py")
    return measure([sys.executable, script, *arguments], env={"PYTHONPATH": str(ROOT)})


def perplexity(run, split):
    return float(re.search(rf"Final {split} perplexity (\S+)", run.output)[1])


def whole_commands(train, valid, test, out):
    command = [*NNLM, "train", "--data", train, "--valid", valid, "--test", test, "--save", out]
    command += ["--tokeniser", "none", "--min-count", 1, "--preset", "text", "--force"]
    command += sized([], ["--epochs", 1])
    jax = peer("jax_text", train, test, sized(14, 1), PEERS_NOISE)
    cost = f"{jax.seconds:.0f} s, {jax.peak_mb:.0f} MB"
    print(f"JAX, 14 epochs: {cost}, test {perplexity(jax, 'Test')}", flush=True)
    results = []
    for seed in sized([1, 2, 3], [1]):
        run = measure([*command, "--seed", seed])
        results.append([perplexity(run, split) for split in ("Validation", "Test")])
        print(
            f"nnlm, seed {seed}: {run.seconds:.0f} s, {run.seconds / jax.seconds:.2f} of JAX's, "
            f"{run.peak_mb:.0f} MB, validation and test {results[-1]}",
            flush=True,
        )
    print("Mean:", [f"{fmean(split):.1f}" for split in zip(*results, strict=True)])


def steps(train, data):
    theirs = float(peer("torch_text", train, sized(200, 1), PEERS_NOISE).output.split()[0])
    ours = step_ms(data, 200, preset="text", noise=PEERS_NOISE)
    print(f"A step: PyTorch {theirs:.1f} ms, nnlm {ours:.1f} ms, {theirs / ours:.2f}x", flush=True)


def adam_by_rows(data):
    def trained():
        model = nnlm.train(data, preset="text", epochs=sized(2, 1), seed=1)
        return f"{np.exp(model.history.closing_ce):.1f} in {model.history.training_seconds:.0f} s"

    by_rows = trained()
    with patch.object(planning, "_tables", lambda *_: ()):
        print(f"Validation after two epochs: Adam by rows {by_rows}, dense {trained()}")


if __name__ == "__main__":
    train, valid, test = sys.argv[1:]
    data = nnlm.load_dataset(train, valid=valid, tokeniser="none", min_count=1)
    steps(train, data)  # this compiles too
    adam_by_rows(data)
    with tempfile.TemporaryDirectory() as folder:
        whole_commands(train, valid, test, Path(folder, "model.h5"))
