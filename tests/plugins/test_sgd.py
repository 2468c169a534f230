import math

import numpy as np
import pytest
from scipy import stats

import nnlm
from nnlm.api.training import Training
from nnlm.model.gradients import dense
from nnlm_plugins.ns import NegativeSampling
from nnlm_plugins.sgd.epoch import Epoch
from tests.support import shared, worst_difference


def first_epoch(data, **options):
    run = Training(data, {"arch": "skipgram", "seed": 1, "min_count": 1, **options}).start()
    return run, Epoch(run.job, 1, run.trainer.rate)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-12), ("float32", 2e-5)])
@pytest.mark.parametrize("layer", [{"output_layer": "hs"}, {"negatives": 5}, {"negatives": 20}])
@pytest.mark.parametrize(
    "arch", [{"arch": "skipgram"}, {"arch": "cbow"}, {"arch": "cbow", "pooling": "sum"}]
)
def test_the_kernels_equal_the_numpy_layers(arch, layer, dtype, tolerance, monkeypatch):
    """Seven words, so that noise and context words repeat and noise hits the target."""
    rng, rate = np.random.default_rng(0), 0.02
    sentences = [list(map(str, rng.integers(7, size=n))) for n in (1, 2, 9, 20)]
    run, epoch = first_epoch(sentences, **arch, **layer, dtype=dtype, sample=0, init_wt=0.3)
    run.job.arrays[nnlm.EMBEDDINGS] *= 30
    arrays = {name: array.copy() for name, array in run.job.arrays.items()}
    windows = epoch.windows(0, 32)
    noise = epoch.noise(0, len(windows.centre))
    loss, count = epoch.train(windows, noise, rate)

    losses = []
    for i, (centre, first, stop) in enumerate(zip(*windows[1:], strict=True)):
        monkeypatch.setattr(NegativeSampling, "draw_noise", lambda *_, i=i: noise[i : i + 1])
        around = np.delete(windows.words[first:stop], centre - first)
        for context in [around] if arch["arch"] == "cbow" else around[:, None]:
            example = nnlm.Examples(context[None], windows.words[centre, None])
            example_loss, gradients = run.job.network.loss_and_gradients(arrays, example, rng)
            losses.append(example_loss)
            undivided = len(context) if arch == {"arch": "cbow"} else 1
            for name, scale in {nnlm.EMBEDDINGS: undivided, "output_rows": 1}.items():
                arrays[name] -= rate * scale * dense(gradients[name], arrays[name])
    assert count == len(losses) >= 31 and loss == pytest.approx(sum(losses), rel=tolerance)
    for name, array in arrays.items():
        assert np.abs(run.job.arrays[name] - array).max() < tolerance


def test_chunks_cut_the_windows_that_numpy_cuts():
    sentences = [[str(i % 13) for i in range(n)] for n in (1, 700, 2, 5)]
    run, epoch = first_epoch(sentences, sample=0, random_radius=False, window=3)
    pairs = []
    for block in run.job.corpus.blocks(17):
        words, *bounds = epoch.windows(*block)
        pairs += [
            [words[c], words[j]]
            for c, a, b in zip(*bounds, strict=True)
            for j in range(a, b)
            if j != c
        ]
    examples = run.job.network.architecture.examples(
        run.job.corpus, run.job.counts, np.random.default_rng()
    )
    assert pairs == np.column_stack(examples).tolist()


def test_compiled_sampling_follows_the_same_laws():
    counts = np.array([90_000, 9_000, 900, 100])
    line = np.random.default_rng(0).permutation(np.repeat(list("abcd"), counts)).tolist()
    run, epoch = first_epoch([line], sample=0.01)
    words, centre, _, stop = epoch.windows(0, len(line))
    kept = counts * run.job.network.architecture.keep_probabilities(counts)
    assert np.bincount(words) == pytest.approx(kept, rel=0.03)
    assert stats.chisquare(np.bincount((stop - centre - 1)[:-5])[1:]).pvalue > 0.001
    drawn = np.bincount(epoch.noise(0, 50_000).ravel())
    assert stats.chisquare(drawn, counts**0.75 / (counts**0.75).sum() * drawn.sum()).pvalue > 0.001


def test_one_thread_and_one_seed_give_identical_vectors(tiny):
    first, again, other = (
        nnlm.train(tiny, arch="skipgram", threads=1, seed=seed) for seed in (1, 1, 2)
    )
    assert worst_difference(first, again) == 0 < worst_difference(first, other)


@pytest.mark.parametrize("layer", ["hs", "ns", "softmax"])
@pytest.mark.parametrize("arch", ["cbow", "skipgram"])
def test_the_defaults_learn_the_samples_word_classes(arch, layer):
    model = nnlm.train("sample", arch=arch, output_layer=layer, seed=1)
    assert nnlm.nearest(model, "could", 1)[0][0] in ("should", "would", "can")
    assert nnlm.nearest(model, "bread", 1)[0][0] in ("rice", "fish")


# The faults that peers have. Those about files are under tests/files and tests/data.


@pytest.mark.parametrize("arch", ["cbow", "skipgram"])
def test_words_after_ten_thousand_others_on_one_line_train(arch):
    model = nnlm.train(
        [["a"] * 10_000 + ["x", "y"]], arch=arch, min_count=1, seed=1, snapshots=True
    )
    assert (model.snapshots[0] != model.snapshots[5]).any(axis=1).all()


def test_two_threads_see_each_token_once_an_epoch():
    sentences = [["a", "b", "c"] * 30_000, ["a", "b"], ["b", "c"], ["c", "a"]]
    run, epoch = first_epoch(sentences, arch="cbow", sample=0, threads=2)
    assert sum(step.examples for step in epoch.steps(0)) == len(run.job.corpus) == 90_006


@pytest.mark.parametrize("threads", [1, 2])
def test_the_loss_is_a_true_mean_over_a_long_run(threads):
    """With no learning, each of two words' paths loses log 2; float32 sums would drift."""
    options = {"output_layer": "hs", "sample": 0, "learning_rate": 1e-30, "threads": threads}
    history = nnlm.train([["a", "b"] * 500_000], arch="skipgram", epochs=2, **options).history
    assert [point.value for point in history.epochs] == pytest.approx([math.log(2)] * 2, rel=1e-9)


@pytest.mark.parametrize("rate", [10, 1e30])
@pytest.mark.parametrize("layer", ["hs", "ns"])
def test_a_huge_learning_rate_is_an_error_and_saves_nothing(rate, layer, cli, here, tiny_file):
    ran = cli(
        "train",
        "--data",
        tiny_file,
        "--arch",
        "skipgram",
        "--output-layer",
        layer,
        "--learning-rate",
        rate,
        status=1,
    )
    assert "diverged" in ran.err and list(here.iterdir()) == []


def test_sentences_of_one_word_are_an_error_not_untrained_vectors():
    with pytest.raises(nnlm.NnlmError, match="no training examples"):
        nnlm.train([["a"], ["b"]] * 9, arch="cbow")


@pytest.mark.parametrize("seed", range(5))
def test_a_tiny_text_is_not_thinned_to_nothing(seed):
    model = nnlm.train([["rain", "in", "town"]] * 12, arch="skipgram", seed=seed, epochs=5)
    assert len(model.history.epochs) == 5


def test_a_short_text_gets_enough_epochs_to_tell_words_apart():
    model = nnlm.train(shared("cases/text/paragraphs.txt"), arch="skipgram", seed=1)
    assert len(model.history.epochs) > 5 and nnlm.nearest(model, "the")[-1][1] < 0.9
