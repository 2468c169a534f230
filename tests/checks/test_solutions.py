"""People's own solutions: a right one passes, and each known fault is named for what it is."""

import re
import shutil

import numpy as np
import pytest
import scipy.io

import nnlm
from nnlm.files.octave_arrays import WEIGHTS
from tests.support import ROOT, edit, octave_solution, python_port, require

H, P = "hidden_layer_state", "output_layer_state"
DE, DW1, DW2, DB1, DB2 = (f"{name}_gradient" for name in WEIGHTS)
D1, D2, E = "back_propagated_deriv_1", "back_propagated_deriv_2", "embedding_layer_state"
W1, W2, Z = "embed_to_hid_weights", "hid_to_output_weights", "inputs_to_hidden_units"
LOGISTIC, SCORES = f"1 ./ (1 + exp(-{Z}))", f"{W2}' * {H} +"
BLANK_3, BLANK_4, BLANK_5 = f"{E} * {D1}'", f"sum({D1}, 2)", f"{W1} * {D1}"
UPDATE, ALL = "momentum update", ", ".join(WEIGHTS)
CHUNKS = (
    f"p = []; for i = 1:4:50, [~, ~, q] = fprop(valid_inputs(:, i:i + 3), {ALL}); p = [p, q]; end\n"
    "valid_targets = valid_targets(1:52); fprop([1; 2; 3],"
)

OCTAVE_FAULTS = [  # the right text, the wrong text, the quantity, and part of the cause
    (LOGISTIC, f"0 * {Z}", H, "not filled in"),
    (LOGISTIC, f"1 ./ (1 + exp({Z}))", H, "sign error"),
    (LOGISTIC, f"1 ./ (1 - exp(-{Z}))", H, "range 0 to 1"),
    (LOGISTIC, f"-{LOGISTIC}", H, "sign error"),
    (" + hid_bias;", ";", H, "leaves out the bias"),
    (SCORES, "0 *", P, "not filled in"),
    ("output_bias, 1, batchsize", "output_bias, batchsize, 1", P, "fprop.m, line 1"),
    (SCORES, f"{H} * {W2}' +", P, "order of the factors"),
    (SCORES, f"{W2} * {H} +", P, "transpose"),
    ("repmat(output_bias", "0 * repmat(output_bias", P, "leaves out the bias"),
    ("max(inputs_to_softmax)", "max(inputs_to_softmax(:))", P, "own maximum"),
    ("sum(scores, 1)", "sum(scores, 2)", P, "wrong axis"),
    (BLANK_3, "zeros(150, 200)", DW1, "not filled in"),
    (BLANK_3, f"{D1}' * {E}", DW1, "train.m, line 27"),
    (BLANK_3, D1, DW1, "transpose"),
    (BLANK_3, E, DW1, "transpose"),
    (BLANK_3, f"0.5 * {BLANK_3}", DW1, "0.5 times"),
    (BLANK_3, f"NaN * {BLANK_3}", DW1, "NaN"),
    (BLANK_4, "zeros(200, 1)", DB1, "not filled in"),
    (BLANK_4, f"sum({D1}, 1)", DB1, "wrong axis"),
    (BLANK_4, D1, DB1, "not summed"),
    (BLANK_4, f"{D1}'", DB1, "axis of each sum"),
    (BLANK_4, f"mean({D1}, 2)", DB1, "not a mean"),
    (BLANK_5, "zeros(200, batchsize)", DE, "not filled in"),
    (BLANK_5, f"{D1} * {W1}", DE, "order of the factors"),
    (BLANK_5, f"{D1}' * {W1}", DE, "order of the factors"),
    (BLANK_5, f"{D1} * {W1}'", DE, "order of the factors"),
    (" += ((1:V)' == words) * slice", "(words, :) += slice", DE, "drops repeats"),
    ("sum(error_deriv, 2)", "mean(error_deriv, 2)", DB2, "not a mean"),
    (f"{H} * error_deriv'", f"-{H} * error_deriv'", DW2, "sign error"),
    (f"{DE} *= 0;", "", UPDATE, "a cleared gradient"),
    ("gradient / batchsize", "gradient", UPDATE, "divided by the batch size"),
    ("momentum * delta", "0 * delta", UPDATE, "momentum 0.000, not 0.900"),
    ("step(hid_bias_delta,", "step(0,", UPDATE, "of hid_bias"),
    ("learning_rate = 0.1", "learning_rate = -0.1", UPDATE, "sign error"),
    ("learning_rate = 0.1", "learning_rate = 0", UPDATE, "learning_rate is 0"),
    ("hid_bias - learning_rate", "hid_bias + learning_rate", UPDATE, "of hid_bias"),
    (
        "repmat(1:size(inputs, 3)",
        "repmat(1:2:size(inputs, 3)",
        "epochs",
        "only 13 of the 25 batches",
    ),
    ("-mean(log(", "mean(log(", "cross entropy", "of validation"),
    ("'hid_bias', hid_bias,", "'hid_bias', hid_bias_delta,", "model", "in hid_bias"),
    ("{vocab}, ...", "{fliplr(vocab)}, ...", "model", "vocab"),
    (", 1, epochs)", ", 1, epochs - 1)", "epochs", "train takes 7"),
    ("Final Validation", "Final Test", "cross entropy", "computed on the validation data"),
    ("{vocab}, ...", "{vocabb}, ...", "train", "'vocabb' undefined"),
    ("[~, order] = sort(distances)", "[~, order] = sort(-distances)", "display_nearest", "sort"),
    ("1:N * M), numwords + 1, N, M)", "N * M:-1:1), numwords + 1, N, M)", "load_data", "order"),
]
PYTHON_FAULTS = [
    ('len(W1), -1, order="F"', "len(W1), -1", E, "C order"),
    ('N, M, order="F"', "N, M", "load_data", "C order"),
    ('ravel(order="F")]', 'ravel(order="F") - 1]', E, "off by one"),
    ("d0[targets[:, m],", "d0[targets[:, m] - 1,", DW2, "off by one"),
    ("if None in ids", "if not all(ids)", "word_distance", "unknown"),
    ("np.add.at(dE, words.T.ravel(), (", "dE[words.T.ravel()] += ((", DE, "drops repeats"),
    ("words.T.ravel()", "words.ravel()", DE, "each other's slices"),
    ("z.max(axis=0)", "z.max()", P, "own maximum"),
    (" * h * (1 - h)", " * h", DW1, "factor of the logistic's derivative"),
    ("d1.sum(axis=1)", "d1.sum(axis=1) * np.nan", DB1, "NaN"),
    ("e @ d1.T,", "e @ d1,", "train", "port.py, line 37"),
    ("def train(epochs):", "def train(epochs)", "port.py", "line 23"),
    ("* epochs:", "* (epochs - 1):", "epochs", "should take 14 steps, but train takes 7"),
    ('list(data["vocab"])', 'list(data["vocab"])[::-1]', "load_data", "vocab"),
    (")].T.reshape(len(W1)", ")].reshape(len(W1)", E, "lacks a transpose"),
]


def last_line(cli, path, *flags):
    return cli("parity", path, *flags, status=1).out.splitlines()[-1]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*")}


def test_a_right_solution_passes_and_is_left_untouched(cli, here):
    for solution in (octave_solution(here / "it's mine"), python_port(here / "port").parent):
        before = contents(solution)
        out = cli("parity", solution).out
        assert "These are the course's own" in out and "FAIL" not in out and "\n- " not in out
        assert "ok    word_distance" in out and contents(solution) == before


@pytest.mark.parametrize(
    ("right", "other"),
    [
        ("init_wt = 0.01", "clc; init_wt = single(0.01)"),
        (LOGISTIC, f"squash({Z})"),
        (
            "  model = struct(",
            f"  fprop([1; 2; 3], {ALL}); fprop(inputs(:, 1), {ALL}); model = struct(",
        ),
        ("[~, ~, p] = fprop(valid_inputs,", CHUNKS),
        ("init_wt = 0.01", "x = input('rate? '); init_wt = 0.01"),
        ("repmat(1:size(inputs, 3)", "repmat(randperm(size(inputs, 3))"),
    ],
)
def test_other_styles_pass(right, other, cli, here):
    edit(folder := octave_solution(here / "s"), right, other)
    (folder / "lib").mkdir()
    (folder / "lib/squash.m").write_bytes(
        b"function h = squash(z) % \xe9\r\nh = (1 + tanh(z/2))/2;"
    )
    assert "match Octave" in cli("parity", "s").out


def test_other_python_styles_pass(cli, here):
    python_port(here)
    edit(here, '"data.mat"', '__file__.replace("port.py", "data.mat")')
    edit(here, "fprop(words, *weights)", "fprop(words, *weights[:3], b2=weights[4], b1=weights[3])")
    assert "FAIL" not in cli("parity", "port.py").out


def test_any_right_formulation_passes(cli):
    """The project's own Octave shares no variable name, and no layout, with the course's."""
    require(shutil.which("octave-cli"), "needs Octave")
    assert "All 15 stages match" in cli("parity", ROOT / "reference/octave/train.m").out


@pytest.mark.parametrize(
    "settings",
    [
        {"momentum": 0.5, "learning_rate": 10},
        {"learning_rate": 100},
        {"learning_rate": 0.0001, "momentum": 0},
        {"batchsize": 1, "numhid1": 5, "numhid2": 1},
        {"init_wt": 0},
    ],
)
def test_settings_are_found_whatever_they_are_named(settings, cli, here):
    train = octave_solution(here / "s") / "train.m"
    source = train.read_text()
    for name, value in settings.items():
        source = re.sub(rf"{name} = [\d.]+", f"{name} = {value}", source)
    train.write_text(source.replace("learning_rate", "eta").replace("momentum", "mu"))
    last = cli("parity", "s").out.splitlines()[-1]
    assert last.startswith("All 15") and last.count(", not ") == len(settings)
    assert all(f"{name} is {value:g}," in last for name, value in settings.items())


@pytest.mark.parametrize(("right", "wrong", "quantity", "cause"), OCTAVE_FAULTS)
@pytest.mark.slow
def test_one_octave_fault_fails_one_stage(right, wrong, quantity, cause, cli, here):
    edit(octave_solution(here / "s"), right, wrong)
    out = cli("parity", "s", status=1).out
    last = out.splitlines()[-1]
    assert last.startswith(f"First fault: {quantity}") and cause in last
    assert out.count("FAIL") == 1 and (
        "rate of 0" in out or not re.search(f"\n- +(?! |{UPDATE})", out)
    )


@pytest.mark.parametrize(("right", "wrong", "quantity", "cause"), PYTHON_FAULTS)
def test_a_python_fault_is_named(right, wrong, quantity, cause, cli, here):
    edit(python_port(here).parent, right, wrong)
    last = last_line(cli, "port.py")
    assert last.startswith(f"First fault: {quantity} ") and cause in last


def test_a_fault_in_three_gradients_does_not_outvote_the_rate(cli, here):
    folder = octave_solution(here / "s")
    edit(folder, "slope .* (", "0.5 * slope .* (")
    edit(folder, "learning_rate", "eta")
    assert f"{DW1} is 0.5 times" in last_line(cli, "s")


@pytest.mark.parametrize(
    ("statement", "said", "status"),
    [
        ("x = oops;", "train.m, line 2: `x = oops` raised 'oops' undefined", 1),
        ("x = (1 +;", "train.m, line 2", 1),
        ("while true, disp(1); end", "did not end within 3 s", 3),
        ("exit(0);", "exit or quit", 3),
        ("epochs = 1e5;", "at the course's size it did not end within 9 s", 3),
        ("disp('Final Validation CE 1.2.3 ...');", "All 15", 0),
    ],
)
def test_errors_and_loops(statement, said, status, cli, here):
    edit(octave_solution(here / "s"), "(epochs)\n", f"(epochs)\n{statement}\n")
    timeout = 3 if "did not end" in said else 20
    assert said in cli("parity", "s", "--timeout", timeout, status=status).out.splitlines()[-1]


def test_what_cannot_be_checked_gets_one_line(cli, here, monkeypatch):
    octave_solution(here / "s")
    assert "no settings" in cli.refuses("parity", "s", "--seed", 1)
    monkeypatch.setenv("PATH", "")
    assert "apt install octave" in cli("parity", "s", status=3).out


def test_a_file_with_backprop_and_no_train(cli, here):
    (here / "a.py").write_text("from nnlm.course import backprop, fprop")
    assert f"ok    {DE}" in cli("parity", "a.py").out


def test_weights_as_python_ports_save_them(cli, tiny_file):
    model = nnlm.train(tiny_file, seed=1)
    weights = {name: model.arrays[name] for name in WEIGHTS}
    np.savez("named.npz", **weights, vocab=np.array(model.vocab, object))
    np.savez_compressed("in_order.npz", *weights.values())
    scipy.io.savemat("none.mat", weights)
    scipy.io.savemat("padded.mat", {"model": weights | {"vocab": model.vocab}})
    E, W1, W2, b1, b2 = weights.values()
    np.savez("own.npz", b2=b2, fc2=W2.T, C=E, b1=b1[:, None], fc1=W1.T, vocab=np.array(model.vocab))
    for name in ("own.npz", "named.npz", "in_order.npz", "none.mat", "padded.mat"):
        assert "5 match Octave" in cli("parity", name, "--data", tiny_file, "--seed", 1).out
    missed = cli("parity", "none.mat", "--data", tiny_file, "--seed", 2, status=1)
    assert "nnlm parity FOLDER" in missed.err
    np.savez("few.npz", hid_bias=weights["hid_bias"])
    assert "hid_bias is 200" in cli.refuses("parity", "few.npz")
