"""Python ports as people lay them out: right, wrong and not checked are never confused."""

import json
import re
import shutil
import textwrap

import pytest

from nnlm.cli.verdicts import ADAPTER
from tests.support import PATIENCE, ROOT, peer, python_port, require, shared

PORT = (ROOT / "tests/fixtures/solutions/port.py").read_text()
TORONTO = (ROOT / "tests/fixtures/solutions/toronto.py").read_text()
IMPORTS, LOAD_DATA, FPROP, TRAIN, DISTANCE, MAIN = PORT.split("\n\n\n")
RIGHT_BIAS, WRONG_BIAS = "d1.sum(axis=1)", "d1.mean(axis=1)"


def changed(*pairs, source=PORT):
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in source
        source = source.replace(old, new)
    return source


def as_method(function):
    return textwrap.indent(re.sub(r"(def \w+\()", r"\1self, ", function), "    ")


METHODS = as_method(FPROP), as_method(TRAIN.replace("fprop(", "self.fprop("))
LOOP = textwrap.dedent(TRAIN.partition("\n")[2].rpartition("\n")[0])
MEASURE = """
def untrained():
    shapes = [(250, 50), (150, 200), (200, 250), (200,), (250,)]
    return fprop(load_data(100)[0][:, :, 0], *map(np.zeros, shapes))
"""
LAYOUTS = {
    "another path": changed('"data.mat"', r'"C:\\Users\\me\\data.mat"'),
    "fixed sizes": changed("len(W1), -1", "150, 100"),
    "future": changed("import numpy", "from __future__ import annotations\nimport numpy"),
    "more arguments": changed("train(epochs)", "train(lr, epochs, numhid1, log=True)", MAIN, ""),
    "as many hidden units as words": changed("200", "250"),
    "fit": changed("train(", "fit("),
    "any name": changed("train(", "learn("),
    "extra argument": changed("b1, b2):", "b1, b2, size):", "*weights)", "*weights, 50)"),
    "list of weights": changed(
        "E, W1, W2, b1, b2):", "ws):\n    E, W1, W2, b1, b2 = ws", "*weights)", "weights)"
    ),
    "rows": changed(
        *("words.ravel(order=\"F\")", "words.ravel()", "e, h, p / p.sum(axis=0)"),
        *("e.T, h.T, (p / p.sum(axis=0)).T", "fprop(words, *weights)"),
        "(state.T for state in fprop(words.T, *weights))",
    ),
    "class": "\n".join([IMPORTS, LOAD_DATA, "class Net:", *METHODS]),
    "script": "\n".join([IMPORTS, LOAD_DATA, FPROP, "epochs = 3", LOOP]),
    "script with a helper": "\n".join([IMPORTS, LOAD_DATA, FPROP, MEASURE, "epochs = 3", LOOP]),
    "file beside it": changed("deltas =", "open('beside.txt', 'r+').write('x'); deltas ="),
    "other order": changed("return e, h, p /", "return h, e, p /", "e, h, d0 =", "h, e, d0 ="),
    "other names": changed("fprop", "run_net", "train(", "learn("),
    "logits": changed(
        "p / p.sum(axis=0)", "z", "d0[targets", "d0 = np.exp(d0) / np.exp(d0).sum(0); d0[targets"
    ),
    "large batches": changed(
        *("100, 0.1,", "600, 0.1,", "load_data", "read", "(epochs)", "()"),
        *("* epochs", "* 2", "10_000", ""),
    ),
    "measuring": changed("dE = np", "fprop(inputs[:, :, 0], *weights); dE = np"),
    "phrase": changed("return weights,", "fprop(words[:, :1], *weights); return weights,"),
}  # fmt: skip
UNCHECKED = {
    "Python 2": PORT + 'print "done"\n',
    "`//`": changed("// N", "/ N"),
    "Install it": changed("import numpy", "import nothing_like_this, numpy"),
    "no function named fprop": "class Network: ...",
    "train is not there": IMPORTS + "\n" + FPROP,
    "the same weights": changed("weights[i] -= learning_rate", "_ = learning_rate", MAIN, ""),
    "FileNotFoundError": changed("    deltas =", "    open('gone.txt')\n    deltas ="),
    "as under Adam": changed("* deltas[i]\n", "* np.sign(deltas[i])\n"),
}


def verdict(cli, path, status):
    return cli("parity", path, "--timeout", 20 * PATIENCE, status=status).out.splitlines()[-1]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_is_right_and_a_fault_in_it_is_found(layout, cli, here):
    (here / "beside.txt").write_text("mine")
    (here / "port.py").write_text(LAYOUTS[layout])
    assert verdict(cli, "port.py", 0).startswith("All 1")
    assert (here / "beside.txt").read_text() == "mine"
    if layout in ("fit", "rows", "class", "script"):
        (here / "port.py").write_text(changed(RIGHT_BIAS, WRONG_BIAS, source=LAYOUTS[layout]))
        assert "hid_bias_gradient is too small by the batch size" in verdict(cli, "port.py", 1)


@pytest.mark.parametrize("reason", UNCHECKED)
def test_what_cannot_be_followed_is_not_checked(reason, cli, here):
    (here / "port.py").write_text(UNCHECKED[reason])
    out = cli("parity", "port.py", status=3).out
    assert reason in out and "FAIL" not in out
    assert (ADAPTER in out) == (reason != "Python 2")


def test_a_fixed_number_of_batches_is_no_fault(cli, here):
    (here / "port.py").write_text(changed("train.shape[1] // N", "25"))
    assert "ok    momentum update" in cli("parity", "port.py").out


@pytest.mark.parametrize("named", ["", "net.py", "learn.py"])
def test_modules_with_no_imports_between_them(named, cli, here):
    for name, code in [("data", LOAD_DATA), ("net", FPROP), ("learn", TRAIN)]:
        (here / f"{name}.py").write_text(f"{IMPORTS}\n{code}\n")
    assert verdict(cli, here / named, 0).startswith("All 10 stages match Octave.")


def test_a_notebook_of_their_own_is_a_port(cli, here):
    cells = [{"cell_type": "code", "source": code} for code in ["!ls", *PORT.split("\n\n\n")]]
    (here / "mine.ipynb").write_text(json.dumps({"cells": cells}))
    assert verdict(cli, here, 0).startswith("All 11 stages match Octave.")


@pytest.mark.parametrize(
    ("loops", "status", "said"),
    [
        ([LOOP], 0, "stages match Octave"),
        ([LOOP.replace(RIGHT_BIAS, WRONG_BIAS)], 1, "hid_bias_gradient is too small"),
        ([LOOP, LOOP.replace("[0] * 5", "deltas")], 0, "stages match Octave"),
        ([LOOP, LOOP.replace(RIGHT_BIAS, WRONG_BIAS)], 1, "wrong in a later loop"),
        ([], 3, "train could not be tried"),
    ],
    ids=["right", "wrong", "trained further", "right and then wrong", "none"],
)
def test_a_notebook_may_train_outside_any_function(loops, status, said, cli, here):
    sources = ["%matplotlib inline", IMPORTS, LOAD_DATA, FPROP, "epochs = 3", *loops, "x = gone"]
    cells = [{"cell_type": "code", "source": code} for code in sources]
    (here / "mine.ipynb").write_text(json.dumps({"cells": cells}))
    assert said in verdict(cli, "mine.ipynb", status)


def test_a_skipped_batch_is_not_called_a_repeated_one(cli, here):
    (here / "port.py").write_text(changed("range(inputs.shape[2])", "range(1, inputs.shape[2])"))
    assert "only 24 of the 25 batches" in verdict(cli, "port.py", 1)


def test_a_crash_does_not_blame_the_lines_before_it(cli, here):
    python_port(here).write_text(changed("    z =", "    # z =", source=f"{IMPORTS}\n{FPROP}"))
    out = cli("parity", "port.py", status=1).out
    assert "ok    embedding_layer_state" in out and "'z' is not defined" in out.splitlines()[-1]


@pytest.mark.parametrize(
    ("change", "status", "said"),
    [
        ((), 0, "All 8 stages"),
        (("below.sum(0)", "below.mean(0)"), 1, "hid_bias_gradient is too small"),
        (("return output - expanded", "pass"), 1, "not filled in"),
    ],
)
def test_torontos_edition(change, status, said, cli, here):
    (here / "language_model.py").write_text(changed(*change, source=TORONTO))
    assert said in verdict(cli, here, status)


def test_the_adapter_works_once_filled_in():
    filled = changed(
        *("e, h, p = ...", "e, h, p = course.fprop(words + 1, E, W1, W2, b1, b2)"),
        "db2 = ...",
        "db2 = course.backprop(words + 1, targets + 1, "
        "*fprop(words, E, W1, W2, b1, b2), E, W1, W2)",
        source=ADAPTER.partition("\n")[2],
    )
    exec(f"from nnlm import course\n{filled}", {})
    wrong = changed("return dE, dW1, dW2, db1", "return dE, dW1, dW2, -db1", source=filled)
    with pytest.raises(AssertionError, match="hid_bias_gradient"):
        exec(f"from nnlm import course\n{wrong}", {})


def test_the_marks_give_the_reason_before_what_it_kept_from_being_reached(cli, here):
    python_port(here / "class/old").write_text(UNCHECKED["Python 2"])
    cli("assignment", "grade", "class", "--csv", "marks.csv", status=3)
    marks = (here / "marks.csv").read_text("utf-8-sig")
    assert marks.index("Python 2") < marks.index("was not reached")


@pytest.mark.parametrize(
    ("path", "status", "said"),
    [
        *[(name, 0, "All") for name in ("own_keys", "argument_order", "toronto_batch_100")],
        ("neighbour/plain.py", 0, "All 10"),
        ("neighbour", 3, "Name the one"),
        ("config_struct", 0, "All"),
        ("class_fields", 1, "embedding_layer_state has its values in the wrong order"),
        ("no_division", 1, "divided by the batch size"),
        ("deleted_blank", 1, "line 7"),
        ("forgot_import", 1, "NameError: name 'np'"),
        ("no_network", 3, "Not checked"),
    ],
)
@pytest.mark.long
def test_the_shared_ports(path, status, said, cli):
    require(path != "config_struct" or shutil.which("octave-cli"), "needs Octave")
    assert said in verdict(cli, shared(f"cases/more_ports/{path}"), status)


@pytest.mark.parametrize(
    ("change", "status", "said"),
    [
        ((), 0, "All"),
        ((", momentum=0.9", ""), 0, "momentum is 0"),
        (("sigmoid", "tanh"), 1, "hidden_layer_state is tanh"),
        (("optimiser.zero_grad()", "pass"), 1, "a cleared gradient"),
        (('"mean"', '"sum"'), 1, "divided by the batch size"),
    ],
)
@pytest.mark.slow
def test_a_module_of_pytorch(change, status, said, cli, here):
    peer("torch")
    source = (ROOT / "tests/fixtures/solutions/module.py").read_text()
    (here / "port.py").write_text(changed(*change, source=source))
    assert said in verdict(cli, "port.py", status)


def test_an_object_that_keeps_its_velocities_beside_its_weights(cli, here):
    """No shape tells those apart, and with 150 hidden units none tells W1 from its transpose."""
    holder = "SimpleNamespace(v=[0 * w for w in weights], w=weights)"
    source = changed(
        *("E, W1, W2, b1, b2):", "net):\n    E, W1, W2, b1, b2 = net.w", "*weights)", f"{holder})"),
        *("import numpy", "from types import SimpleNamespace\nimport numpy", "200", "150"),
    )
    (here / "port.py").write_text(source)
    assert "numhid2 is 150, not 200." in verdict(cli, "port.py", 0)


def test_pytorch_is_not_imported_for_a_port_without_it(cli, here):
    python_port(here).write_text(
        PORT.replace("    V, rng", "    if 'torch' in sys.modules: oops\n    V, rng").replace(
            "import numpy", "import sys, numpy"
        )
    )
    assert verdict(cli, "port.py", 0).startswith("All")
