"""The output layers: a batch's cost on a large vocabulary, and results on the course's data.

python -m tests.benchmarks.output_layers DATA.mat CORPUS.txt
"""

import sys
import tempfile
from pathlib import Path
from statistics import median

import nnlm
from nnlm import cores
from nnlm.model.scoring import Split
from tests.benchmarks.measure import NNLM, measure, sized, timed
from tests.benchmarks.swaps import step_ms


def batch_costs(data, corpus, out):
    """Whole processes. The peer is a batch of the course's own data, in plain NumPy."""
    runs = {
        "the course's data in NumPy": ([data], {"NUMBA_DISABLE_JIT": "1"}),
        "hs on the corpus": ([corpus, "--output-layer", "hs"], {}),
        "ns on the corpus": ([corpus, "--output-layer", "ns"], {}),
    }
    train = [*NNLM, "train", "--preset", "course", "--save", out, "--force"]
    for name, (options, env) in runs.items():
        results = [measure([*train, "--data", *options], env=env) for _ in range(sized(3, 1))]
        seconds, model = median(run.seconds for run in results), nnlm.load(out)
        history, split = model.history, Split(model.network, nnlm.load_dataset(options[0]).valid)
        with cores.working():
            validating = timed(split.losses, model.arrays) * len(history.validation)
        print(
            f"{name:28} {1000 * seconds / history.epochs[0].batch:.2f} ms a batch, "
            f"{seconds:.1f} s, "
            f"{results[-1].peak_mb:.0f} MB, validation {validating / seconds:.0%}, "
            f"CE {history.valid_ce:.3f}",
            flush=True,
        )
    print(f"softmax on the corpus: {step_ms(corpus, 10, preset='course'):.0f} ms a step")


def results(data):
    def train(name, **options):
        model = nnlm.train(data, seed=42, **options)
        history = model.history
        print(
            f"{name:36} {history.valid_ce:.3f} {history.test_ce:.3f} {history.seconds:.0f} s",
            flush=True,
        )
        return model

    softmax, *_ = (
        train(f"{layer}, 10 epochs", output_layer=layer, epochs=10)
        for layer in ("softmax", "hs", "ns")
    )
    for layer in ("hs", "ns"):
        train(f"{layer} from the softmax, 1 epoch", init=softmax, output_layer=layer)
    for tree in ("huffman", "random", "learned"):
        train(
            f"{tree} tree from the softmax, 5 epochs",
            init=softmax,
            output_layer="hs",
            tree=tree,
            epochs=5,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        batch_costs(*sys.argv[1:], Path(folder, "model.h5"))
    results(sys.argv[1])
