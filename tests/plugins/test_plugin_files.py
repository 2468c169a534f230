"""A plugin in one file, with no package around it."""

import re
import shutil
import sys

import pytest

import nnlm
from nnlm.api.registry import registry
from nnlm.experiments.source_code import source_digest
from tests.support import ROOT

PLAIN = re.search(r"(?s)```python\n(.*?)```", (ROOT / "docs/plugins.md").read_text("utf-8"))[1]
MINE = ["--plugin", "mine.py"]


@pytest.fixture(autouse=True)
def mine(here, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (here / "mine.py").write_text(f"{PLAIN}\n\nclass Helper:\n    def forward(self): ...\n")
    yield here / "mine.py"
    registry.cache_clear()


def test_a_file_is_checked(cli, mine):
    assert cli("plugins", "check", "mine.py").out.startswith("The output layer Plain:\nok")
    assert "Plain  (mine.py)" in cli("plugins", *MINE).out
    mine.write_text(PLAIN.replace("-= 1", "-= 2"))
    assert "FAIL  gradients" in cli("plugins", "check", "mine.py", status=1).out


def test_it_serves_training_resuming_and_every_query_but_only_when_named(cli, tiny_file):
    shutil.copy(tiny_file, ".")
    cli("train", "--data", tiny_file, "--output-layer", "plain", *MINE, "--checkpoint", "m.h5")
    for command in [
        "train --resume m.h5 --epochs 2",
        "train --init m.h5",
        "predict m.h5 life in new",
        "generate m.h5 life in new",
        "nearest m.h5 day",
        "distance m.h5 day could",
        "analogy m.h5 eat ate write",
        "evaluate m.h5",
        "score m.h5 mine.py --words",
        "convert m.h5 m.vec",
        "plot curves m.h5",
        "plot next m.h5 life in new",
    ]:
        assert "--plugin FILE" in cli.refuses(*command.split())
        cli(*command.split(), *MINE)
    assert nnlm.load_plugins("mine.py") == nnlm.load_plugins("mine.py") == ["Plain"]
    assert nnlm.load("m.h5").plugins["output_layer"].name == "Plain"


def test_a_sweep_runs_it_in_other_processes_and_notices_an_edit(cli, mine, tiny_file):
    sweep = ["sweep", "--data", tiny_file, "--grid", "output_layer=softmax,plain", *MINE]
    assert "failed" not in cli(*sweep, "--jobs", 2).out
    assert cli(*sweep).err.count("reused") == 2
    mine.write_text(PLAIN.replace("-= 1", "-= 1 / 0"))
    assert re.search(
        r"Failed: (your plugin|mine.py), line \d+.*ZeroDivision", cli(*sweep, "--jobs", 2).out
    )


def test_hooks_name_a_files_plugins():
    assert nnlm.load_plugins(ROOT / "plugins/example/nnlm_class_softmax.py") == ["classes"]


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("", "defines no class"),
        ("x = 1\nimport absent", "mine.py, line 2: ModuleNotFoundError"),
        ("x = 1\ndef f(:", "SyntaxError.*line 2"),
        ("raise SystemExit(3)", "mine.py, line 1: SystemExit"),
        (
            PLAIN.replace("initialise", "initialize"),
            "Plain is no output layer: it lacks initialise",
        ),
        (PLAIN.replace("Plain", "Softmax"), "the name Softmax is taken by nnlm"),
    ],
)
def test_a_bad_file_gets_one_line(source, said, cli, mine):
    mine.write_text(source)
    assert re.search(said, cli.refuses("plugins", "check", "mine.py"))
    assert "absent.py" in cli.refuses("train", "--plugin", "absent.py")


def test_two_files_of_one_name_each_have_their_own_code(here, mine):
    (here / "other").mkdir()
    (here / "other/mine.py").write_text(PLAIN.replace("Plain", "Other"))

    def digest_of_plain():
        nnlm.load_plugins(mine), nnlm.load_plugins(here / "other/mine.py")
        return source_digest(registry().find("output_layer", "Plain").factory)

    before = digest_of_plain()
    mine.write_text(PLAIN.replace("-= 1", "-= 2"))
    assert digest_of_plain() != before
