"""Only what is known to be held out is called validation or test, and nothing is skipped unsaid."""

import itertools

import numpy as np
import pytest

import nnlm
from nnlm import course
from nnlm.api.training import Training
from nnlm.data.corpus import Corpus
from nnlm.data.dataset import COURSE_FINGERPRINT
from nnlm.data.repeats import repeated_share
from nnlm.files.octave_arrays import WEIGHTS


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
    reading = ["--tokeniser", "lower", "--cases", "ngrams", "--preset", "course"]
    cli("train", "--data", "c.txt", "--numhid2", 4, *reading, "--save", "first.h5")
    cli("convert", "first.h5", name)
    scores = nnlm.evaluate(nnlm.load(name), "c.txt")
    assert scores["test"]["all"].ce == pytest.approx(nnlm.load("first.h5").history.test_ce)
    assert scores.held_out

    (here / "test").write_text((here / "c.txt").read_text() + "wa wb wc wd\n")
    scores = nnlm.evaluate(nnlm.load(name), "test")
    skipped, total = unknown_grams(lines)
    assert list(scores) == ["./test"] and not scores.held_out
    assert scores["./test"]["all"].cases == total + 1 - skipped
    out = cli("evaluate", name, "--data", "test").out
    assert f"only {total + 1 - skipped:,} of 2,704 words" in out and "not known to be held" in out


def test_another_split_of_the_same_text_is_not_held_out(cli, lines):
    for seed in (1, 2):
        cli("prepare", "c.txt", f"d{seed}.mat", "--vocab-size", 8, "--seed", seed)
    cli("train", "--data", "d1.mat", "--numhid2", 4, "--save", "m.mat")
    model = nnlm.load("m.mat")
    assert list(nnlm.evaluate(model, "d1.mat")) == ["validation", "test"]
    assert list(nnlm.evaluate(model, "d2.mat")) == ["d2.mat"]


def test_a_model_from_octave_is_taken_at_its_data_sets_word(oracle_model, course_data):
    scores = nnlm.evaluate(nnlm.load(oracle_model), course_data)
    assert scores["validation"]["all"].ce == pytest.approx(2.608, abs=0.001)


def test_an_octave_model_cannot_vouch_for_a_split_of_the_users_own(cli, lines):
    cli("prepare", "c.txt", "d.mat", "--vocab-size", 8)
    trained = nnlm.train("d.mat", numhid2=4)
    bare = course.as_model(trained.vocab, *(getattr(trained, name) for name in WEIGHTS))
    assert list(nnlm.evaluate(bare, "d.mat")) == ["part of d.mat"]


@pytest.mark.parametrize("start", ["m.bin", "octave.mat", "other.h5", "chained.h5"])
def test_nothing_calls_it_a_test_if_the_start_may_have_seen_it(start, cli, here, lines):
    (here / "all.txt").write_text((here / "c.txt").read_text() * 2)
    other = nnlm.train("all.txt", preset="course", numhid2=4)
    other.save("other.h5"), other.save("m.bin")
    course.as_model(other.vocab, *(getattr(other, name) for name in WEIGHTS)).save("octave.mat")
    nnlm.train("c.txt", init=other).save("chained.h5")

    log = cli("train", "--init", start, "--data", "c.txt", "--validate-every", 5, "--save", "n.h5")
    assert "Test" not in log.out and "alidation" not in log.out
    model = nnlm.load("n.h5")
    history = model.history
    assert f"Final CE (not held out) {history.closing_ce:.3f}" in log.out
    assert (history.held_out, history.valid_ce, history.test_ce) == (False, None, None)
    assert "validation CE" not in repr(history)
    assert list(nnlm.evaluate(model)) == ["part of c.txt"]


def test_a_sweep_ranks_a_leaky_run_apart(cli, here, lines):
    (here / "all.txt").write_text((here / "c.txt").read_text() * 2)
    nnlm.train("all.txt", numhid2=4).save("leaky.h5")
    nnlm.train("c.txt", numhid2=4).save("clean.h5")
    out = cli("sweep", "--data", "c.txt", "--grid", "init=leaky.h5,clean.h5", "--jobs", 1).out
    [_, leaky, clean] = out.split("\n\n")
    assert "CE (not held out)" in leaky and "clean.h5" not in leaky
    assert "validation CE" in clean and "leaky.h5" not in clean


def test_the_courses_split_stays_a_test_after_a_start_from_octave(oracle_model, course_data):
    run = Training(course_data, {"init": oracle_model, "output_layer": "hs"}).start()
    assert run.model.history.held_out and run.dataset.fingerprint == COURSE_FINGERPRINT


@pytest.mark.parametrize("name", ["own.h5", "own.mat"])
def test_a_models_own_data_is_used_or_asked_for(name, cli, here, lines):
    cli("convert", "sample", "data.mat")
    cli("train", "--data", "c.txt", "--preset", "course", "--min-count", 1, "--save", name)
    cli("train", "--init", name, "--output-layer", "hs", "--save", "hs.h5")
    own, swapped = nnlm.load(name), nnlm.load("hs.h5")
    assert swapped.vocab == own.vocab and len(own.vocab) > 100 and swapped.history.held_out
    assert "test " in cli("evaluate", name).out

    (here / "c.txt").write_text("another text under the same name\n" * 99)
    for command in (["evaluate", name], ["train", "--init", name]):
        assert "Error: This model learned from c.txt" in cli(*command, status=1).err


def test_a_copy_of_the_sample_is_called_that(cli):
    cli("convert", "sample", "data.mat")
    said = cli("train", "--quiet", "--numhid2", 2, "--batchsize", 5000).err
    assert "data.mat holds the made-up sample" in said
    assert nnlm.load("model.h5").data["name"] == "sample"


@pytest.mark.parametrize("copied", [0, 0.3, 0.8, 1])
def test_the_repeated_share_is_that_of_the_copied_lines(copied):
    rng = np.random.default_rng(0)
    source, text = rng.integers(50, size=(9000, 15)), rng.integers(50, size=(100, 15))
    count = int(100 * copied)
    text[:count] = source[rng.choice(9000, count)]
    share = repeated_share(Corpus.of_ngrams(text), Corpus.of_ngrams(source))
    assert share == pytest.approx(copied, abs=0.01)


def test_a_text_given_twice_has_no_test(cli, here, lines):
    (here / "copy.txt").write_text((here / "c.txt").read_text())
    ran = cli("train", "--data", "c.txt", "--data", "copy.txt", "--numhid2", 4)
    assert "Test" not in ran.out and "mostly repeats the training text" in ran.err
    assert not nnlm.evaluate(nnlm.load("model.h5")).held_out


def test_a_model_in_memory_knows_its_folder_but_never_saves_it(here, lines):
    (here / "private").mkdir()
    model = nnlm.train((here / "c.txt").rename(here / "private" / "c.txt"), numhid2=4)
    assert nnlm.evaluate(model).held_out
    model.save("m.h5")
    assert b"private" not in (here / "m.h5").read_bytes()
    with pytest.raises(nnlm.NnlmError, match="learned from c.txt. It records no folder"):
        nnlm.evaluate(nnlm.load("m.h5"))


def short_lines(count, seed):
    rng = np.random.default_rng(seed)
    return [[f"w{i}" for i in rng.integers(30, size=rng.integers(3, 8))] for _ in range(count)]


@pytest.mark.parametrize("cases", ["sentences", "ngrams"])
def test_shuffled_short_lines_of_the_training_text_are_no_test(cases):
    lines, options = (
        short_lines(1000, 0),
        {"cases": cases, "numhid2": 3, "valid": short_lines(99, 1)},
    )
    fresh = [*short_lines(170, 2), *lines[:30]]
    assert nnlm.train(lines, test=fresh, **options).history.test_ce is not None
    copied = nnlm.train(lines, test=lines[::-5], **options).history
    assert copied.test_ce is None and not copied.held_out
    joined = [list(itertools.chain(*lines[at : at + 4])) for at in range(0, 200, 4)]
    assert not nnlm.train(lines, test=joined, **options).history.held_out


def test_the_validation_text_is_no_test_as_well(cli, here):
    for name, lines in [("t.txt", short_lines(300, 0)), ("v.txt", short_lines(50, 1))]:
        (here / name).write_text("\n".join(map(" ".join, lines)))
    ran = cli("train", "--data", "t.txt", "--valid", "v.txt", "--test", "v.txt", "--epochs", 1)
    assert "Final Validation" in ran.out and "Test" not in ran.out and "has no test" in ran.err
    model = nnlm.load("model.h5")
    assert list(nnlm.evaluate(model)) == list(nnlm.evaluate(model, "v.txt")) == ["validation"]


def test_a_table_goes_with_plain_held_out_text(here):
    for name, title, seed in [("t.txt", "", 0), ("t.csv", "text\n", 0), ("v.txt", "", 1)]:
        (here / name).write_text(title + "\n".join(map(" ".join, short_lines(300, seed))))
    table = nnlm.train("t.csv", valid="v.txt", column="text", numhid2=3)
    assert table.data["fingerprint"] == nnlm.load_dataset("t.txt", valid="v.txt").fingerprint
    assert list(nnlm.evaluate(table)) == ["validation"]
    assert len(nnlm.load_dataset("v.txt", valid="t.csv", column="text").valid)
    with pytest.raises(nnlm.NnlmError, match="applies only to tables"):
        nnlm.load_dataset("t.txt", valid="v.txt", column="text")
