"""Modules of PyTorch as plugins."""

import subprocess
import sys
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest

import nnlm
from nnlm.api.registry import registry
from nnlm.api.training import Training
from nnlm.testing import check_plugin
from tests.support import ROOT, peer, worst_difference

pytestmark = pytest.mark.long
EXAMPLES = ROOT / "plugins/example"
SMALL = {"numhid1": 5, "numhid2": 8, "seed": 1, "batchsize": 50}


@pytest.fixture
def pt():
    """PyTorch, the two parent classes, and the examples under their names."""
    torch = peer("torch")
    from nnlm_plugins.pytorch import TorchArchitecture, TorchLayer

    for name in ("adaptive", "gru"):
        nnlm.load_plugins(EXAMPLES / f"{name}.py")
    yield SimpleNamespace(torch=torch, nn=torch.nn, Layer=TorchLayer, Arch=TorchArchitecture)
    registry.cache_clear()


def layer_of(pt, build, **members):
    return type("Mine", (pt.Layer,), {"build": lambda _, h, c: build(h, len(c)), **members})


@pytest.fixture(scope="module")
def by_count():
    """Word 0 is the commonest, as PyTorch's adaptive softmax wants."""
    contexts = np.random.default_rng(0).integers(20, size=(1050, 3))
    targets = np.random.default_rng(1).permutation(np.repeat(range(20), range(100, 0, -5)))
    ngrams = np.column_stack([contexts, targets]).astype(np.int32)
    return nnlm.Dataset.of_ngrams("made up", list(map(str, range(20))), [ngrams] * 3)


@pytest.mark.parametrize("trainer", ["momentum", "adam"])
@pytest.mark.parametrize("example", ["adaptive", "gru"])
def test_it_trains_as_a_plain_loop_does(example, trainer, pt, by_count):
    from tests.plugins import torch_loops

    if example == "gru":
        network = torch_loops.WithGRU(20, 5, 8).double()
        options = {"arch": "gru"}
        names = {"output.weight": "hid_to_output_weights", "output.bias": "output_bias"}
    else:
        network = torch_loops.WithAdaptiveSoftmax(20, 3, 5, 8, [4, 10], 2.0).double()
        options = {"output_layer": "adaptive", "activation": "relu"}
        names = {"first.weight": "embed_to_hid_weights", "first.bias": "hid_bias"}
    names["table.weight"] = nnlm.EMBEDDINGS
    run = Training(by_count, {**SMALL, **options, "trainer": trainer, "init_wt": 0.3}).start()

    def ours(name):
        array = run.model.arrays[names.get(name) or name.replace("gru.", "arch.gru.")]
        return array.T if name in ("output.weight", "first.weight") else array

    network.load_state_dict({n: pt.torch.tensor(ours(n)) for n in network.state_dict()})
    before = {name: ours(name).copy() for name in network.state_dict()}
    optimiser = pt.torch.optim.Adam(network.parameters())
    if trainer == "momentum":
        optimiser = pt.torch.optim.SGD(network.parameters(), 0.1, 0.9)
    torch_loops.train(network, optimiser, by_count.train.ngrams(4), 50)
    run.train()
    for name, theirs in network.state_dict().items():
        assert np.abs(ours(name) - theirs.numpy()).max() < 1e-10
        assert np.abs(ours(name) - before[name]).max() > 1e-3


@pytest.mark.parametrize("example", ["adaptive", "gru"])
def test_an_example_is_short_and_passes_the_checks(example, pt):
    assert len((EXAMPLES / f"{example}.py").read_text().splitlines()) <= 40
    check_plugin(example, **({"dropout": 0.1} if example == "gru" else {}))


def test_both_are_saved_queried_and_swept_from_the_command_line(cli, tiny_file):
    peer("torch")
    files = [word for name in ("adaptive", "gru") for word in ("--plugin", EXAMPLES / f"{name}.py")]
    run = ["--data", tiny_file, "--arch", "gru", "--numhid1", 4, "--numhid2", 8, *files]
    cli("train", *run, "--output-layer", "adaptive", "--save", "m.h5")
    ran = cli("predict", "m.h5", "life", "in", "new", "-k", 107, *files)
    total = sum(float(line.split()[-1]) for line in ran.out.splitlines())
    assert total == pytest.approx(1, abs=1e-3) and ran.err == ""
    table = cli("sweep", *run, "--grid", "output_layer=softmax,adaptive", "--jobs", 2).out
    assert "Best:" in table and "failed" not in table


def test_dropout_follows_the_seed_on_any_threads_and_is_off_in_prediction(pt, tiny, here):
    def build(hidden, words):
        return pt.nn.Sequential(pt.nn.Dropout(0.5), pt.nn.Linear(hidden, words))

    layer = layer_of(pt, build, independent_cases=True)
    options = {"arch": "gru", "dropout": 0.2, "output_layer": layer, "seed": 1, "batchsize": 500}
    options |= {"numhid1": 64, "numhid2": 200}
    run = Training(tiny, options).start()
    assert run.trainer.plan(run.job).parts == 2
    state = pt.torch.get_rng_state(), pt.torch.get_num_threads()
    whole = nnlm.train(tiny, epochs=2, threads=2, **options)
    nnlm.train(tiny, checkpoint="c.h5", threads=1, **options)
    resumed = nnlm.train(tiny, resume="c.h5", epochs=2, output_layer=layer)
    assert worst_difference(whole, resumed) == 0
    assert pt.torch.equal(state[0], pt.torch.get_rng_state())
    assert state[1] == pt.torch.get_num_threads()
    assert nnlm.predict(whole, "life in new") == nnlm.predict(resumed, "life in new")
    batch = whole.network.architecture.examples(tiny.valid, None, None)
    losses = {
        whole.network.loss_and_gradients(whole.arrays, batch, np.random.default_rng(seed))[0]
        for seed in (0, 0, 1)
    }
    assert len(losses) == 2


def test_logits_alone_will_do_also_when_tied_or_with_dropout(pt):
    @dataclass(frozen=True)
    class Tied(pt.Layer, nnlm.Tieable):
        word_table = "layer.1.weight"
        word_axes = {"layer.1.weight": 0, "layer.1.bias": 0}  # noqa: RUF012

        def build(self, hidden_size, counts):
            return pt.nn.Sequential(
                pt.nn.Dropout(0.1, True), pt.nn.Linear(hidden_size, len(counts))
            )

    check_plugin(Tied, tied=True)


def test_sparse_gradients_and_noise_words_with_no_logits(pt):
    def loss(_, table, hidden, targets):
        noise = pt.torch.randint(table.num_embeddings, targets.shape)
        scores = [(table(words) * hidden).sum(1) for words in (targets, noise)]
        return pt.nn.functional.softplus(-scores[0]) + pt.nn.functional.softplus(scores[1])

    def build(hidden, words):
        return pt.nn.Embedding(words, hidden, sparse=True)

    check_plugin(layer_of(pt, build, loss=loss, log_probs=None))


def test_an_architecture_is_kept_when_it_trains_on(pt):
    old = nnlm.train(["a b c a b"] * 40, arch="gru", epochs=1, **SMALL)
    new = Training(["a b new"] * 40, {"init": old}).start().model
    kept = [name for name in old.arrays if name.startswith("arch.")]
    assert "new" in new.vocab and all(np.array_equal(old.arrays[n], new.arrays[n]) for n in kept)


@pytest.mark.parametrize(
    ("build", "said"),
    [
        (
            lambda nn, h, v: nn.Sequential(nn.Linear(h, v), nn.BatchNorm1d(v)),
            "running_mean.*LayerNorm",
        ),
        (lambda nn, h, v: nn.LazyLinear(v), "layer.weight must be real numbers of a known shape"),
        (lambda nn, h, v: nn.Linear(h, v, device="meta"), "on the CPU"),
        (lambda nn, h, v: nn.Linear(h, 3), r"must give \(B, V\), but gives shape \(2, 3\)"),
        (lambda nn, h, v: nn.Linear(3, v), r"logits, given \(2, 8\), raised RuntimeError"),
        (lambda nn, h, v: nn.Sequential(nn.Linear(h, v), nn.Softmax(1)), "Leave out its softmax"),
        (lambda nn, h, v: nn.GRU(h, v), "gives a tuple"),
        (lambda nn, h, v: nn.Linear, "build must return an nn.Module"),
    ],
)
def test_a_module_that_cannot_work_is_refused(build, said, pt, tiny):
    with pytest.raises(nnlm.NnlmError, match=f"Mine.*{said}"):
        nnlm.train(tiny, output_layer=layer_of(pt, lambda *sizes: build(pt.nn, *sizes)), **SMALL)


def test_the_usual_slips_are_refused(pt, tiny):
    F = pt.nn.functional
    outside = pt.nn.Linear(8, 8)
    faults = {
        "nn.ModuleList": {"logits": lambda _, m, h: m(outside(h))},
        "forward is nnlm's": {"forward": lambda _, h: h},
        'reduction="none"': {"loss": lambda _, m, h, t: F.cross_entropy(m(h), t)},
        "random in eval mode": {"logits": lambda _, m, h: m(F.dropout(h))},
    }
    for said, members in faults.items():
        with pytest.raises(nnlm.NnlmError, match=said):
            nnlm.train(tiny, output_layer=layer_of(pt, pt.nn.Linear, **members), **SMALL)


def test_a_bare_module_gets_advice_and_started_alike_it_is_the_softmax(pt, tiny):
    with pytest.raises(nnlm.NnlmError, match="TorchLayer"):
        nnlm.train(tiny, output_layer=pt.nn.Linear(8, 107))
    grid = {"output_layer": ["softmax", layer_of(pt, pt.nn.Linear)]}
    own, alike = (
        nnlm.experiments.run_sweep(tiny, grid, folder=None, jobs=1, **SMALL, start=start)
        for start in ("own", "drawn")
    )
    first, second = (result.model.history.valid_ce for result in alike.results)
    assert first == pytest.approx(second, abs=1e-9) and " start " in repr(own)


def test_nothing_else_imports_pytorch():
    code = "import nnlm, sys; nnlm.train('sample', numhid2=2); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
