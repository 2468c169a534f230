"""Part two: any right answer passes, the usual mistakes are named, and their code does the work."""

import csv
import doctest
import json
import linecache
import re
import shlex
import signal
import textwrap
from types import ModuleType
from unittest.mock import patch

import nbformat
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nbclient import NotebookClient

import nnlm
from nnlm.assignment import checker, draw_tree
from nnlm.assignment.exercises import Exercises
from nnlm.assignment.sheets import PART_TWO
from nnlm.assignment.workspace import STARTER, notebook_text
from nnlm.checks import word2vec_steps as steps
from nnlm.checks.plugins.conformance import run_check
from nnlm.checks.plugins.trial import Subject
from nnlm.checks.solutions.running import Program
from nnlm.training.console import Console
from tests.assignment.part_two_answers import RAISE, RIGHT, filled
from tests.support import fill_blanks, worst_difference

SOURCE = (STARTER / "exercises2.py").read_text("utf-8")


def module_of(source):
    module = ModuleType("exercises")
    # Some advice depends on the line that failed, which a file or a cell always has.
    linecache.cache["exercises2.py"] = (len(source), None, source.splitlines(True), "exercises2.py")
    exec(compile(source, "exercises2.py", "exec"), vars(module))
    return module


def marks_with(**bodies):
    program = Program(vars(module_of(filled(SOURCE, **bodies))))
    return [checker.mark_blank(Exercises(program, PART_TWO), blank) for blank in RIGHT]


def test_the_examples_are_what_right_answers_give():
    module = module_of(filled(SOURCE))
    for blank in RIGHT:
        [example] = doctest.DocTestFinder().find(getattr(module, blank), globs=vars(module))
        outcome = doctest.DocTestRunner().run(example)
        assert outcome.attempted and not outcome.failed


OTHER_WAYS = [
    (
        "numerical_gradient",
        """
        g = np.zeros_like(x)
        for i in np.ndindex(x.shape):
            x[i] += step; up = f(x); x[i] -= 2 * step; down = f(x); x[i] += step
            g[i] = (up - down) / 2 / step
        return g""",
    ),
    ("noise_distribution", "return [c**0.75 / sum(counts**0.75) for c in counts]"),
    ("negative_sampling", "return path_loss(x, rows, np.arange(len(rows)) == 0)"),
    (
        "huffman_tree",
        """
        nodes, tree = dict(enumerate(counts)), []
        while len(nodes) > 1:
            a, b = sorted(nodes, key=lambda n: (nodes[n], -n))[:2]
            nodes[len(counts) + len(tree)] = nodes.pop(a) + nodes.pop(b)
            tree.append([b, a])
        return np.array(tree)""",
    ),
    (
        "path_loss",
        """
        loss, d_x, d_rows = 0, 0, []
        for row, left in zip(rows, lefts):
            sign = 1 if left else -1
            loss += float(np.logaddexp(0, -sign * row @ x))
            d_z = -sign / (1 + np.exp(sign * row @ x))
            d_x, d_rows = d_x + d_z * row, [*d_rows, d_z * x]
        return loss, d_x, d_rows""",
    ),
    ("context_vector", "return sum(embeddings[w] for w in context) / len(context)"),
    ("context_backward", "return np.eye(len(embeddings))[context].mean(0)[:, None] * d_x"),
    (
        "skipgram_pairs",
        """
        near = [p for gap in range(1, window + 1) for p in zip(sentence, sentence[gap:])]
        return (pair for a, b in near for pair in [(b, a), (a, b)])""",
    ),
]


@pytest.mark.parametrize(("blank", "body"), OTHER_WAYS, ids=[blank for blank, _ in OTHER_WAYS])
def test_any_right_answer_passes(blank, body):
    assert [mark.problem for mark in marks_with(**{blank: body})] == [None] * 8


STABLE = "np.logaddexp(0, np.where(lefts, -z, z))"
MISTAKES = [
    ("numerical_gradient", "(2 * step)", "step", "twice too large"),
    ("numerical_gradient", "f(x - nudge)) / (2 * step)", "f(x)) / step", "one side only"),
    ("numerical_gradient", "nudge[i] = step", "nudge += step", "every element at once"),
    ("numerical_gradient", "np.ndindex(x.shape)", "range(len(x))", "for a matrix x"),
    ("numerical_gradient", "return gradient", "x += step; return gradient", "x was changed"),
    ("numerical_gradient", "    gradient = ", "    step = 1e-5; gradient = ", "argument `step`"),
    ("path_loss", "np.where(lefts, -z, z)", "z[lefts]", "loss has the wrong value"),
    ("context_vector", "[context]", "[:, context]", "a row of the table"),
    ("skipgram_pairs", "j != i", "j != i and sentence[j]", "the word 0"),
    ("skipgram_pairs", "pairs = []", "pairs = []; max(sentence)", "a sentence of 0 words"),
    ("skipgram_pairs", "pairs = []", "pairs = []; window = 2", "reaches too far"),
    ("noise_distribution", "**0.75", "", "the power is missing"),
    ("noise_distribution", "(counts**0.75).sum()", "counts.sum()", "does not sum to 1"),
    ("negative_sampling", "return loss", "return -loss", "loss has a sign error"),
    ("negative_sampling", "d_z @ rows", "-d_z @ rows", "d_x has a sign error"),
    ("negative_sampling", "d_z[0] -= 1", "d_z[1:] -= 1", "d_x has the labels swapped"),
    ("negative_sampling", "(0, z[1:])", "(0, -z[1:])", "like the target"),
    ("negative_sampling", "np.outer(d_z, x)", "np.outer(x, d_z)", "d_rows has shape (4, 6)"),
    ("negative_sampling", "return loss, ", "return ", "must return loss, d_x and d_rows"),
    ("huffman_tree", "(a + b, node)", "(max(a, b), node)", "the sum of its children's"),
    ("huffman_tree", "(count, word) for", "(-count, word) for", "the heaviest"),
    ("huffman_tree", "(a + b, node)", "(a + b, node - 1)", "this is no tree"),
    ("huffman_tree", "return children", "return children[:-1]", "need 11 inner nodes"),
    ("huffman_tree", "return children", "pass", "is a `return` missing"),
    ("path_loss", "lefts, -z, z", "lefts, z, -z", "loss has the labels swapped"),
    ("path_loss", STABLE, "-np.log(logistic(np.where(lefts, z, -z)))", "not on large ones"),
    ("path_loss", ").sum()", ").mean()", "should be a sum"),
    ("context_vector", "mean", "sum", "should be their mean"),
    ("context_vector", "[context]", "[list(set(context))]", "repeated word only once"),
    (
        "context_backward",
        "np.add.at(gradient, context, ",
        "gradient[context] += (",
        "lost a repeat",
    ),
    ("context_backward", " / len(context)", "", "that of a sum"),
    ("context_backward", "np.zeros_like(embeddings)", "embeddings", "changed in place"),
    ("skipgram_pairs", "j != i", "True", "holds its own centre"),
    ("skipgram_pairs", "max(0, i - window)", "i - window", "crosses an end"),
    ("skipgram_pairs", "min(len(sentence), ", "(", "crosses the end"),
    ("skipgram_pairs", "window + 1", "window", "one word short"),
    ("skipgram_pairs", "j != i", "j > i", "a side is missing"),
    ("skipgram_pairs", "j != i", "sentence[j] != centre", "when a word is repeated"),
    ("skipgram_pairs", "(centre, sentence[j])", "(i, j)", "should hold its words"),
]


@pytest.mark.parametrize(("blank", "right", "wrong", "said"), MISTAKES)
def test_a_mistake_is_named_and_fails_only_its_blank(blank, right, wrong, said):
    assert right in RIGHT[blank]
    bodies = dict([OTHER_WAYS[2]]) | {blank: RIGHT[blank].replace(right, wrong)}
    problems = dict(zip(RIGHT, (mark.problem for mark in marks_with(**bodies)), strict=True))
    assert said in problems.pop(blank) and not any(problems.values())


@given(st.lists(st.integers(1, 50), min_size=2, max_size=30).map(np.array))
def test_a_huffman_tree_is_within_one_turn_of_the_entropy(counts):
    p = counts / counts.sum()
    turns = steps.total_turns(steps.huffman_tree(counts), counts) / counts.sum()
    assert -1e-9 <= turns + p @ np.log2(p) < 1


def test_the_tree_is_drawn_as_it_is_and_what_is_no_tree_gets_advice():
    [axes] = draw_tree([(1, 2), (3, 0)], ["$a$", "b", "c"], [5, 1, 2]).axes
    depths = {text.get_text(): text.get_position()[1] for text in axes.texts}
    assert depths == {"8": 0, "$a$\n5": 1, "3": 1, "b\n1": 2, "c\n2": 2}
    for children in (None, [(1, 2)], [(1, 3), (2, 0)]):
        with pytest.raises(nnlm.NnlmError, match="check"):
            draw_tree(children, "abc", [5, 1, 2])


@pytest.fixture
def work(cli, here):
    """With both parts, and only part one filled in."""
    cli("assignment", "init", "work")
    fill_blanks("work")
    cli("assignment", "init", "work", "--part", 2)
    return here / "work"


def test_the_commands_know_which_part_they_were_given(work, cli, here):
    assert cli("assignment", "check", work, status=1).out.endswith("0 of 8 blanks are right.\n")
    assert "5 of 5" in cli("assignment", "check", work / "exercises.py").out
    assert "not filled in" in cli.refuses("assignment", "train", work, "--data", "sample")
    assert "part 2" in cli.refuses("assignment", "train", work / "exercises.py", "--arch", "cbow")
    (work / "exercises2.py").write_text(filled(SOURCE, context_vector="return 0 * embeddings[0]"))
    (here / "work/other").mkdir()
    (here / "work/other/any.py").write_text(
        filled(SOURCE).replace("sum(losses)", "2 * sum(losses)")
    )
    cli("assignment", "grade", work)
    rows = list(csv.DictReader((here / "marks.csv").read_text().splitlines()))
    columns = ("blanks_right", "hidden_state", "context_vector", "rest")
    assert [[row[column] for column in columns] for row in rows] == [
        ["5", "right", "", "right"],
        ["7", "", "wrong", "right"],
        ["8", "", "right", "wrong"],
    ]
    cli("assignment", "grade", work / "other", "--csv", "marks.csv")


@pytest.mark.long
def test_the_readme_runs(work, cli, monkeypatch, tiny_file):
    (work / "exercises2.py").write_text(filled(SOURCE))
    monkeypatch.chdir(work)
    monkeypatch.setenv("NNLM_DATA", str(tiny_file))
    monkeypatch.syspath_prepend(work)
    lines = re.findall(r"(?m)^ {7}(.*)", (work / "README2.md").read_text())
    for command in (line for line in lines if line.startswith("nnlm ")):
        cli(*shlex.split(command)[1:])
    exec("\n".join(line for line in lines if not line.startswith("nnlm ")), {})
    assert {"tree.png", "times.png", "curves.png"} <= {path.name for path in work.iterdir()}


def test_answers_in_float64_serve_a_model_in_float32():
    wide = {"context_backward": OTHER_WAYS[6][1]}
    wide["negative_sampling"] = "return path_loss(x, rows, np.eye(len(rows))[0])"
    theirs = module_of(filled(SOURCE, **wide))
    options = {"arch": theirs.MyCBOW, "output_layer": theirs.MyNegativeSampling}
    assert run_check("dtype", Subject("arch", options)).verdict == "ok"


def test_their_tree_trains_as_ours_does_and_resumes(work, cli, tiny_file):
    (work / "exercises2.py").write_text(filled(SOURCE))
    train = ["assignment", "train", work, "--data", tiny_file, "--seed", 1, "--epochs", 2]
    with patch.object(Console, "epoch_ended", lambda *_: signal.raise_signal(signal.SIGTERM)):
        cli(*train, "--output-layer", "hs", status=128 + signal.SIGTERM)
    cli("assignment", "train", work, "--resume", "checkpoint.h5")
    theirs = nnlm.load("model.h5", [module_of(filled(SOURCE)).MyHierarchicalSoftmax])
    ours = nnlm.train(tiny_file, output_layer="hs", freeze="output_row_bias", epochs=2, seed=1)
    assert worst_difference(theirs, ours) < 1e-12


def notebook(is_filled):
    book = nbformat.reads(notebook_text(PART_TWO), 4)
    blanks = [cell for cell in book.cells if cell.source.endswith(RAISE)]
    for cell, body in zip(blanks, RIGHT.values(), strict=True):
        if is_filled:
            cell.source = filled(cell.source, numerical_gradient=body)
    return book


def outputs_of(book):
    NotebookClient(book, allow_errors=True).execute()
    return [output for cell in book.cells for output in cell.get("outputs", ())]


def test_no_answer_is_in_the_starter():
    given = notebook_text(PART_TWO) + SOURCE + (STARTER / "README2.md").read_text()
    for body in RIGHT.values():
        longest = max(textwrap.dedent(body).splitlines(), key=len).strip()
        assert longest not in given


def test_the_blank_notebook_gives_advice_and_no_traceback(here):
    errors = [output for output in outputs_of(notebook(False)) if output.output_type == "error"]
    assert len(errors) == 8 and all(len(error.traceback) == 1 for error in errors)
    assert all(re.search("not filled in|NotImplemented", error.traceback[0]) for error in errors)


@pytest.mark.long
def test_the_filled_notebook_runs_offline_and_is_marked(cli, here, monkeypatch, tiny_file):
    monkeypatch.setenv("NNLM_DATA", str(tiny_file))
    book = notebook(True)
    for cell in book.cells:
        cell.source = re.sub(r"\((MyCBOW|MySkipGram), \d+\)", r"(\1, 1)", cell.source)
    outputs = outputs_of(book)
    assert [output for output in outputs if output.output_type == "error"] == []
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 3
    assert "8 of 8 blanks are right." in json.dumps(outputs)
    nbformat.write(notebook(True), "exercises2.ipynb")
    assert "8 of 8 blanks are right." in cli("assignment", "check", "exercises2.ipynb").out
