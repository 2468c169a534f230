"""The compiled paths give the plain path's result, the same bits every time, and bypass nobody."""

import signal
import time
from dataclasses import dataclass

import numpy as np
import pytest
from scipy.special import softmax

import nnlm
from nnlm import cores
from nnlm.api.training import Training
from nnlm.model import primitives
from nnlm.model.gradients import dense
from nnlm.model.scoring import Split
from nnlm.training.checkpoint import Checkpointer
from nnlm.training.momentum import Momentum
from nnlm.training.protocol import Plan
from nnlm.training.thread_choice import ThreadChoice
from nnlm_plugins.hs import HierarchicalSoftmax
from nnlm_plugins.ns import NegativeSampling
from tests.support import run_by, worst_difference

FUSED = Plan(is_compiled=True, is_fused=True)


@pytest.fixture(scope="module")
def zipf():
    """3,000 words, most of them rare."""
    ngrams = (3000 * np.random.default_rng(0).random((16_000, 4)) ** 4).astype(np.int32)
    return nnlm.Dataset.of_ngrams(
        "zipf", list(map(str, range(3000))), np.split(ngrams, [15_000, 15_500])
    )


def plainly(data, **options):
    return run_by(Plan(), data, **options).train()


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
def test_the_fused_network_equals_numpy(options, tolerance, tiny):
    options = {"seed": 1, "epochs": 2, "numhid2": 33, "batchsize": 17, "init_wt": 0.3, **options}
    run, plain = run_by("compiled", tiny, **options), plainly(tiny, **options)
    fast = run.train()
    assert run.job.plan.is_fused and 0 < worst_difference(fast, plain) < tolerance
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
def test_a_batch_in_parts_equals_the_whole(options, tiny):
    options = {"seed": 1, "numhid2": 9, "batchsize": 65, "init_wt": 0.3, **options}
    parts = 4 if options["batchsize"] > 1000 else 2
    has_rule = options.get("trainer") is not OwnUpdate
    plan = Plan(is_compiled=True, has_compiled_update=has_rule, parts=parts)
    assert worst_difference(run_by(plan, tiny, **options).train(), plainly(tiny, **options)) < 1e-10


@pytest.mark.parametrize(("batchsize", "parts"), [(63, 1), (65, 2), (1001, 4)])
def test_a_large_step_is_cut_into_parts(batchsize, parts, tiny):
    assert plan_of(tiny, numhid2=5000, dropout=0.1, batchsize=batchsize).parts == parts


def test_a_softmax_in_blocks_equals_the_whole(zipf):
    """Its products and rows are large enough to be cut. The closed form takes them whole."""
    rng, layer = np.random.default_rng(0), nnlm.Softmax()
    hidden, targets = rng.normal(size=(600, 160)), rng.integers(3000, size=600)
    arrays = {"hid_to_output_weights": rng.normal(size=(160, 3000)), "output_bias": np.ones(3000)}
    results = []
    for threads in (1, 2):
        with cores.working(threads):
            d_hidden, gradients = layer.forward(arrays, hidden, targets, rng)[1]()
        results.append([d_hidden, *gradients.values()])
    d = softmax(hidden @ arrays["hid_to_output_weights"] + 1, axis=1) - np.eye(3000)[targets]
    whole = [d @ arrays["hid_to_output_weights"].T, hidden.T @ d, d.sum(axis=0)]
    for one, two, right in zip(*results, whole, strict=True):
        assert np.array_equal(one, two) and np.abs(one - right).max() < 1e-11
    assert "blocks of words" in str(plan_of(zipf, numhid2=1500))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_the_compiled_exp_is_libms(dtype):
    from numba import njit

    from nnlm.training.compiled import loops  # noqa: F401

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


def test_the_bits_depend_on_neither_threads_nor_listeners(tiny):
    options, watcher = {"seed": 1, "batchsize": 10}, EachStep()
    runs = [run_by(FUSED, tiny, threads=threads, **options).train() for threads in (1, 2, None)]
    runs.append(run_by(FUSED, tiny, **options).train([watcher]))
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
def test_a_resumed_run_is_bit_identical(options, zipf, here):

    class CtrlC(nnlm.Listener):
        each_step = False

        def stepped(self, run):
            if run.position.batch >= 150:
                signal.raise_signal(signal.SIGTERM)

    options = {"seed": 1, "numhid1": 5, "numhid2": 6, "batchsize": 30, **options}
    plan = plan_of(zipf, **options)._replace(parts=2 if "trainer" in options else 1)
    with pytest.raises(nnlm.Interrupted) as stopped:
        run_by(plan, zipf, **options).train([CtrlC(), Checkpointer("run.h5", 60, False)])
    assert stopped.value.run.position.batch == (150 if "trainer" in options else 200)
    resumed, unbroken = run_by(plan, zipf, "run.h5"), run_by(plan, zipf, **options)
    assert plan.is_compiled and worst_difference(resumed.train(), unbroken.train()) == 0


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
    assert Split(model.network, zipf.valid).losses(model.arrays).mean() == pytest.approx(
        whole, 1e-12
    )


@pytest.mark.parametrize("dimension", [0, 1, 2])
def test_a_product_in_blocks_is_the_product(dimension):
    rows, inner, columns = np.roll([2001, 370, 400], dimension)
    rng = np.random.default_rng(0)
    a, b = rng.integers(9, size=(rows, inner)), rng.integers(9, size=(columns, inner)).T
    a, b = a.astype(float), b.astype(float)  # whole numbers, so every order of sums is exact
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


def test_nobodys_own_code_is_bypassed(tiny, zipf):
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

    assert run_by("compiled", tiny).job.plan.is_fused
    for options in [
        {"arch": Arch},
        {"output_layer": Layer},
        {"trainer": Trainer},
        {"dropout": 0.1},
    ]:
        assert not run_by("compiled", tiny, **options).job.plan.is_fused
    assert (run_by("compiled", tiny, trainer=Trainer).train().hid_bias == 30).all()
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
        Training(text, {"preset": "course", "output_layer": layer}).start().settings.validate_every
        for layer in ("softmax", "hs", "ns")
    ]
    assert intervals[0] == intervals[1] <= 2000 and intervals[2] > 30_000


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
@pytest.mark.long
def test_larger_networks_keep_their_bits_on_more_threads(layer, options, tiny, zipf):
    data, options = tiny if layer == "softmax" else zipf, {"output_layer": layer, **options}
    one, two = (nnlm.train(data, seed=1, epochs=1, threads=n, **options) for n in (1, 2))
    assert worst_difference(one, two) == 0


@pytest.mark.parametrize("way", ["attribute", "item", "dict"])
@pytest.mark.parametrize(
    "options", [{"numhid2": 3}, {"numhid2": 3, "output_layer": "hs"}, {"arch": "cbow", "epochs": 1}]
)
def test_what_a_listener_assigns_goes_on_learning(way, options, zipf):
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
