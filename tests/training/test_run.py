import numpy as np
import pytest

import nnlm
from tests.support import worst_difference

OVERFITTING = {
    "trainer": "adam",
    "learning_rate": 0.03,
    "epochs": 40,
    "seed": 1,
    "validate_every": 10,
}


def test_an_unseeded_run_can_be_repeated(tiny):
    first, second = nnlm.train(tiny), nnlm.train(tiny)
    assert first.seed != second.seed
    assert worst_difference(first, nnlm.train(tiny, seed=first.seed)) == 0


def test_history_holds_true_means(tiny):
    history = nnlm.train(tiny, epochs=2, batchsize=20, seed=1).history  # 152 batches an epoch
    for epoch in history.epochs:
        values = [point.value for point in history.training if point.epoch == epoch.epoch]
        assert epoch.value == pytest.approx(np.average(values, weights=[100, 52]))
    assert [point.time for point in history.validation] == [1, 2]


@pytest.mark.parametrize(("options", "patience"), [({"early_stop": True}, 1), ({"patience": 4}, 4)])
def test_early_stopping_returns_the_best_weights(options, patience, tiny):
    model = nnlm.train(tiny, **OVERFITTING, **options)
    values = [point.value for point in model.history.validation]
    assert model.history.stopped_early and np.argmin(values) == len(values) - 1 - patience
    scores = nnlm.evaluate(model, tiny)
    assert scores["validation"]["all"].ce == pytest.approx(min(values)) == model.history.valid_ce
    assert scores["test"]["all"].ce == pytest.approx(model.history.test_ce)


@pytest.mark.parametrize("rate", [10, 100])
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_the_quizs_large_rates_finish_quietly(rate, dtype, cli, tiny_file, recwarn):
    ran = cli(
        "train", "--data", tiny_file, "--learning-rate", rate, "--dtype", dtype, "--epochs", 3
    )
    assert "Final Test CE" in ran.out and "nan" not in ran.out and "Warning" not in ran.err
    assert not recwarn


def test_divergence_is_an_error_and_saves_nothing(cli, here, tiny_file):
    ran = cli(
        "train",
        "--data",
        tiny_file,
        "--learning-rate",
        1e200,
        "--activation",
        "relu",
        "--checkpoint",
        "c.h5",
        status=1,
    )
    assert "diverged" in ran.err and list(here.iterdir()) == []


@pytest.mark.slow
@pytest.mark.parametrize(("layer", "limit"), [("hs", 2.72), ("ns", 2.75)])
def test_ten_epochs_on_the_course(layer, limit, course_data):
    history = nnlm.train(course_data, epochs=10, seed=42, output_layer=layer).history
    assert history.valid_ce <= limit and history.test_ce <= limit


@pytest.mark.slow
def test_the_best_preset(course_data):
    assert nnlm.train(course_data, preset="best", seed=42).history.test_ce <= 2.42


def test_a_listener_may_swap_two_arrays(tiny_file):
    seen = {}

    class Swap(nnlm.Listener):
        def started(self, run):
            arrays = run.model.arrays
            seen["before"] = arrays["hid_bias"].copy(), arrays["output_bias"] + 1
            arrays["output_bias"] += 1
            arrays["hid_bias"], arrays["output_bias"] = arrays["output_bias"], arrays["hid_bias"]

        def epoch_started(self, run):
            seen["after"] = run.model.arrays["output_bias"].copy(), run.model.arrays["hid_bias"] + 0

    nnlm.train(tiny_file, numhid2=len(nnlm.load_dataset(tiny_file).vocabulary), listeners=[Swap()])
    np.testing.assert_array_equal(seen["before"], seen["after"])
