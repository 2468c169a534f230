"""What can be shown of Windows on any system."""

import os
import subprocess
import sys
from types import SimpleNamespace

import oslex
import pytest

import nnlm
from nnlm.cli import main
from tests.support import NNLM, ROOT

WITHOUT_POSIX = """
import os, signal, sys, pytest

sys.modules.update(dict.fromkeys(["resource", "pty", "termios", "tty", "fcntl", "pwd", "grp"]))
for name in ("SIGHUP", "SIGKILL", "SIGALRM", "SIGPIPE", "SIGQUIT", "SIGUSR1", "SIGXFSZ"):
    vars(signal).pop(name, None)
for name in ("mkfifo", "openpty", "geteuid", "killpg"):
    vars(os).pop(name, None)
sys.exit(pytest.main(["--collect-only", "-q", "-p", "no:cacheprovider"]))
"""


@pytest.mark.long
def test_the_tests_are_collected_without_posix():
    command = [sys.executable, "-c", WITHOUT_POSIX]
    ran = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout[-3000:] + ran.stderr


def test_a_question_mark_is_a_word_and_not_a_file_pattern(here, monkeypatch, capsys):
    nnlm.train([["so", "why", "not", "?"]] * 200, seed=1).save("model.h5")
    (here / "x").touch()
    monkeypatch.setattr("click.core.os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["nnlm", "nearest", "model.h5", "?", "-k", "3"])
    with pytest.raises(SystemExit) as ended:
        main()
    assert not ended.value.code and "why" in capsys.readouterr().out


def test_a_printed_command_is_quoted_for_the_shell(cli):
    said = cli("assignment", "init", "R&D work").out
    assert said.endswith(oslex.join(["nnlm", "assignment", "check", "R&D work"]) + "\n")
    assert "check R&D" not in said


def test_redirected_output_is_utf_8_whatever_the_code_page(here):
    nnlm.train(["река течёт"] * 50, preset="course", batchsize=5).save("m.h5")
    env = os.environ | {"PYTHONIOENCODING": "cp1252"}
    ran = subprocess.run([*NNLM, "nearest", "m.h5", "река"], capture_output=True, env=env)
    assert "течёт".encode() in ran.stdout


@pytest.mark.parametrize(
    ("command", "status"), [(["plugins"], 0), (["assignment", "check", "work"], 1)]
)
def test_a_closed_pipe_is_no_error_and_changes_no_verdict(command, status, cli):
    cli("assignment", "init", "work")
    reading, writing = os.pipe()
    os.close(reading)
    ran = subprocess.run([*NNLM, *command], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (ran.returncode, ran.stderr) == (status, b"")


@pytest.mark.parametrize("change", ["replace", "unlink"])
def test_a_file_that_a_scanner_holds_for_a_moment_is_tried_again(
    change, sample_model, here, monkeypatch
):
    real = getattr(os, change)
    tried = []

    def held_at_first(path, *others):
        tried.append(path)
        if tried.count(path) < 3:
            raise PermissionError(13, "The file is being used by another process")
        real(path, *others)

    with monkeypatch.context() as patch:
        patch.setattr(os, change, held_at_first)
        sample_model.save("m.h5")
        sample_model.save("m.h5", overwrite=True)
    assert tried and os.listdir(here) == ["m.h5"]
