import random
import signal
import subprocess
import time

import oslex
import pytest

import nnlm
from tests.support import NNLM, worst_difference

RUNS = {
    "momentum": {"validate_every": 5},
    "noise": {"output_layer": "ns", "shuffle": True, "snapshots": True},
    "adam": {"trainer": "adam", "schedule": "linear", "dtype": "float32"},
    "early stop": {"trainer": "adam", "learning_rate": 0.1, "patience": 3, "validate_every": 5},
    "windows": {"arch": "cbow", "output_layer": "softmax", "sample": 0.01},
    "sgd ns": {"arch": "skipgram", "threads": 1},
    "sgd hs": {"arch": "cbow", "output_layer": "hs", "threads": 1},
}
STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


class CtrlC(nnlm.Listener):
    """Presses it after a share of the run."""

    def __init__(self, epochs):
        self._epochs = epochs

    def stepped(self, run):
        if run.position.epoch - 1 + run.position.fraction >= self._epochs:
            signal.raise_signal(signal.SIGINT)


@pytest.fixture(autouse=True)
def _ctrl_c_works():
    """A shell starts its background jobs with SIGINT ignored, and nohup ignores SIGHUP."""
    numbers = set(STOPS) - {signal.SIGTERM}
    previous = {number: signal.signal(number, signal.default_int_handler) for number in numbers}
    yield
    for number, handler in previous.items():
        signal.signal(number, handler)


@pytest.mark.parametrize("stop_at", [0.33, 1, 1.5])
@pytest.mark.parametrize("name", RUNS)
def test_a_resumed_run_is_bit_identical(name, stop_at, tiny_file, here):
    options = {"epochs": 2, "seed": 3, **RUNS[name]}
    whole = nnlm.train(tiny_file, **options)
    stop_at = min(stop_at, whole.history.epochs[-1].time)
    with pytest.raises(nnlm.Interrupted) as stopped:
        nnlm.train(tiny_file, checkpoint="run.h5", listeners=[CtrlC(stop_at)], **options)
    assert worst_difference(stopped.value.model, nnlm.load("run.h5")) == 0
    resumed = nnlm.train(resume="run.h5")
    assert worst_difference(resumed, whole) == 0
    resumed.history.seconds = whole.history.seconds
    assert resumed.history == whole.history and resumed.snapshots.keys() == whole.snapshots.keys()


@pytest.mark.parametrize("trainer", ["momentum", "adam"])
def test_a_finished_run_can_be_extended(trainer, cli, tiny_file):
    options = ["--data", tiny_file, "--seed", 1, "--trainer", trainer, "--batchsize", 20]
    whole = cli("train", *options, "--epochs", 2, "--save", "whole.h5").out
    cli("train", *options, "--checkpoint", "run.h5")
    assert whole.endswith(
        cli("train", *options, "--resume", "run.h5", "--epochs", 2, "--save", "more.h5").out
    )
    assert worst_difference(nnlm.load("more.h5"), nnlm.load("whole.h5")) == 0


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (["--data", "sample"], "data differs"),
        (["--numhid1", 7], "ngram.numhid1 is 50, not 7"),
        (["--seed", 2], "seed is 1, not 2"),
        (["--output-layer", "hs"], "output_layer is softmax, not hs"),
        (["--epochs", 1], "reached epoch 2"),
        (["--epochs", 3], "epochs cannot change"),
    ],
)
def test_conflicts_are_refused_by_name(change, cause, cli, tiny_file):
    nnlm.train(tiny_file, seed=1, epochs=2, trainer="adam", schedule="linear", checkpoint="run.h5")
    assert cause in cli.refuses("train", "--resume", "run.h5", *change)


def test_starting_afresh_keeps_an_unfinished_checkpoint(cli, here, tiny_file):
    with pytest.raises(nnlm.Interrupted):
        nnlm.train(tiny_file, epochs=3, checkpoint="run.h5", listeners=[CtrlC(2.5)])
    unfinished = (here / "run.h5").read_bytes()
    again = ["train", "--data", tiny_file, "--checkpoint", "run.h5"]
    assert "run-old.h5" in cli(*again).err and (here / "run-old.h5").read_bytes() == unfinished


def test_a_plain_model_is_not_a_checkpoint(cli, sample_model_file):
    assert "not a checkpoint" in cli.refuses("train", "--resume", sample_model_file)


@pytest.mark.skipif(not hasattr(signal, "SIGHUP"), reason="Windows cannot send these signals")
@pytest.mark.parametrize("number", STOPS)
def test_a_signal_saves_a_checkpoint_and_says_how_to_resume(number, cli, tiny_file):
    options = ["--data", str(tiny_file), "--seed", "1", "--epochs", "40", "--numhid2", "50"]
    command = [*NNLM, "train", *options, "--save", "my model.h5"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        assert process.stdout.readline() == "Epoch 1\n"
        process.send_signal(number)
        _, err = process.communicate()
    assert process.returncode == 128 + number and "Traceback" not in err
    cli(*oslex.split(err.splitlines()[-1])[1:])
    cli("train", *options, "--save", "whole.h5")
    assert worst_difference(nnlm.load("my model.h5"), nnlm.load("whole.h5")) == 0


@pytest.mark.long
def test_twenty_kills_at_random_times(here, tiny_file):
    """It saves after every step, so most kills land inside a save."""
    rng, options = random.Random(0), {"seed": 1, "batchsize": 10}
    nnlm.train(tiny_file, checkpoint="run.h5", **options)
    command = [*NNLM, "train", "--resume", "run.h5", "--epochs", "99", "--checkpoint-every", "0"]
    for _ in range(20):
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as process:
            assert process.stdout.readline().startswith(b"Epoch")
            time.sleep(rng.uniform(0, 0.2))
            process.kill()
        assert process.returncode == (-signal.SIGKILL if hasattr(signal, "SIGKILL") else 1)
        epochs = len(nnlm.load("run.h5").history.epochs) + 1
    resumed = nnlm.train(resume="run.h5", epochs=epochs)
    assert worst_difference(resumed, nnlm.train(tiny_file, epochs=epochs, **options)) == 0
