import json
import re
import runpy

import nbformat
import pytest

import nnlm
from nnlm.assignment.workspace import STARTER
from tests.support import RIGHT_ANSWERS, fill_blanks


@pytest.fixture
def path(cli, here):
    assert "jupyter lab" in cli("assignment", "init", "work", "--notebook").out
    return here / "work/exercises.ipynb"


def fill(path, answers=RIGHT_ANSWERS):
    text = path.read_text()
    for answer in answers:
        text = text.replace("    raise NotImplementedError", f"    return {answer}", 1)
    path.write_text(text)


def test_its_blanks_are_those_of_the_exercises(path):
    nbformat.validate(notebook := nbformat.read(path, 4))
    blanks = [
        cell.source for cell in notebook.cells if "    raise NotImplementedError" in cell.source
    ]
    assert len(blanks) == 5 and all(b in (STARTER / "exercises.py").read_text() for b in blanks)


def test_check_train_and_grade_take_it(path, cli, here, tiny_file):
    assert cli("assignment", "check", "work", status=1).out.count("not filled in yet") == 5
    fill(path, ["ONE / (ONE + np.exp(-inputs_to_hidden_units))", *RIGHT_ANSWERS[1:4], "oops"])
    notebook = json.loads(path.read_text())
    for source in ["%matplotlib inline\nONE = 1\nexit()", "this is no Python", "hidden = 1 / 0"]:
        notebook["cells"].insert(1, {"cell_type": "code", "source": source.splitlines(True)})
    path.write_text(json.dumps(notebook))
    cli("assignment", "init", "work")  # the untouched exercises.py beside it is not their work
    out = cli("assignment", "check", "work", status=1).out
    assert "4 of 5" in out and re.search(r"code cell \d+, line 3: `return oops`", out)
    assert "work: 4 of 5" in cli("assignment", "grade", ".").out
    path.write_text(path.read_text().replace("oops", RIGHT_ANSWERS[4]))
    options = ["--data", tiny_file, "--seed", 1]
    assert cli("assignment", "train", "work", *options).out == cli("train", *options).out
    fill_blanks("work")
    assert "Name the one" in cli("assignment", "check", "work", status=3).out
    path.write_text("{")
    assert "not a Jupyter notebook" in cli("assignment", "check", path, status=3).out


@pytest.mark.parametrize(
    ("first", "last"),
    [
        (
            "def output(z):\n    return 1 / (1 + np.exp(-z))\nnp.exp?",
            "from nnlm.course import train",
        ),
        (
            "def output(z):\n    %time pass\n    display(1)\n    return 0.5 + np.tanh(z / 2) / 2",
            "def something_else",
        ),
        (
            "try:\n    from scipy.special import expit as output\nexcept ImportError:\n    pass",
            "from nosuch import *",
        ),
        (
            "t = %timeit -o 1\nfrom scipy.special import expit as output",
            "%%writefile old.py\ndef hidden_state(z): 0",
        ),
    ],
)
def test_a_notebook_as_students_leave_it(first, last, path, cli):
    copy = path.with_name("exercises-Copy1.ipynb")
    copy.write_text(path.read_text())
    fill(copy, ["output(inputs_to_hidden_units)", *RIGHT_ANSWERS[1:]])
    notebook = json.loads(copy.read_text())
    before, after = ({"cell_type": "code", "source": source} for source in (first, last))
    copy.write_text(json.dumps({"cells": [before, *notebook["cells"], after]}))
    path.with_name("Untitled.ipynb").write_text('{"cells": []}')
    assert "5 of 5" in cli("assignment", "check", "work").out


def test_a_wrong_blank_is_not_trained(cli, tiny, capsys):
    cli("assignment", "init", "plain")
    fill_blanks("plain", ["1 / (1 + np.exp(inputs_to_hidden_units))", *RIGHT_ANSWERS[1:]])
    names = runpy.run_path("plain/exercises.py")
    nnlm.assignment.check(names["hidden_state"])
    assert capsys.readouterr().out.startswith("Not yet: hidden_layer_state has a sign error")
    with pytest.raises(nnlm.NnlmError, match="not trained. hidden_layer_state has a sign error"):
        nnlm.assignment.train_with(names, tiny)
