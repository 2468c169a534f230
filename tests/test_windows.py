"""What can be shown of Windows on any system."""

import os
import re
import shlex
import subprocess
import sys
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import nnlm
from nnlm.cli import main
from nnlm.cli.shell import command_line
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
words = st.lists(st.text("ab é\\\"'%^&|<>()$;*?~=", max_size=8), min_size=1, max_size=4)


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


def on(platform, words):
    with patch("nnlm.cli.shell.sys", SimpleNamespace(platform=platform)):
        return command_line(words)


def through_cmd(line):
    """cmd.exe expands variables, then acts on operators and carets outside quotes."""
    assert not re.search(r"%\w+[%:]", line)
    pieces = line.split('"')
    assert not re.search(r"[&|<>()]", "".join(pieces[::2]))
    pieces[::2] = [re.sub(r"\^(.?)", r"\1", piece) for piece in pieces[::2]]
    return '"'.join(pieces)


def as_arguments(line):
    """Microsoft's rules, from "Parsing C command-line arguments"."""
    arguments, quoted = [""], False
    while line:
        if match := re.match(r'(\\*)"', line):
            pairs, escaped = divmod(len(match[1]), 2)
            line = line[match.end() :]
            doubled = not escaped and quoted and line.startswith('"')
            arguments[-1] += "\\" * pairs + '"' * (escaped or doubled)
            line, quoted = line[doubled:], quoted ^ (not escaped and not doubled)
        elif line[0] == " " and not quoted:
            arguments, line = [*arguments, ""], line[1:]
        else:
            arguments[-1], line = arguments[-1] + line[0], line[1:]
    return arguments


@settings(max_examples=300)
@given(words)
@example(["%PATH%", "a\\%b%\\", 'x"&y', ""])
def test_a_printed_command_gives_back_its_words(words):
    assert as_arguments(through_cmd(on("win32", words))) == words
    assert shlex.split(on("linux", words)) == words


def test_usual_commands_look_usual():
    command = ["nnlm", "--resume", r"C:\runs\a.h5", "--save", "R&D model.h5"]
    assert on("win32", command) == r'nnlm --resume C:\runs\a.h5 --save "R&D model.h5"'
