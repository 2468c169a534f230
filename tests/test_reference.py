"""The project's Octave code, run in real Octave."""

import re

import pytest

import nnlm
from tests.support import octave, shared, worst_difference


@pytest.mark.slow
def test_it_reproduces_the_oracle(here, course_data):
    (here / "data.mat").symlink_to(course_data)
    printed = octave("randn('state', 42); model = train(1); save model.mat model", here)
    on_screen = re.sub(r"[^\n]*\r|Training took.*\n", "", printed)
    assert on_screen == shared("oracle/seed42-1epoch.log").read_text()
    oracle = nnlm.load(shared("oracle/seed42-1epoch.mat"))
    assert worst_difference(nnlm.load("model.mat"), oracle) < 1e-10


def test_its_queries_print_the_oracles_text(here, oracle_model):
    transcript = shared("oracle/seed42-10epochs-queries.txt").read_text()
    calls = [
        re.sub("(word_distance.*)", r"printf('%.15g\\n', \1)", c)
        for c in re.findall(">> (.*)", transcript)
    ]
    assert octave(f"load('{oracle_model}'); " + "; ".join(calls), here) == re.sub(
        ">>.*\n", "", transcript
    )


@pytest.mark.long
def test_fresh_dumps_match(cli, here):
    octave("", here)  # skips without Octave
    assert " 0 miss" in cli("parity", "--octave", "--dumps", "it's new", "-q").out
    assert (here / "it's new" / "manifest.mat").exists()


def test_a_users_own_octave_model_is_compared(cli, here, tiny_file):
    (here / "data.mat").symlink_to(tiny_file)
    octave("randn('state', 5); m = train(2, 'numhid1', 4, 'momentum', 0.5); save m.mat m", here)
    settings = ["m.mat", "--epochs", 2, "--momentum", 0.5]
    assert "5 match Octave, 0 miss" in cli("parity", *settings, "--seed", 5).out
    assert "5 miss" in cli("parity", *settings, "--seed", 6, status=1).out
    assert "--seed" in cli.refuses("parity", *settings)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_our_mat_gives_the_same_predictions_in_octave(cli, here, dtype):
    words = ["café", "naïve", "日本語", "😀", "'s", "--"]
    model = nnlm.train([words] * 100, preset="course", seed=1, numhid1=1, init_wt=1, dtype=dtype)
    model.save("model.mat")
    (here / "ask.m").write_text(
        "load model.mat; predict_next_word('café', '日本語', '😀', model, 6)", "utf-8"
    )
    assert octave("ask", here) == cli("predict", "model.mat", "café", "日本語", "😀", "-k", 6).out


@pytest.mark.parametrize("n", [3, 4, 6])
def test_octave_trains_on_prepared_text_as_we_do(cli, here, n):
    (here / "text.txt").write_text(
        "The café, they said, sold tea and old books to the town.\n" * 60, "utf-8"
    )
    cli("prepare", "text.txt", "data.mat", "-n", n)
    octave("randn('state', 3); model = train(1); save -binary model.mat model", here)
    assert worst_difference(nnlm.load("model.mat"), nnlm.train(seed=3)) < 1e-12
