import os
import subprocess
from contextlib import suppress

import pytest

import nnlm
from nnlm.cli import _COMMANDS
from tests.support import NNLM, worst_difference


@pytest.mark.parametrize("name", [name for names in _COMMANDS.values() for name in names])
def test_every_command_has_help(name, cli):
    assert f"Usage: nnlm {name}" in cli(name, "--help").out and name in cli("--help").out


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("--data nothing.mat", "nothing.mat"),
        ("--data nothing.txt", "nothing.txt"),
        ("--epochs 0", "epochs must be"),
        ("--epochs 1.5", "whole number"),
        ("--numhid1 -3", "numhid1 must be"),
        ("--numhid1 100000 --numhid2 100000", "limit"),
        ("--learning-rate nan", "finite"),
        ("--learning-rate 0", "above 0"),
        ("--momentum 1", "below 1"),
        ("--init-wt -1", "at least 0"),
        ("--seed 4294967296", "seed must be"),
        ("--dtype int8", "float64, float32"),
        ("--batchsize 3051", "larger than the 3050 training cases"),
        ("--context 4", "at most 3 words"),
        ("--arch cbow --window 8", "--set window=VALUE"),
        ("--min-count 5", "fixed vocabulary"),
        ("--output-layer adaptive", "hs, nce, ns, sampled, softmax"),
        ("--output-layer ns --set ns.negative=3", "`negatives=`"),
        ("--set ns.negatives=3", "belongs to ns"),
        ("--set negatives", "NAME=VALUE"),
        ("--arch cbow --early-stop", "--hold-out"),
        ("--trainer sgd", "cannot train ngram"),
        ("--preset worst", "best"),
        ("--save nowhere/m.h5", "does not exist"),
        ("--save m.pkl", ".h5"),
        ("--save m.mat --output-layer hs", "misread"),
        ("--save m.mat --activation relu", "misread"),
        ("--checkpoint nowhere/c.h5", "does not exist"),
        ("--epocs 1", "--epochs"),
    ],
)
def test_bad_training_input_gets_one_line_before_any_training(args, cause, cli, here, tiny_file):
    data = [] if "--data" in args else ["--data", tiny_file]
    assert cause in cli.refuses("train", *data, *args.split())
    assert list(here.iterdir()) == []


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("predict life in new -k 0", "k must be"),
        ("predict life in new -k 9999", "at most"),
        ("predict life in", "takes 3 words"),
        ("nearest day -k -1", "k must be"),
        ("nearest day --metrik cosine", "--metrik"),
        ("nearest qeen", "Word 'qeen' not in vocabulary. Close matches: queen"),
        ("analogy he his she --rule magic", "distance, offset"),
        ("generate life in new --seed -1", "seed must be"),
    ],
)
def test_bad_queries_get_one_line(args, cause, cli, sample_model_file):
    command, *rest = args.split()
    assert cause in cli.refuses(command, sample_model_file, *rest)


def test_the_wrong_kind_of_file_is_named(cli, here, tiny_file, sample_model_file):
    (here / "notes.txt").write_text("just some notes")
    assert "no model here" in cli.refuses("nearest", tiny_file, "day")
    assert "notes.txt: this is not a model" in cli.refuses("nearest", "notes.txt", "day")
    assert "nothing.h5" in cli.refuses("nearest", "nothing.h5", "day")
    assert "sample.h5" in cli.refuses("train", "--data", sample_model_file)


@pytest.mark.parametrize(
    ("typed", "context"),
    [
        ("-- 's $", "-- 's $"),
        ("$ -- --", "$ -- --"),
        ("-- -- - life", "-- - life"),
        ("-ok- Life --", "-ok- life --"),
    ],
)
def test_any_word_can_be_typed(typed, context, cli):
    words = ["--", "'s", "$", "-", "-ok-", "life"]
    nnlm.train([words] * 99, preset="course", tokeniser="lower").save("m.h5")
    assert cli("predict", "m.h5", *typed.split(), "-k1").out.startswith(context)
    assert len(cli("nearest", "m.h5", "-k", 2, "--").out.splitlines()) == 2


def test_analogy_says_which_rule_it_used(cli, sample_model_file):
    ask = ["analogy", sample_model_file, "boy", "boys", "girl"]
    assert "distance rule" in cli(*ask).err and "offset rule" in cli(*ask, "--rule", "offset").err


def test_a_model_is_saved_without_overwriting_and_its_seed_is_reported(cli, tiny_file):
    first, second = (cli("train", "--data", tiny_file).err for _ in range(2))
    assert f"Seed {nnlm.load('model.h5').seed}," in first
    assert f"Seed {nnlm.load('model-2.h5').seed}," in second


def test_inputs_are_never_overwritten(cli, here, tiny_file):
    (here / "data.mat").write_bytes(tiny_file.read_bytes())
    for args in (
        ["train", "--save"],
        ["train", "--checkpoint"],
        ["convert", "data.mat"],
        ["prepare", "data.mat"],
    ):
        assert "also an input" in cli.refuses(*args, "./data.mat")


def test_what_is_saved_in_a_corpus_folder_never_joins_the_corpus(cli, here):
    (here / "a.txt").write_text("some words of my own\n" * 99)
    train = ["train", "--data", ".", "--numhid2", 4, "--preset", "course"]
    cli(*train, "--checkpoint", "run.h5")
    cli("train", "--resume", "run.h5", "--epochs", 2)
    for name in ("a.txt", "new.txt"):
        assert "part of the corpus" in cli.refuses(*train, "--save", name)


def test_a_save_that_fails_late_goes_elsewhere(cli, here, tiny_file, monkeypatch):
    (here / "out").mkdir()
    monkeypatch.setattr("nnlm.training.console.Console.finished", lambda *_: (here / "out").rmdir())
    assert "Saved model.h5" in cli("train", "--data", tiny_file, "--save", "out/m.h5", status=1).err
    assert nnlm.load("model.h5").history.test_ce


def test_a_closed_pipe_does_not_lose_the_model(here, tiny_file):
    command = [*NNLM, "train", "--data", tiny_file]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        process.stdout.close()
    assert nnlm.load("model.h5").history.test_ce


def test_convert_keeps_weights_seed_and_data(cli, sample_model, sample_model_file, tiny_file, tiny):
    cli("convert", sample_model_file, "m.mat")
    cli("convert", "m.mat", "back.h5")
    assert (
        worst_difference(nnlm.load("back.h5"), sample_model) == 0
        and nnlm.load("back.h5").seed == 42
    )
    cli("convert", "back.h5", "v.vec")
    cli("convert", "v.vec", "v.h5")
    assert "only word vectors" in cli.refuses("predict", "v.h5", "life in new")
    cli("convert", tiny_file, "d.mat")
    assert nnlm.load_dataset("d.mat").fingerprint == tiny.fingerprint


def test_a_terminal_gets_a_progress_bar(here, tiny_file):
    termios = pytest.importorskip("termios")
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    shown = b""
    with subprocess.Popen([*NNLM, "train", "--data", tiny_file], stdout=terminal, stderr=terminal):
        os.close(terminal)
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert all(part in shown for part in (b"words/s, mean CE", b" left", b"Final Test CE"))
