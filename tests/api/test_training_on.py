"""Training a model on more text keeps what it learned."""

import numpy as np
import pytest

import nnlm
from nnlm.api.training import Training
from nnlm.experiments import run_sweep
from tests.support import shared, worst_difference

RNG = np.random.default_rng(0)
FIRST = [" ".join(line) for line in RNG.choice(["dog", "fox", "cat", "sees", "hay"], (200, 8))]
SECOND = [" ".join(line) for line in RNG.choice(["yak", "gnu", "cat", "sees"], (40, 8))]
SMALL = {"preset": "course", "numhid1": 4, "numhid2": 5, "batchsize": 10, "seed": 1}
WORD2VEC = {"arch": "cbow", "numhid1": 4, "trainer": "adam", "sample": 0, "epochs": 1}


def counts_of(vocabulary):
    return dict(zip(vocabulary.words, vocabulary.counts.tolist(), strict=True))


@pytest.mark.parametrize("layer", ["softmax", "hs", "ns", "sampled"])
@pytest.mark.parametrize("options", [SMALL, WORD2VEC], ids=["next word", "word2vec"])
def test_old_words_keep_their_weights_and_counts(options, layer, caplog):
    old = nnlm.train(FIRST, output_layer=layer, **options)
    new = Training(SECOND, {"init": old, "batchsize": 10, "trainer": "adam"}).start().model
    known = len(old.vocab)
    assert new.vocab[:known] == old.vocab and set(new.vocab[known:]) == {"yak", "gnu"}
    assert np.array_equal(new.wv.vectors[:known], old.wv.vectors)
    added = counts_of(nnlm.load_dataset(SECOND, next_word=old.is_next_word).vocabulary)
    expected = {w: counts_of(old.vocabulary).get(w, 0) + added.get(w, 0) for w in new.vocab}
    assert counts_of(new.vocabulary) == expected and "Not carried over" not in caplog.text


@pytest.mark.parametrize("new_words", ["yak", "yak gnu elk emu"])
def test_a_tree_grows_and_the_old_words_keep_their_probabilities(new_words):
    old = nnlm.train(FIRST, output_layer="hs", **SMALL)
    new = Training([f"cat {new_words}"] * 20, {"init": old}).start().model
    before, after = (
        dict(nnlm.predict(model, "dog sees", len(model.vocab))) for model in (old, new)
    )
    assert sum(after.values()) == pytest.approx(1)
    assert all(after[word] == pytest.approx(before[word]) for word in before if word != "<unk>")


def test_its_own_text_is_not_counted_twice_and_stays_held_out():
    old = nnlm.train(FIRST, **SMALL)
    new = nnlm.train(FIRST, init=old, batchsize=10)
    assert counts_of(new.vocabulary) == counts_of(old.vocabulary) and new.history.held_out


def test_such_a_run_resumes_and_finds_its_data_again(here):
    (here / "second.txt").write_text("\n".join(SECOND))
    old = nnlm.train(FIRST, output_layer="ns", **SMALL)
    whole = nnlm.train("second.txt", init=old, epochs=2, **SMALL)
    nnlm.train("second.txt", init=old, checkpoint="c.h5", **SMALL)
    assert worst_difference(nnlm.train(resume="c.h5", epochs=2), whole) == 0
    assert list(nnlm.evaluate(nnlm.load("c.h5"))) == ["part of second.txt"]


def test_each_start_of_a_sweep_has_its_own_words():
    starts = [nnlm.train(text, **SMALL) for text in (FIRST, SECOND)]
    sweep = run_sweep(SECOND, {"init": starts}, folder=None, jobs=1, **SMALL)
    assert ["dog" in result.model.vocab for result in sweep.results] == [True, False]


@pytest.mark.long
def test_the_following_lines_score_better_and_the_old_ones_hardly_worse():
    lines = shared("benchmark/ptb/ptb.train.txt").read_text().splitlines()
    first, more, following = lines[:1500], lines[3000:3150], lines[3150:3200]
    old = nnlm.train(first, seed=1, tokeniser="none")
    new = nnlm.train(more, init=old, seed=1)
    assert nnlm.score(new, following).perplexity < nnlm.score(old, following).perplexity
    assert nnlm.score(new, first).perplexity < 1.2 * nnlm.score(old, first).perplexity
