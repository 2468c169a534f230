"""Speed, memory and quality beside gensim, averaged over three seeds.

python -m tests.benchmarks.word2vec CORPUS.txt
"""

import os
import re
import sys
import tempfile
from pathlib import Path

import numpy as np
from gensim.test.utils import datapath

import nnlm
from tests.benchmarks.measure import NNLM, measure, sized

SEEDS = sized([1, 2, 3], [1])
MODELS = [("skipgram", "ns"), ("skipgram", "hs"), ("cbow", "ns"), ("cbow", "hs")]
THREADS = len(os.sched_getaffinity(0))


def quality(model):
    """WordSim-353, SimLex-999 and analogy accuracy."""
    pairs = [
        nnlm.evaluate_pairs(model, datapath(name)) for name in ("wordsim353.tsv", "simlex999.txt")
    ]
    analogies = nnlm.evaluate_analogies(model, datapath("questions-words.txt"), top=30_000)
    return [pairs[0].spearman, pairs[1].spearman, analogies.accuracy]


def figures(command, out, cache):
    run = measure([*command, out], env={"NUMBA_CACHE_DIR": str(cache)})
    training = float(re.search(r"Training took (\S+)", run.output)[1]) or 0.005  # printed as 0.00
    return [training, run.seconds, run.peak_mb, *quality(nnlm.load(out))]


def main(corpus, folder):
    peer = [sys.executable, Path(__file__).with_name("gensim_peer.py"), corpus]
    print("                     train s  process s  peak MB  WordSim  SimLex  analogies")
    for arch, layer in sized(MODELS, MODELS[:1]):
        train = [
            *NNLM,
            "train",
            "--data",
            corpus,
            "--arch",
            arch,
            "--output-layer",
            layer,
            "--threads",
            THREADS,
        ]
        out, cache = folder / "vectors.bin", folder / f"{arch}-{layer}"
        rows = {
            "nnlm cold": [figures([*train, "--seed", 0, "--save"], out, cache)],
            "nnlm": [],
            "gensim": [],
        }
        for seed in SEEDS:
            rows["nnlm"].append(figures([*train, "--seed", seed, "--save"], out, cache))
            rows["gensim"].append(figures([*peer, arch, layer, seed, THREADS], out, cache))
        means = {name: np.mean(runs, axis=0) for name, runs in rows.items()}
        training, process = means["gensim"][:2] / means["nnlm"][:2]
        print(f"{arch} {layer}: {process:.1f}x gensim's speed ({training:.1f}x in training alone)")
        for name, mean in means.items():
            print(
                "  {:16}{:10.2f}{:11.2f}{:9.0f}{:9.3f}{:8.3f}{:11.3f}".format(name, *mean),
                flush=True,
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch))
