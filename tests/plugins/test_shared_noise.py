"""Sampled softmax, NCE, tying and dropout, against closed forms."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nnlm
from nnlm.api.training import Training
from nnlm.model.units import dropout
from nnlm.rng import octave_rand
from nnlm.testing import check_plugin
from nnlm_plugins.shared_noise import NCE, SampledSoftmax
from tests.support import run_by


@pytest.mark.parametrize("layer", [SampledSoftmax(noise=9), NCE(noise=9)])
@given(st.lists(st.integers(1, 50), min_size=2, max_size=7).map(np.array), st.floats(0, 300))
def test_the_loss_is_the_papers(layer, counts, scale):
    rng = np.random.default_rng(0)
    arrays = layer.initialise(nnlm.OutputSpec(counts, 3, lambda *s: rng.normal(size=s), True))
    hidden, targets = scale * rng.normal(size=(4, 3)), rng.integers(len(counts), size=4)
    loss, _ = layer.forward(arrays, hidden, targets, np.random.default_rng(1))

    q = counts**0.75 / (counts**0.75).sum()
    noise = np.searchsorted(np.cumsum(q), (np.arange(9) + np.random.default_rng(1).random()) / 9)
    expected = 0
    for x, t in zip(hidden, targets, strict=True):
        s = arrays["output_rows"] @ x + arrays["output_row_bias"]
        z = s - np.log(9 * q)
        if isinstance(layer, NCE):
            expected += np.logaddexp(0, -z[t]) + np.logaddexp(0, z[noise]).sum()
        else:
            expected += np.logaddexp.reduce([s[t], *z[noise[noise != t]]]) - s[t]
    assert loss == pytest.approx(expected, abs=1e-9)
    alone = layer.target_log_probs(arrays, hidden, targets)
    assert alone == pytest.approx(layer.log_probs(arrays, hidden)[range(4), targets], abs=1e-9)


@pytest.mark.parametrize(
    ("layer", "tied"), [("sampled", False), ("nce", True), ("softmax", True), ("ns", True)]
)
def test_the_layers_pass_the_checks(layer, tied):
    check_plugin(layer, tied=tied, embedding_dropout=0.1)


@pytest.mark.parametrize("layer", ["softmax", "ns", "sampled", "nce"])
def test_a_tied_layer_has_no_table_of_its_own(layer, tiny):
    model = Training(tiny, {"output_layer": layer, "tied": True}).start().model
    tables = [
        name for name, a in model.arrays.items() if a.ndim == 2 and len(model.vocab) in a.shape
    ]
    assert tables == [nnlm.EMBEDDINGS] and model.arrays["tied_projection"].shape == (200, 50)


@pytest.mark.parametrize(
    "options", [{"output_layer": "nce"}, {"first_guess": "frequencies"}], ids=["nce", "softmax"]
)
def test_a_layer_may_start_from_the_words_frequencies(options, tiny):
    model = Training(tiny, {"init_wt": 0, **options}).start().model
    counts = np.maximum(np.bincount(tiny.train.ngrams(4)[:, 3], minlength=len(model.vocab)), 1)
    p = np.exp(model.network.log_probs(model.arrays, np.zeros((1, 3), int)))[0]
    assert p == pytest.approx(counts / counts.sum())


@pytest.mark.parametrize("rng", [octave_rand(0), np.random.default_rng(0)])
def test_dropout_takes_its_share_and_keeps_the_mean(rng):
    kept = dropout((301, 333), 0.15, rng)(np.ones((301, 333)))
    assert (kept == 0).mean() == pytest.approx(0.15, abs=0.005)
    assert kept.mean() == pytest.approx(1, abs=0.005)


@pytest.mark.parametrize("plan", [None, "compiled"])
@pytest.mark.parametrize("layer", ["softmax", "nce"])
def test_biases_can_be_spared_weight_decay(layer, plan, tiny):
    """A rate too small to learn, with a decay so large that it halves a weight at each step."""
    options = {"trainer": "adam", "learning_rate": 1e-12, "weight_decay": 5e11, "numhid2": 3}
    run = run_by(plan, tiny, output_layer=layer, decay_biases=False, **options)
    run.model.arrays["hid_bias"] += 1
    model = run.train()
    assert model.hid_bias == pytest.approx(1) and np.abs(model.embed_to_hid_weights).max() < 1e-9
