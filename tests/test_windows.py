"""What can be shown of Windows on any system."""

import os
import subprocess
import sys
from types import SimpleNamespace

import oslex
import pytest

import nnlm
from nnlm.cli import main
from tests.support import ROOT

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
