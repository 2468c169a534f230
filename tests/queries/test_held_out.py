"""Only what is known to be held out is called validation or test, and nothing is skipped unsaid."""

import numpy as np
import pytest

import nnlm


@pytest.fixture
def lines(here):
    rng = np.random.default_rng(0)
    words = [f"w{letter}" for letter in "abcdefgh"]
    lines = [list(rng.choice(words, 9)) for _ in range(300)]
    for number in range(0, 300, 2):
        lines[number][number % 9] = f"rare{number}"
    (here / "c.txt").write_text("".join(" ".join(line) + "\n" for line in lines))
    return lines


def unknown_grams(lines):
    grams = [line[i : i + 4] for line in lines for i in range(len(line) - 3)]
    return sum(any("rare" in word for word in gram) for gram in grams), len(grams)


@pytest.mark.parametrize("name", ["m.h5", "m.mat"])
def test_the_training_text_alone_has_a_test_split(name, cli, here, lines):
    cli("train", "--data", "c.txt", "--numhid2", 4, "--tokeniser", "lower", "--save", "first.h5")
    cli("convert", "first.h5", name)
    scores = nnlm.evaluate(nnlm.load(name), "c.txt")
    assert scores["test"]["all"].ce == pytest.approx(nnlm.load("first.h5").history.test_ce)
    assert scores.held_out and scores.skipped["test"] == pytest.approx(
        unknown_grams(lines[-15:])[0], abs=3
    )

    (here / "test").write_text((here / "c.txt").read_text() + "wa wb wc wd\n")
    scores = nnlm.evaluate(nnlm.load(name), "test")
    skipped, total = unknown_grams(lines)
    assert list(scores) == ["./test"] and not scores.held_out
    assert (scores.skipped["./test"], scores["./test"]["all"].cases) == (
        skipped,
        total + 1 - skipped,
    )
    out = cli("evaluate", name, "--data", "test").out
    assert f"skipped {skipped} of {total + 1:,}" in out and "not known to be held out" in out


def test_another_split_of_the_same_text_is_not_held_out(cli, lines):
    for seed in (1, 2):
        cli("prepare", "c.txt", f"d{seed}.mat", "--vocab-size", 8, "--seed", seed)
    cli("train", "--data", "d1.mat", "--numhid2", 4, "--save", "m.mat")
    model = nnlm.load("m.mat")
    assert list(nnlm.evaluate(model, "d1.mat")) == ["validation", "test"]
    assert list(nnlm.evaluate(model, "d2.mat")) == ["d2.mat"]
    assert "skipped 0 of" in cli("evaluate", "m.mat", "--data", "d1.mat").out


def test_a_model_from_octave_is_taken_at_its_data_sets_word(oracle_model, course_data):
    scores = nnlm.evaluate(nnlm.load(oracle_model), course_data)
    assert scores["validation"]["all"].ce == pytest.approx(2.608, abs=0.001)
