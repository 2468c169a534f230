import functools
import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import nnlm
from nnlm.api.training import Training
from nnlm_plugins.hs import HierarchicalSoftmax
from nnlm_plugins.ns import NegativeSampling
from nnlm_plugins.skipgram import SkipGram
from tests.support import PAIRS

COUNTS = st.lists(st.integers(1, 50), min_size=2, max_size=7).map(np.array)


def built(layer, counts):
    rng = np.random.default_rng(0)
    return layer.initialise(nnlm.OutputSpec(counts, 3, lambda *shape: rng.normal(size=shape), True))


@functools.cache
def least_cost(counts):
    """By trying every order of merging, which makes every tree."""
    if len(counts) == 1:
        return 0
    return min(
        counts[i]
        + counts[j]
        + least_cost(tuple(sorted([*np.delete(counts, [i, j]), counts[i] + counts[j]])))
        for i, j in itertools.combinations(range(len(counts)), 2)
    )


@given(COUNTS)
def test_the_tree_is_optimal(counts):
    depths = (built(HierarchicalSoftmax(), counts)["tree_paths"] >= 0).sum(axis=1)
    assert depths @ counts == least_cost(tuple(counts))


@given(COUNTS, st.floats(0, 300))
def test_hs_probabilities_sum_to_one(counts, scale):
    layer, hidden = HierarchicalSoftmax(), scale * np.array([[1, -2, 0.5]])
    assert np.exp(layer.log_probs(built(layer, counts), hidden)).sum() == pytest.approx(
        1, abs=1e-12
    )


def test_the_mean_path_on_the_courses_targets(course_data):
    run = Training(course_data, {"output_layer": "hs"}).start()
    paths = run.model.arrays["tree_paths"][run.dataset.train.ngrams(4)[:, 3]]
    assert (paths >= 0).sum(axis=1).mean() == pytest.approx(6.353, abs=0.0005)


def test_noise_follows_count_to_the_three_quarters():
    counts, layer = np.array([1, 3, 10, 100, 1000, 1]), NegativeSampling()
    drawn = layer.draw_noise(built(layer, counts), 40_000, np.random.default_rng(0))
    expected = counts**0.75 / (counts**0.75).sum() * drawn.size
    assert stats.chisquare(np.bincount(drawn.ravel()), expected).pvalue > 0.01


@pytest.mark.parametrize("layer", ["hs", "ns"])
def test_a_step_touches_only_the_sampled_rows(layer, tiny):
    run = Training(tiny, {"output_layer": layer, "momentum": 0, "batchsize": 1, "seed": 0}).start()
    before = run.model.arrays["output_rows"].copy()
    next(run.trainer.epoch(run.job, 1, 0))
    assert 1 <= (run.model.arrays["output_rows"] != before).any(axis=1).sum() <= 12


def test_subsampling_and_radii_follow_their_laws():
    counts = np.array([90_000, 9_900, 100])
    tokens = np.random.default_rng(0).permutation(np.repeat(np.arange(3, dtype=np.int32), counts))
    words, around = SkipGram(sample=0.01).windows(
        nnlm.Corpus(tokens, np.array([0, 100_000])), counts, np.random.default_rng(0)
    )
    ratio = 0.01 / (counts / counts.sum())
    assert np.bincount(words) == pytest.approx(counts * np.minimum(1, ratio**0.5 + ratio), rel=0.03)
    assert (around >= 0).mean(axis=0) == pytest.approx(
        np.array([1, 2, 3, 4, 5, 5, 4, 3, 2, 1]) / 5, abs=0.02
    )


@pytest.mark.parametrize(("arch", "layer"), PAIRS)
def test_all_nine_pairs_from_the_command_line(arch, layer, cli, tiny_file):
    ran = cli("train", "--data", tiny_file, "--arch", arch, "--output-layer", layer)
    trainer = "sgd" if arch != "ngram" and layer != "softmax" else "momentum"
    assert all(f"Using {name}" in ran.err for name in (arch, layer, trainer))
    assert ("Training CE" in ran.out) == (arch == "ngram" and layer != "ns")
    assert ("Final Test CE" in ran.out) == (arch == "ngram")

    near = cli("nearest", "model.h5", "day", "-k", 3)
    assert (
        len(near.out.splitlines()) == 3
        and ("Euclidean" if arch == "ngram" else "cosine") in near.err
    )
    assert float(cli("distance", "model.h5", "he", "she").out) > 0
    assert cli("analogy", "model.h5", "he", "his", "she").out.startswith("he:his::she:")
    for command in (
        ["predict", "model.h5", "life in new"],
        ["generate", "model.h5", "life in new"],
        ["evaluate", "model.h5", "--data", tiny_file],
    ):
        if arch == "ngram":
            assert cli(*command).out
        else:
            assert "--arch ngram" in cli.refuses(*command)
    if (arch, layer) != ("ngram", "softmax"):
        assert "misread" in cli.refuses("convert", "model.h5", "model.mat")
