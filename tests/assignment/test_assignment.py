import math
import signal
from unittest.mock import patch

import oslex
import pytest

import nnlm
from nnlm.training.console import Console
from tests.support import RIGHT_ANSWERS, edit, fill_blanks, shared, worst_difference

Z, W1, W2 = "inputs_to_hidden_units", "embed_to_hid_weights", "hid_to_output_weights"
E, H, D1 = "embedding_layer_state", "hidden_layer_state", "back_propagated_deriv_1"


@pytest.fixture
def work(cli, here):
    cli("assignment", "init", "work")
    return here / "work"


def test_init_never_overwrites(cli, work):
    (work / "exercises.py").write_text("mine")
    (work / "README.md").unlink()
    assert "Kept your" in cli("assignment", "init", work).out
    assert (work / "exercises.py").read_text() == "mine" and (work / "README.md").exists()


def test_the_starter_has_five_open_blanks(cli, work):
    assert cli("assignment", "check", work, status=1).out.count("not filled in yet") == 5
    assert "not filled in yet" in cli("assignment", "train", work, "--data", "sample", status=1).err


def test_other_right_formulations_pass_and_train_alike(cli, work, tiny_file):
    answers = [
        f"0.5 * (1 + np.tanh({Z} / 2))",
        f"({H}.T.dot({W2}) + output_bias.ravel()).T",
        f"sum(np.outer(e, d) for e, d in zip({E}.T, {D1}.T))",
        f"{D1}.sum(1).squeeze()",
        f"np.einsum('dh,hb->db', {W1}, {D1})",
    ]
    fill_blanks(work, answers)
    assert "5 of 5" in cli("assignment", "check", work).out
    options = ["--data", tiny_file, "--seed", 1]
    assert cli("assignment", "train", work, *options).out == cli("train", *options).out


@pytest.mark.parametrize(
    ("blank", "answer", "cause"),
    [
        (0, f"1 / (1 + np.exp({Z}))", "hidden_layer_state has a sign error"),
        (0, f"1 / (1 - np.exp(-{Z}))", "check each sign"),
        (0, f"np.log({Z})", "NaN"),
        (0, f"1 / (1 + np.exp(-{Z}.view(np.matrix)))", "np.matrix"),
        (0, "None", "`return` missing"),
        (1, f"{W2}.T @ {H}", "bias"),
        (1, f"{W2} @ {H} + output_bias", "transpose"),
        (2, f"{D1} @ {E}.T", "transposed"),
        (2, f"{E} @ {D1}.T / {D1}.shape[1]", "batch size"),
        (3, f"{D1}.sum(axis=0)", "wrong axis"),
        (3, D1, "has shape"),
        (4, f"-{W1} @ {D1}", "sign error"),
        (4, f"np.negative({W1}, out={W1}) @ -{D1}", "changed in place"),
        (4, "oops", "`return oops` raised NameError"),
    ],
)
def test_one_mistake_fails_one_blank_and_names_its_cause(blank, answer, cause, cli, work):
    fill_blanks(work, [answer if i == blank else right for i, right in enumerate(RIGHT_ANSWERS)])
    out = cli("assignment", "check", work, status=1).out
    assert f"FAIL  {blank + 1}." in out and "4 of 5" in out and cause in out
    assert RIGHT_ANSWERS[blank] not in out


@pytest.mark.parametrize("answer", ["1 / 0", "1 +* 2"])
def test_an_exception_points_to_the_students_line(answer, cli, work):
    fill_blanks(work, [answer])
    line = (work / "exercises.py").read_text().splitlines().index(f"    return {answer}") + 1
    ran = cli("assignment", "check", work, status=1)
    assert f"exercises.py, line {line}" in ran.out + ran.err


def test_training_really_uses_the_students_functions(cli, work, tiny_file):
    fill_blanks(work, [*RIGHT_ANSWERS[:3], f"-500 * {D1}.sum(1)", RIGHT_ANSWERS[4]])
    options = ["--data", tiny_file, "--seed", 1]
    assert cli("assignment", "train", work, *options).out != cli("train", *options).out


def test_an_interrupted_run_resumes_with_the_students_functions(cli, work, tiny_file):
    fill_blanks(work, [*RIGHT_ANSWERS[:3], f"-5 * {D1}.sum(1)", RIGHT_ANSWERS[4]])
    train = ["assignment", "train", work, "--data", tiny_file, "--seed", 1, "--epochs", 2]
    cli(*train, "--save", "whole.h5")
    with patch.object(Console, "epoch_ended", lambda *_: signal.raise_signal(signal.SIGTERM)):
        advice = cli(*train, status=128 + signal.SIGTERM).err.splitlines()[-1]
    assert "assignment train" in cli.refuses("train", "--resume", "checkpoint.h5")
    cli(*oslex.split(advice)[1:])
    assert worst_difference(nnlm.load("model.h5"), nnlm.load("whole.h5")) == 0


@pytest.mark.long
def test_right_answers_print_the_oracles_log(cli, work, course_data):
    fill_blanks(work)
    ran = cli("assignment", "train", work, "--data", course_data, "--seed", 42, "--save", "m.mat")
    assert ran.out == shared("oracle/seed42-1epoch.log").read_text()


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        (" * (1 - hidden)", "", "embed_to_hid_weights_gradient lacks a factor"),
        ("inputs.max(axis=0)", "inputs.max()", "output_layer_state breaks down"),
        ("error_deriv.T,", "error_deriv,", "exercises.py, line"),
    ],
)
def test_damage_outside_the_blanks_is_caught(right, wrong, said, cli, work):
    fill_blanks(work)
    edit(work, right, wrong)
    out = cli("assignment", "check", work, status=1).out
    assert "5 of 5" not in out and out.count("FAIL") == 1 and said in out.splitlines()[-1]


def test_the_exercises_can_import_a_file_beside_them(cli, work):
    fill_blanks(work, [f"my_units.squash({Z})", *RIGHT_ANSWERS[1:]])
    edit(work, "import numpy as np", "import numpy as np, my_units")
    for sign, status in [("-", 0), ("+", 1)]:
        (work / "my_units.py").write_text(f"squash = lambda z: 1 / (1 + {math.e}**{sign}z)")
        cli("assignment", "check", work, status=status)
