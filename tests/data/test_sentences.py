"""Counting as the literature does, and splits of the user's own."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nnlm
from nnlm.data.reading import Reading
from nnlm.data.splitting import in_sentences
from nnlm.data.text import Text
from nnlm.experiments.sweep import run_sweep
from tests.support import shared, worst_difference

VOCABULARY = nnlm.Vocabulary(["a", "</s>", "b", "<unk>"])
LINES = st.lists(st.lists(st.sampled_from(["a", "b", "rare", "</s>"]), max_size=7), max_size=8)


def by_hand(lines, n):
    cases = []
    for line in lines:
        for sentence in filter(None, map(str.split, " ".join(line).split("</s>"))):
            words = ["</s>"] * (n - 1) + [w.replace("rare", "<unk>") for w in sentence] + ["</s>"]
            cases += [words[i : i + n] for i in range(len(sentence) + 1)]
    return [[VOCABULARY.indices[word] for word in case] for case in cases]


@given(LINES.filter(any), st.integers(2, 6), st.integers(1, 9))
def test_every_word_and_end_is_one_case_however_the_text_is_cut(lines, n, size):
    corpus = in_sentences(Text(lines, Reading(tokeniser="none")), VOCABULARY)
    assert corpus.ngrams(n).tolist() == by_hand(lines, n)
    parts = [corpus.part(*block) for block in corpus.blocks(size, n - 1)]
    halves = [part.part(*block) for part in parts for block in part.blocks(2, n - 1)]
    assert [case for part in halves for case in part.ngrams(n).tolist()] == by_hand(lines, n)


def test_the_treebank_has_the_published_counts():
    train, valid, test = (shared(f"benchmark/ptb/ptb.{s}.txt") for s in ("train", "valid", "test"))
    data = nnlm.load_dataset(train, valid=valid, test=test, tokeniser="none", min_count=1)
    counts = [len(split.ngrams(6)) for split in (data.train, data.valid, data.test)]
    assert counts == [929_589, 73_760, 82_430] and len(data.vocabulary) == 10_000
    assert not data.repeated_splits


@pytest.fixture
def texts(here):
    rng = np.random.default_rng(0)
    for name, count in {"train": 200, "valid": 20, "test": 30}.items():
        lines = [" ".join(line) for line in rng.choice(list("abcdefgh"), (count, 6))]
        (here / f"{name}.txt").write_text("\n".join([*lines, *[f"only{name}"] * 6]))
    return {"valid": "valid.txt", "test": "test.txt"}


@pytest.mark.parametrize("given", [[], ["valid"], ["test"], ["valid", "test"]])
def test_the_vocabulary_is_the_training_texts_alone(given, texts):
    data = nnlm.load_dataset("train.txt", **{name: texts[name] for name in given})
    assert set(data.vocabulary.words) == {*"abcdefgh", "</s>", "<unk>", "onlytrain"}
    counts = np.bincount(data.train.tokens, minlength=len(data.vocabulary))
    assert np.array_equal(data.vocabulary.counts, counts)
    assert bool(len(data.test)) == (given != ["valid"])


@pytest.mark.parametrize("cases", ["sentences", "ngrams"])
def test_given_splits_serve_evaluating_resuming_and_starting(cases, texts, cli, here):
    flags = ["--data", "train.txt", "--valid", "valid.txt", "--test", "test.txt", "--cases", cases]
    cli(
        "train",
        *flags,
        "--preset",
        "course",
        "--seed",
        1,
        "--checkpoint",
        "run.h5",
        "--save",
        "m.h5",
    )
    model = nnlm.load("m.h5")
    for scores in (nnlm.evaluate(model), nnlm.evaluate(model, "test.txt")):
        assert scores.held_out and scores["test"]["all"].ce == pytest.approx(model.history.test_ce)
        assert scores["test"]["all"].cases == (30 * 7 + 6 * 2 if cases == "sentences" else 30 * 3)
        assert scores.unknown["test"] == (6 if cases == "sentences" else 0)
    assert not nnlm.evaluate(model, "train.txt").held_out

    whole = nnlm.train("train.txt", **texts, cases=cases, preset="course", seed=1, epochs=2)
    assert worst_difference(nnlm.train(resume="run.h5", epochs=2, checkpoint="b.h5"), whole) == 0
    assert "data differs" in cli.refuses("train", "--resume", "run.h5", "--test", "valid.txt")
    started = nnlm.train(init="m.h5", output_layer="hs")
    assert started.history.test_ce and started.data["fingerprint"] == model.data["fingerprint"]
    assert nnlm.train(init="m.h5", test="train.txt").history.test_ce is None
    assert "input" in cli.refuses("train", *flags, "--save", "test.txt", "--force")


def test_a_sweep_takes_the_splits(texts):
    done = run_sweep("train.txt", {"numhid2": [2, 3]}, folder=None, jobs=1, **texts)
    assert [result.model.data["test"] for result in done.results] == ["test.txt"] * 2


def test_a_split_that_is_the_training_text_is_not_held_out(texts, cli):
    ran = cli("train", "--data", "train.txt", "--valid", "valid.txt", "--test", "train.txt")
    assert "Test" not in ran.out and "The test text mostly repeats" in ran.err


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--data", "sample"], "has its own validation"),
        (["--data", "train.txt", "--arch", "cbow", "--cases", "ngrams"], "word2vec does not"),
        (["--data", "train.txt", "--test", "sample"], "test must be text"),
        (["--data", "train.txt", "--test", "empty.txt"], "empty.txt: there are no words"),
        (["--data", "train.txt", "--test", "missing.txt"], "missing.txt"),
    ],
)
def test_a_split_that_cannot_serve_is_refused(flags, said, texts, cli, here):
    (here / "empty.txt").write_text("\n \n")
    assert said in cli.refuses("train", *flags, "--valid", "valid.txt", "--quiet")
