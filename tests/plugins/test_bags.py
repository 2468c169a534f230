"""The network with bags, and the preset `text`, which is the default on text."""

import math
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nnlm
from nnlm.api.training import Training
from nnlm.testing import check_plugin
from nnlm_plugins.bags import Bags
from tests.benchmarks import kneser_ney
from tests.support import shared

SMALL = {"numhid1": 8, "numhid2": 8, "seed": 1}


@pytest.fixture
def text(here):
    """The first word of a line decides its last, eight places on."""
    rng = np.random.default_rng(0)
    middles = [" ".join(rng.choice(list("abcd"), 7)) for _ in range(400)]
    lines = [f"if {m} then" if i % 2 else f"either {m} or" for i, m in enumerate(middles)]
    (here / "t.txt").write_text("\n".join(lines) + " rare\n")
    return "t.txt"


@given(line=st.lists(st.integers(1, 4), max_size=9), reach=st.integers(1, 6))
def test_a_bag_is_the_fading_sum_of_its_line(line, reach):
    bags, rng = Bags(context=1, reach=reach, fades=(0.5,), numhid1=2), np.random.default_rng(0)
    arrays = bags.initialise(5, lambda *shape: rng.normal(size=shape), rng, ["</s>", *"abcd"])
    vectors, context = arrays[nnlm.EMBEDDINGS], ([0] * reach + line)[-reach:]
    total, weight = np.zeros(2), 0
    for word in line[-reach:]:  # Horner's rule
        total, weight = total / 2 + vectors[word], weight / 2 + 1
    [hidden], _ = bags.forward(arrays, np.array([context]))
    assert hidden[-4:] == pytest.approx([*vectors[context[-1]], *total / math.sqrt(weight or 1)])


def test_it_passes_the_checks_with_dropout():
    check_plugin(Bags(dropout=0.1, embedding_dropout=0.1, numhid1=8, numhid2=16))  # or it raises


@pytest.mark.parametrize("layer", ["softmax", "hs", "ns", "sampled", "nce"])
def test_it_remembers_a_lines_start_under_every_layer(layer, text):
    model = nnlm.train(
        text,
        output_layer=layer,
        weight_decay=0,
        learning_rate=0.02,
        epochs=30,
        numhid1=32,
        numhid2=32,
        seed=1,
    )
    for first, right, wrong in [("if", "then", "or"), ("either", "or", "then")]:
        p = dict(nnlm.predict(model, f"{first} a b c d a b c", len(model.vocab)))
        assert p[right] > 3 * p[wrong]


@pytest.mark.parametrize("arch", [None, Bags, Bags(reach=3)])
def test_it_learns_four_grams(arch, tiny):
    model = nnlm.train(tiny, preset="text", arch=arch, **SMALL)
    assert model.network.ngram_size == 4 and model.history.valid_ce < math.log(len(model.vocab)) - 1


@pytest.mark.parametrize(
    ("named", "arch"),
    [
        ({}, "bags"),
        ({"output_layer": "hs", "epochs": 1}, "bags"),
        ({"preset": "course"}, "ngram"),
        ({"trainer": "adam"}, "bags"),
        ({"arch": "cbow"}, "cbow"),
    ],
)
def test_it_is_the_default_on_text_alone(named, arch, text, tiny_file):
    for data in (text, nnlm.load_dataset(text), [["a", "b"]] * 99):
        assert Training(data, named).request.draft.plugins["arch"].name == arch
    assert Training(tiny_file, {}).request.draft.plugins["arch"].name == "ngram"


def test_the_course_keeps_its_network_on_text(text, capsys):
    assert nnlm.course.train(1, data=text).plugins["arch"].name == "ngram"


@pytest.mark.parametrize("flags", [["--momentum", 0.5], ["--save", "m.mat"]])
def test_what_needs_the_courses_network_names_it_before_training(flags, text, cli):
    assert re.search("preset .course", cli.refuses("train", "--data", text, *flags))
    cli("train", "--data", text, *flags, "--preset", "course")


def test_the_log_lets_a_reader_judge_the_result(text, cli):
    ran = cli("train", "--data", text, "--numhid1", 8, "--epochs", 2)
    assert "--preset text" in ran.err.splitlines()[0]
    assert len(re.findall("^Validation perplexity", ran.out, re.M)) == 2
    # A tenth of the tokens are </s>, four words share two tenths, and four share the rest.
    guess = math.exp(-0.1 * math.log(0.1) - 0.2 * math.log(0.05) - 0.7 * math.log(0.175))
    *_, guessing, unknown = ran.out.splitlines()
    assert f"frequency alone: validation {guess:.1f}," in guessing
    assert unknown == "Share of <unk>: training 0.0%, validation 0.0%, test 0.0%"
    Path("test.txt").write_text("if a rare then\n")
    ran = cli("train", "--data", text, "--test", "test.txt", "--numhid1", 8, "--epochs", 1)
    assert ran.out.endswith("validation 0.0%, test 20.0%\n")


@pytest.mark.parametrize("lines", [3, 20, 100])
def test_a_text_shorter_than_a_batch_trains(lines):
    model = nnlm.train([["one", "two", "three"]] * lines, min_count=1, **SMALL)
    assert nnlm.predict(model, "one", 1)[0][0] == "two"


def test_kneser_ney_has_the_figure_of_kenlm():
    train, test = (shared(f"benchmark/ptb/ptb.{name}.txt") for name in ("train", "test"))
    data = nnlm.load_dataset(train, valid=test, tokeniser="none", min_count=1)
    assert kneser_ney.perplexity(data, data.valid) == pytest.approx(141.2, abs=0.05)


def test_the_default_beats_counting_on_a_short_text():
    data = nnlm.load_dataset(shared("cases/text/paragraphs.txt"))
    ours = math.exp(nnlm.train(data, seed=1).history.test_ce)
    assert ours < 0.95 * kneser_ney.perplexity(data, data.test)


def test_a_run_from_a_model_is_trained_in_the_way_that_suits_its_data(text):
    for preset in (None, "course"):
        model = nnlm.train(text, preset=preset, epochs=1, **SMALL)
        run = Training(text, {"init": model}).start()
        assert run.trainer.schedule == "linear" and run.trainer.weight_decay > 0
        assert run.model.network == model.network
