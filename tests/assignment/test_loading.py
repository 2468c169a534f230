"""What each accident in a student's file or notebook costs. A letter stands for each mark."""

import json

import pytest

from nnlm.assignment.checker import marks_of
from nnlm.assignment.exercises import Exercises
from nnlm.assignment.notebook import STARTER, notebook_text
from nnlm.checks.solutions.notebooks import run_notebook
from tests.support import RIGHT_ANSWERS

Z = "inputs_to_hidden_units"
USES_ONE = f"one / (one + np.exp(-{Z}))"
STALE = "def hidden_state(z): return np.tanh(z)"


def filled(text, answers):
    for number, right in enumerate(RIGHT_ANSWERS):
        answer = answers.get(number, right)
        text = text.replace("    raise NotImplementedError", f"    return {answer}", 1)
    return text


def letters(path):
    return "".join(mark.outcome[0] for mark in marks_of(Exercises.load(path)).parts)


def code(source, count):
    return {"cell_type": "code", "source": source, "execution_count": count}


@pytest.mark.parametrize(
    ("answers", "added", "marks"),
    [
        ({2: "1 +* 2"}, "", "rrwrrr"),
        ({1: "(1 +"}, "print(hidden_state(", "rwrrrr"),
        ({}, "1 / 0\nimport nosuch\nexit()", "rrrrrr"),
        ({0: USES_ONE}, "one = float(open('lost.txt').read())", "nrrrrr"),
        ({0: USES_ONE}, "", "wrrrrr"),
        ({0: "nosuch.f(1)"}, "import nosuch", "nrrrrr"),
        ({0: "1\n    print 'x'"}, "", "nrrrrr"),
        (
            {
                2: "embedding_layer_state",
                4: "embed_to_hid_gradient(embed_to_hid_weights, "
                "back_propagated_deriv_1=back_propagated_deriv_1.T)",
            },
            "",
            "rrwrrr",
        ),
    ],
)
def test_in_a_file(answers, added, marks, here):
    source = filled((STARTER / "exercises.py").read_text(), answers)
    (here / "exercises.py").write_text(source + added)
    assert letters(here / "exercises.py") == marks


@pytest.mark.parametrize("tagged", [True, False])
@pytest.mark.parametrize(
    ("first", "added", "marks"),
    [
        (USES_ONE, [code("!echo a \\\n  b\n%time one = 1.0", 1)], "rrrrrr"),
        (USES_ONE, [code("import asyncio\none = await asyncio.sleep(0, 1)", 99)], "rrrrrr"),
        (
            f"u['f']({Z})",
            [code("u = {}", 1), code("u['f'] = lambda z: 1/(1+np.exp(-z))", 2)],
            "rrrrrr",
        ),
        (USES_ONE, [code("one = 1", 1), code("one = 'a model'", 99)], "nrrrrr"),
        (USES_ONE, [code("one = train(1, data).one", 99)], "nrrrrr"),
        (RIGHT_ANSWERS[0], [code(STALE, 1), code(STALE, None)], "rrrrrr"),
        (RIGHT_ANSWERS[0], [code(STALE, 99)], "nrrrrr"),
        ("1 +* 2", [], "wrrrrr"),
    ],
)
def test_in_a_notebook(first, added, marks, tagged, here):
    cells = json.loads(filled(notebook_text(), {0: first}))["cells"]
    for count, cell in enumerate(cells, 10):
        cell |= {"execution_count": count, "metadata": cell["metadata"] if tagged else {}}
    cells[1]["execution_count"] = 98  # the imports, which were run again
    (here / "exercises.ipynb").write_text(json.dumps({"cells": cells + added}))
    assert letters(here / "exercises.ipynb") == marks


def test_only_what_is_needed_runs(here):
    sources = [
        "ran = []\ndef train(): ran.append('training')\ndef main(): train()",
        "open('unneeded', 'w')",
        "!echo > shell\nmain()\nplt.plot(1)\ndef f(): return ran\nopen('after', 'w')",
    ]
    (here / "n.ipynb").write_text(json.dumps({"cells": [code(s, None) for s in sources]}))
    program = run_notebook(here / "n.ipynb", ["f"])
    assert program.names["f"]() == [] and not program.failures
    assert not any((here / name).exists() for name in ("unneeded", "shell", "after"))


def test_a_wrong_indentation_is_placed_in_their_file(here):
    source = filled((STARTER / "exercises.py").read_text(), {3: "1\n  x = 2"})
    (here / "exercises.py").write_text(source)
    [problem] = marks_of(Exercises.load(here / "exercises.py")).problems
    assert problem.startswith(f"exercises.py, line {source.splitlines().index('  x = 2') + 1}:")
