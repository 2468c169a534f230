"""What each accident in a student's file or notebook costs. A letter stands for each mark."""

import json
import re

import pytest

from nnlm.assignment.checker import marks_of
from nnlm.assignment.exercises import Exercises, beside_made_up_data
from nnlm.assignment.workspace import STARTER, notebook_text
from nnlm.checks.solutions.running import run_program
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
    with beside_made_up_data(path.parent):
        return "".join(mark.outcome[0] for mark in marks_of(Exercises.load(path, 20)).parts)


def code(source):
    return {"cell_type": "code", "source": source}


@pytest.mark.parametrize(
    ("answers", "added", "marks"),
    [
        ({2: "1 +* 2"}, "", "nnwnnn"),
        ({}, "print(hidden_state(", "nnnnnw"),
        ({0: "1\n    % a comment"}, "", "wnnnnn"),
        ({}, "import nosuch", "rrrrrn"),
        ({}, "print(nosuch)", "rrrrrw"),
        ({}, "exit()", "rrrrrr"),
        ({0: f"1 / (1 + np.exp(-np.clip({Z}, -4, 4)))"}, "", "wrrrrr"),
        ({0: f"1 / (1 + np.exp(-np.clip({Z}, -20, 20)))"}, "", "rrrrrr"),
        ({0: USES_ONE}, "one = float(open('lost.txt').read())", "nrrrrn"),
        ({0: USES_ONE}, "", "wrrrrr"),
        ({0: "nosuch.f(1)"}, "import nosuch", "nrrrrn"),
        ({0: "1\n    print 'x'"}, "", "nnnnnn"),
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


@pytest.mark.parametrize(
    ("first", "added", "marks"),
    [
        (USES_ONE, ["!echo a \\\n  b\n%time one = 1.0"], "rrrrrr"),
        (USES_ONE, ["import asyncio\none = await asyncio.sleep(0, 1)"], "rrrrrr"),
        (f"u['f']({Z})", ["u = {}", "u['f'] = lambda z: 1/(1+np.exp(-z))"], "rrrrrr"),
        (USES_ONE, ["one = 0\ndef setup():\n    global one\n    one = 1", "setup()"], "rrrrrr"),
        (USES_ONE, ["%%writefile mine.py\none = 1", "from mine import one"], "rrrrrr"),
        (USES_ONE, ["one = 1", "one = 'a model'"], "nrrrrr"),
        (USES_ONE, ["one = 1\ndef spoil():\n    global one\n    one = 2", "spoil()"], "nrrrrr"),
        (USES_ONE, ["one = train(1, data).one"], "nrrrrr"),
        (RIGHT_ANSWERS[0], [STALE], "nrrrrr"),
        (RIGHT_ANSWERS[0], ["def hidden_state(z): return z'"], "nrrrrr"),
        ("1 +* 2", [], "wrrrrr"),
    ],
)
def test_in_a_notebook(first, added, marks, here):
    cells = json.loads(filled(notebook_text(), {0: first}))["cells"]
    cells = [c for c in cells if not re.search("plots|train_with\\(|nnlm.train", c["source"])]
    (here / "exercises.ipynb").write_text(json.dumps({"cells": [*cells, *map(code, added)]}))
    assert letters(here / "exercises.ipynb") == marks


def test_every_cell_runs_in_order_but_no_shell_and_no_endless_one(here):
    sources = ["ran = [1]", "!echo > shell\nran += [2]", "%%bash\necho > shell", "1 / 0"]
    sources += ["while True: pass", "ran += [3]"]
    (here / "n.ipynb").write_text(json.dumps({"cells": list(map(code, sources))}))
    program = run_program([here / "n.ipynb"], 1, "unused")
    assert program.names["ran"] == [1, 2, 3] and len(program.failures) == 2
    assert not (here / "shell").exists()


def test_a_wrong_indentation_is_placed_in_their_file(here):
    source = filled((STARTER / "exercises.py").read_text(), {3: "1\n  x = 2"})
    (here / "exercises.py").write_text(source)
    problem = marks_of(Exercises.load(here / "exercises.py", None)).parts[3].problem
    assert problem.startswith(f"exercises.py, line {source.splitlines().index('  x = 2') + 1}:")


@pytest.mark.parametrize(
    "loading", ["'sample'", "'/home/me/course/data.mat'", "str(REAL)", "'book.txt'"]
)
def test_every_way_of_loading_gets_the_made_up_data(loading, here, tiny_file):
    (here / "book.txt").write_text("a b c d\n" * 99)
    source = f"import nnlm\ndata = nnlm.load_dataset({loading})"
    (here / "a.py").write_text(source.replace("str(REAL)", repr(str(tiny_file))))
    with beside_made_up_data(here):
        assert run_program([here / "a.py"], None, "unused").names["data"].name == "made up"


@pytest.mark.parametrize(
    "command", [["check"], ["check", "--debug"], ["train", "--data", "sample"]]
)
def test_a_notebook_that_saves_by_a_full_path_changes_nothing(command, cli, here):
    (answers := here / "answers.txt").write_text("mine")
    cells = json.loads(filled(notebook_text(), {}))["cells"]
    cells = [c for c in cells if c["source"].startswith(("import", "def"))]
    cells.append(code(f"open({str(answers)!r}, 'w').write('made up')"))
    (here / "work").mkdir()
    (here / "work/exercises.ipynb").write_text(json.dumps({"cells": cells}))
    cli("assignment", command[0], "work", *command[1:])
    assert answers.read_text() == "mine"


def test_a_notebook_that_was_exported_as_python_is_marked(here):
    cells = json.loads(filled(notebook_text(), {}))["cells"]
    sources = [c["source"] for c in cells if c["source"].startswith(("import", "def", "check"))]
    magic = "get_ipython().run_line_magic('matplotlib', 'inline')\nget_ipython().system('ls')"
    (here / "exercises.py").write_text("\n\n".join([magic, *sources, "display(1)"]))
    assert letters(here / "exercises.py") == "rrrrrr"
