"""A step with each of the two examples in PyTorch, beside a plain loop in PyTorch.

python -m tests.benchmarks.torch_layers
"""

import torch

import nnlm
from nnlm.api.registry import registry
from tests.benchmarks.measure import sized, timed
from tests.benchmarks.swaps import compare, step_ms, zipf
from tests.plugins import torch_loops
from tests.support import ROOT

STEPS = 30


def plain_ms(network, data, batchsize):
    steps = sized(STEPS, 1)
    ngrams = data.train.ngrams(data.ngram_size)[: steps * batchsize]
    optimiser = torch.optim.Adam(network.parameters(), fused=True)
    torch_loops.train(network, optimiser, ngrams, batchsize)
    return 1000 * timed(torch_loops.train, network, optimiser, ngrams, batchsize) / steps


def both_examples(words, context, embedding, hidden, batchsize):
    data = zipf(words, context + 1)
    options = {"numhid1": embedding, "numhid2": hidden, "batchsize": batchsize}
    options |= {"trainer": "adam", "dtype": "float32"}
    cutoffs = [words // 5, words // 2]
    examples = {
        "the adaptive softmax": (
            torch_loops.WithAdaptiveSoftmax(words, context, embedding, hidden, cutoffs),
            {"output_layer": "adaptive", "activation": "relu"},
        ),
        "the GRU": (torch_loops.WithGRU(words, embedding, hidden), {"arch": "gru"}),
    }
    for name, (network, own) in examples.items():
        ways = {
            "PyTorch": lambda network=network: plain_ms(network, data, batchsize),
            "nnlm": lambda own=own: step_ms(data, STEPS, **options, **own),
        }
        compare(f"A step with {name}, at {words:,} words and {batchsize} cases", ways)


if __name__ == "__main__":
    for example in ("adaptive", "gru"):
        nnlm.load_plugins(ROOT / f"plugins/example/{example}.py")
    both_examples(250, 3, 50, 200, 100)
    both_examples(sized(10_000, 20), 8, 224, 384, 512)
    registry.cache_clear()
