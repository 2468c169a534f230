"""What it costs to swap a part: steps of larger networks, and whole runs beside the course's.

python -m tests.benchmarks.swaps DATA.mat
"""

import itertools
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

import numpy as np

import nnlm
from nnlm import cores
from nnlm.api.training import Training
from nnlm.training.protocol import Plan
from tests.benchmarks.measure import NNLM, measure, medians, sized


@dataclass(frozen=True)
class TheirSampledSoftmax:
    """As a third party would write it, in plain NumPy."""

    independent_cases = True

    def initialise(self, spec):
        return {"table": spec.draw(len(spec.words), spec.hidden_size)}

    def forward(self, arrays, hidden, targets, rng):
        noise = rng.integers(len(arrays["table"]), size=512)
        own, others = arrays["table"][targets], arrays["table"][noise]
        p = nnlm.softmax(np.column_stack([np.vecdot(hidden, own), hidden @ others.T]))

        def backward():
            d_own, d_others = p[:, :1] - 1, p[:, 1:]
            d_rows = np.concatenate([d_own * hidden, d_others.T @ hidden])
            rows = nnlm.Rows(np.concatenate([targets, noise]), d_rows)
            return d_own * own + d_others @ others, {"table": rows}

        return -float(np.log(p[:, 0]).sum()), backward


class Unclaimed(TheirSampledSoftmax):
    independent_cases = False


def zipf(words, n=4):
    """Made-up n-grams in which the k-th commonest word has a share of about 1 / k."""
    cases = sized(500_000, 2000)
    ngrams = (words ** np.random.default_rng(0).random((cases, n))).astype(np.int32) - 1
    return nnlm.Dataset.of_ngrams("zipf", list(map(str, range(words))), np.split(ngrams, [-2, -1]))


def step_ms(data, steps, plan=None, **options):
    """Over so many steps, after as many to warm up."""
    run, steps = Training(data, {"seed": 1, **options}).start(), sized(steps, 1)
    job = replace(run.job, pause_every=steps, plan=sized(plan or run.trainer.plan(run.job), Plan()))
    run.trainer.prepare(job)
    with cores.working(options.get("threads")):
        taken = (s for epoch in itertools.count(1) for s in run.trainer.epoch(job, epoch, 0))
        next(itertools.islice(taken, steps - 1, None))
        began = time.perf_counter()
        next(itertools.islice(taken, steps - 1, None))
        return 1000 * (time.perf_counter() - began) / steps


def compare(title, ways, repeats=3):
    """Each way's median, and its time over the first one's. They take turns."""
    rounds = [[way() for way in ways.values()] for _ in range(sized(repeats, 1))]
    times = list(map(median, zip(*rounds, strict=True)))
    print(title)
    for name, value in zip(ways, times, strict=True):
        print(f"  {name:36} {value:7.2f} ms {value / times[0]:5.2f}", flush=True)


def steps(data):
    def jax():
        command = [sys.executable, Path(__file__).with_name("jax_best_peer.py"), data]
        return float(measure([*command, sized(200, 1)]).output.split()[0])

    def best(**options):
        return step_ms(sized(data, zipf(20)), 100, preset="best", **options)

    compare("A step of --preset best", {"JAX": jax, "nnlm": best})
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as hog:
        try:
            ways = {"threads=1": lambda: best(threads=1), "default": best}
            compare("The same, while another program holds a core", ways, 1)
        finally:
            hog.kill()

    def theirs(layer, plan=None):
        sizes = {"context": 5, "numhid1": 128, "numhid2": 256, "batchsize": 512}
        data = zipf(sized(10_000, 20), 6)
        return lambda: step_ms(data, 40, plan, preset="best", output_layer=layer, **sizes)

    ways = {
        "all in NumPy, on one core": theirs(Unclaimed, Plan()),
        "without independent_cases": theirs(Unclaimed),
        "with it": theirs(TheirSampledSoftmax),
    }
    compare("A third party's sampled softmax under adam, at 10,000 words", ways)

    def hs(words):
        return lambda: step_ms(zipf(sized(words, 20)), 1500, output_layer="hs", trainer="adam")

    compare("adam under HS", {"10,000 words": hs(10_000), "400,000 words": hs(400_000)}, 1)
    wide = zipf(sized(40_000, 20))
    ways = {"threads=1": lambda: step_ms(wide, 10, threads=1), "default": lambda: step_ms(wide, 10)}
    compare("A softmax over 40,000 words", ways, 1)


def whole_runs(data, out):
    train = [*NNLM, "train", "--data", data, "--seed", 1, "--save", out, "--force"]
    swaps = {
        "the course's": [],
        "hs": ["--output-layer", "hs"],
        "ns": ["--output-layer", "ns"],
        "tanh": ["--activation", "tanh"],
        "adam": ["--trainer", "adam"],
        "freeze": ["--freeze", nnlm.EMBEDDINGS],
    }
    runs = medians({name: [*train, "--epochs", 5, *flags] for name, flags in swaps.items()}, 3)
    print("Five epochs, whole process")
    for name, run in runs.items():
        print(f"  {name:36} {run.seconds:7.2f} s {run.seconds / next(iter(runs.values()))[0]:6.2f}")


if __name__ == "__main__":
    steps(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder:
        whole_runs(sys.argv[1], Path(folder, "model.h5"))
