"""The compiled paths give the plain path's result, the same bits every time, and bypass nobody."""

import logging
import signal
import time
from dataclasses import dataclass, replace

import numpy as np
import pytest

import nnlm
from nnlm.api.training import Training
from nnlm.model import primitives
from nnlm.model.gradients import dense
from nnlm.model.scoring import Split
from nnlm.training import pace, planning
from nnlm.training.momentum import Momentum
from nnlm.training.thread_choice import ThreadChoice
from nnlm_plugins.hs import HierarchicalSoftmax
from nnlm_plugins.ns import NegativeSampling
from tests.support import worst_difference


@pytest.fixture
def compiled(monkeypatch):
    """Even a tiny job counts as worth compiling."""
    monkeypatch.setattr(planning, "_WORTH_LOADING", 0)


@pytest.fixture
def in_parts(monkeypatch):
    monkeypatch.setattr(planning, "_WORTH_CUTTING", 0)
    monkeypatch.setattr(planning, "_MOST_FUSED", 0)


@pytest.fixture(scope="module")
def zipf():
    """3,000 words, most of them rare."""
    ngrams = (3000 * np.random.default_rng(0).random((16_000, 4)) ** 4).astype(np.int32)
    return nnlm.Dataset.of_ngrams(
        "zipf", list(map(str, range(3000))), np.split(ngrams, [15_000, 15_500])
    )


def plainly(data, **options):
    run = Training(data, options).start()
    run.job = replace(run.job, shortcuts=False)
    return run.train()


def plan_of(data, **options):
    run = Training(data, options).start()
    return run.trainer.plan(run.job)


@pytest.mark.parametrize(
    ("options", "tolerance"),
    [
        ({}, 1e-12),
        ({"dtype": "float32"}, 1e-4),
        ({"activation": "tanh", "freeze": ["hid_bias", "output_bias"]}, 1e-12),
        ({"activation": "relu", "freeze": [nnlm.EMBEDDINGS], "momentum": 0}, 1e-12),
        ({"trainer": "adam", "schedule": "linear", "weight_decay": 0.1}, 1e-10),
    ],
)
def test_the_fused_network_equals_numpy(options, tolerance, tiny, compiled):
    options = {"seed": 1, "epochs": 2, "numhid2": 33, "batchsize": 17, "init_wt": 0.3, **options}
    fast, plain = nnlm.train(tiny, **options), plainly(tiny, **options)
    assert plan_of(tiny, **options).is_fused and 0 < worst_difference(fast, plain) < tolerance
    assert fast.history.train_loss == pytest.approx(plain.history.train_loss, abs=tolerance)
    assert all(array.dtype == options.get("dtype", float) for array in fast.arrays.values())


@dataclass(frozen=True)
class OwnUpdate(nnlm.BatchTrainer):
    batchsize: int = 100

    def update(self, arrays, gradients, state, progress):
        for name, gradient in gradients.items():
            arrays[name] -= 0.001 * dense(gradient, arrays[name])


@pytest.mark.parametrize(
    "options",
    [
        {"activation": "tanh"},
        {"activation": "relu", "trainer": "adam", "freeze": ["hid_bias"]},
        {"output_layer": "hs", "batchsize": 1001},
        {"trainer": OwnUpdate},
    ],
)
def test_a_batch_in_parts_equals_the_whole(options, tiny, compiled, in_parts):
    options = {"seed": 1, "numhid2": 9, "batchsize": 65, "init_wt": 0.3, **options}
    assert plan_of(tiny, **options).parts == (4 if options["batchsize"] > 1000 else 2)
    assert worst_difference(nnlm.train(tiny, **options), plainly(tiny, **options)) < 1e-10


def test_a_softmax_in_blocks_equals_the_whole(zipf, monkeypatch):
    options = {"seed": 1, "numhid1": 2, "numhid2": 5, "batchsize": 2000, "init_wt": 0.3}
    monkeypatch.setattr(planning, "_MOST_IN_PARTS", 0)
    monkeypatch.setattr(primitives, "_LARGE_MATRIX", np.inf)
    whole = plainly(zipf, **options)
    for name in ("_LARGE_MATRIX", "_LARGE_PRODUCT", "_PRODUCT_BLOCK"):
        monkeypatch.setattr(primitives, name, 1)
    one, two = (nnlm.train(zipf, threads=threads, **options) for threads in (1, 2))
    assert worst_difference(one, two) == 0 and 0 < worst_difference(one, whole) < 1e-12


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_the_compiled_exp_is_libms(dtype):
    from numba import njit

    from nnlm.training.compiled import forms  # noqa: F401

    exp, bound = njit(lambda z: primitives.exp(z)), 0.97 * np.log(np.finfo(dtype).max)
    z = np.random.default_rng(0).uniform(-bound, bound, 100_000).astype(dtype)
    assert np.abs(exp(z) / np.exp(z.astype(float)) - 1).max() < 3 * np.finfo(dtype).eps
    edges = np.array([-np.inf, -1e30, -1000, 0, 1000, 1e30, np.inf, np.nan], dtype)
    assert np.array_equal(exp(edges), primitives.exp(edges), equal_nan=True)


class EachStep(nnlm.Listener):
    def __init__(self):
        self.seen = []

    def stepped(self, run):
        self.seen.append(run.model.arrays["output_bias"].tobytes())


def test_the_bits_depend_on_neither_threads_nor_listeners(tiny, compiled):
    options, watcher = {"seed": 1, "batchsize": 10}, EachStep()
    runs = [nnlm.train(tiny, threads=threads, **options) for threads in (1, 2, None)]
    runs.append(nnlm.train(tiny, listeners=[watcher], **options))
    assert [worst_difference(runs[0], run) for run in runs] == [0] * 4
    assert all(run.history.training == runs[0].history.training for run in runs)
    assert len(set(watcher.seen)) == 305


@pytest.mark.parametrize(
    "options",
    [
        {"output_layer": "softmax"},
        {"output_layer": "hs"},
        {"output_layer": "ns"},
        {"output_layer": "ns", "trainer": "adam", "weight_decay": 1, "batchsize": 64},
    ],
)
def test_a_resumed_run_is_bit_identical(options, zipf, compiled, here, monkeypatch):
    monkeypatch.setattr(planning, "_WORTH_CUTTING", 0)

    class CtrlC(nnlm.Listener):
        each_step = False

        def stepped(self, run):
            if run.position.batch >= 150:
                signal.raise_signal(signal.SIGTERM)

    options = {"seed": 1, "numhid1": 5, "numhid2": 6, "batchsize": 30, **options}
    with pytest.raises(nnlm.Interrupted) as stopped:
        nnlm.train(zipf, checkpoint="run.h5", listeners=[CtrlC()], **options)
    assert stopped.value.run.position.batch == (150 if "trainer" in options else 200)
    assert worst_difference(nnlm.train(zipf, resume="run.h5"), nnlm.train(zipf, **options)) == 0


@pytest.mark.parametrize(
    "options",
    [
        {"output_layer": "hs"},
        {"output_layer": "ns", "momentum": 0.99},
        {"output_layer": "ns", "momentum": 0, "freeze": ["output_rows"]},
        {"output_layer": "hs", "arch": "cbow", "trainer": "momentum", "dtype": "float64"},
    ],
)
def test_lazy_rows_equal_the_dense_update(options, zipf):
    options = {"seed": 1, "numhid1": 5, "batchsize": 20, "epochs": 1, **options}
    options |= {} if "arch" in options else {"numhid2": 6}
    assert nnlm.EMBEDDINGS in plan_of(zipf, **options).tables
    assert worst_difference(nnlm.train(zipf, **options), plainly(zipf, **options)) < 1e-10


@pytest.mark.parametrize("layer", ["hs", "ns"])
def test_scoring_the_targets_alone_gives_the_same_cross_entropy(layer, zipf):
    model = nnlm.train(zipf, output_layer=layer, numhid2=6, init_wt=0.5)
    whole = nnlm.evaluate(model, zipf)["validation"]["all"].ce
    assert Split(model.network, zipf.valid).cross_entropy(model.arrays) == pytest.approx(
        whole, 1e-12
    )


@pytest.mark.parametrize("dimension", [0, 1, 2])
def test_a_product_in_blocks_is_the_product(dimension, monkeypatch):
    monkeypatch.setattr(primitives, "_LARGE_PRODUCT", 1)
    monkeypatch.setattr(primitives, "_PRODUCT_BLOCK", 1)
    rows, inner, columns = np.roll([2001, 3, 5], dimension)
    rng = np.random.default_rng(0)
    a, b = rng.integers(9, size=(rows, inner)), rng.integers(9, size=(columns, inner)).T
    assert np.array_equal(nnlm.matmul(a, b), a @ b)


@pytest.mark.parametrize(
    "use", [lambda t: (t**2).sum(), np.linalg.norm, lambda t: isinstance(t, np.ndarray)]
)
@pytest.mark.parametrize("from_call", [0, 50])
def test_a_plugin_may_use_a_large_table_as_any_array(use, from_call, zipf):
    class Penalised(NegativeSampling):
        def forward(self, arrays, *given):
            loss, backward = super().forward(arrays, *given)
            calls.append(None)
            return loss + (use(arrays["output_rows"]) if len(calls) > from_call else 0), backward

    options = {"seed": 1, "numhid1": 2, "numhid2": 3, "output_layer": Penalised, "init_wt": 0.3}
    calls = []
    fast = nnlm.train(zipf, **options)
    assert worst_difference(fast, plainly(zipf, **options)) < 1e-10
    calls = []
    assert ("output_rows" in plan_of(zipf, **options).tables) == (from_call > 0)


def test_nobodys_own_code_is_bypassed(tiny, zipf, compiled):
    class Arch(nnlm.NGram): ...

    class Layer(nnlm.Softmax): ...

    @dataclass(frozen=True)
    class Trainer(Momentum):
        def update(self, arrays, *_):
            arrays["hid_bias"] += 1

    class OwnForward(HierarchicalSoftmax):
        def forward(self, *given):
            return super().forward(*given)

    class OwnScores(HierarchicalSoftmax):
        def log_probs(self, arrays, hidden):
            return np.full((len(hidden), 3000), -2.0)

    assert plan_of(tiny).is_fused
    for options in [
        {"arch": Arch},
        {"output_layer": Layer},
        {"trainer": Trainer},
        {"dropout": 0.1},
    ]:
        assert not plan_of(tiny, **options).is_fused
    assert (nnlm.train(tiny, trainer=Trainer).hid_bias == 30).all()
    large = {"numhid2": 500, "batchsize": 1000}
    assert plan_of(zipf, output_layer="hs", **large).parts == 4
    whole = plan_of(zipf, output_layer=OwnForward, **large)
    assert whole.parts == 1 and "OwnForward does not declare independent_cases" in str(whole)
    assert nnlm.train(zipf, output_layer=OwnScores, numhid2=2).history.valid_ce == pytest.approx(2)


def test_the_slower_number_of_threads_is_soon_given_up():
    choice = ThreadChoice(2)
    for two_threads in (0.6, 3.0, 0.6):  # seconds against one thread's 1: idle, busy, idle again
        total = 0
        for _ in range(1000):
            choice.record(seconds := two_threads if choice.threads == 2 else 1.0, 100)
            total += seconds
        assert total < 1.1 * 1000 * min(two_threads, 1)


def test_costly_validation_on_text_is_rarer():
    words = np.random.default_rng(0).integers(30_000, size=(4000, 100)).astype(str).tolist()
    text = nnlm.load_dataset(words)
    intervals = [
        Training(text, {"output_layer": layer, "numhid2": 2}).start().settings.validate_every
        for layer in ("softmax", "hs", "ns")
    ]
    assert intervals[0] == intervals[1] <= 2000 and intervals[2] > 30_000


@pytest.mark.parametrize(("layer", "lines"), [("softmax", 1), ("hs", 0)])
def test_a_long_softmax_run_says_so_once(layer, lines, tiny, monkeypatch, caplog):
    monkeypatch.setattr(pace, "_WATCHED_SECONDS", 0)
    monkeypatch.setattr(pace, "_LONG_SECONDS", 0)
    with caplog.at_level(logging.WARNING):
        nnlm.train(tiny, output_layer=layer)
    assert caplog.text.count("--output-layer hs") == lines


def test_ctrl_c_in_a_finaliser_still_stops_a_compile(tiny):
    class Finalised:
        def __del__(self):
            raise KeyboardInterrupt

    class Slow(Momentum):
        def prepare(self, job):
            Finalised()
            for _ in range(500):
                time.sleep(0.01)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            nnlm.train(tiny, trainer=Slow)
    finally:
        signal.signal(signal.SIGINT, previous)


@pytest.mark.parametrize("layer", ["softmax", "ns"])
@pytest.mark.parametrize("options", [{"preset": "best"}, {"numhid2": 1000, "batchsize": 1000}])
def test_larger_networks_keep_their_bits_on_more_threads(layer, options, tiny, zipf):
    data, options = tiny if layer == "softmax" else zipf, {"output_layer": layer, **options}
    one, two = (nnlm.train(data, seed=1, epochs=1, threads=n, **options) for n in (1, 2))
    assert worst_difference(one, two) == 0


@pytest.mark.parametrize("way", ["attribute", "item", "dict"])
@pytest.mark.parametrize(
    "options", [{"numhid2": 3}, {"numhid2": 3, "output_layer": "hs"}, {"arch": "cbow", "epochs": 1}]
)
def test_what_a_listener_assigns_goes_on_learning(way, options, zipf, compiled):
    class Shrinks(nnlm.Listener):
        def __init__(self, way):
            self.way = way

        def stepped(self, run):
            model, name = run.model, nnlm.EMBEDDINGS
            if self.way == "in place":
                model.arrays[name][...] *= 0.99
            elif self.way == "attribute":
                model.word_embedding_weights *= 0.99
            elif self.way == "item":
                model.arrays[name] = model.arrays[name] * 0.99
            else:
                model.arrays = model.arrays | {name: model.arrays[name] * 0.99}

    options = {"seed": 1, "numhid1": 3, **options} | (
        {} if "arch" in options else {"batchsize": 999}
    )
    runs = [nnlm.train(zipf, listeners=[Shrinks(way)], **options) for way in ("in place", way)]
    assert worst_difference(*runs) == 0
