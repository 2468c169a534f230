"""The three output layers: a step's cost by vocabulary size, then ten epochs on the course's data.

python -m tests.benchmarks.output_layers DATA.mat
"""

import itertools
import sys
import time
from statistics import median

import numpy as np
from threadpoolctl import threadpool_limits

import nnlm
from nnlm.api.training import Training

LAYERS = ("softmax", "hs", "ns")


def step_milliseconds(layer, vocab_size):
    """The course's network at momentum 0, on words that follow Zipf's law."""
    zipf = 1 / np.arange(1, vocab_size + 1)
    ngrams = (
        np.random.default_rng(0)
        .choice(vocab_size, (400_000, 4), p=zipf / zipf.sum())
        .astype(np.int32)
    )
    data = nnlm.Dataset.of_ngrams(
        "zipf", list(map(str, range(vocab_size))), [ngrams, ngrams[:0], ngrams[:0]]
    )
    run = Training(data, {"output_layer": layer, "momentum": 0, "seed": 0}).start()
    steps = itertools.islice(run.trainer.epoch(run.job, 1, 0), 20 if layer == "softmax" else 1000)
    with threadpool_limits(1):
        return 1000 * median(np.diff([time.perf_counter() for _ in steps]))


def main(data):
    for layer in LAYERS:
        costs = [step_milliseconds(layer, size) for size in (1_000, 10_000, 100_000)]
        print(
            "{:8} ms a step at 1,000 / 10,000 / 100,000 words: {:.2f} / {:.2f} / {:.2f}".format(
                layer, *costs
            ),
            f"({costs[2] / costs[0]:.1f}x)",
        )
    for layer in LAYERS:
        history = nnlm.train(data, epochs=10, seed=42, output_layer=layer).history
        ces = f"validation CE {history.valid_ce:.3f}, test CE {history.test_ce:.3f}"
        print(f"{layer:8} {ces}, {history.seconds:.0f} s")


if __name__ == "__main__":
    main(sys.argv[1])
