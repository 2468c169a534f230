"""Finding Octave, and what a solution may do in it at no cost."""

import os
import sys

import pytest

from nnlm.assignment.finding import sole_solution
from nnlm.checks.installed_octave import find_octave, octave_command
from nnlm.checks.processes import NoOctaveError
from nnlm.checks.solutions.octave_runner import syntax_error_in
from nnlm.checks.solutions.octave_solution import BLANK_QUANTITIES, blank_findings
from nnlm.checks.solutions.octave_source import repaired
from tests.support import edit, octave_solution

MISMATCH = "'endif' command matched by 'endfor'"
HABITS = r"""
  h = figure('name', 'CE'); subplot(2, 1, 1); plot(1:3, 'r'); hold on; grid on; hist(1:9);
  set(gca, 'fontsize', 9); legend('a'); limits = xlim(); text(limits(2), 1, 'x'); imagesc(eye(2));
  drawnow; print -dpng ce.png; saveas(h, 'ce.png'); close all;
  pause; pause(100); keyboard; n = input('Epochs? '); assert(n == 1);
  while !isempty(input('Word? ', 's')), end
  save results/run/n.mat n; clear n; load results/run/n.mat; assert(n == 1);
  save('-ascii', 'it''s "here".txt', 'n'); assert(load('it''s "here".txt') == 1);
  assert(load('notes/rate.txt') == 0.25); assert(strtrim(fileread('notes/rate.txt')), '0.25');
  assert(isfield(load('C:\Users\me\data.mat'), 'data'));
  csvwrite('logs/ce.csv', 1:3); save ../../../../up.mat n;
"""


def test_habits_cost_nothing_and_leave_nothing(here, monkeypatch):
    (here / "tmp").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(here / "tmp"))
    folder = octave_solution(here / "s")
    (folder / "notes").mkdir()
    (folder / "notes/rate.txt").write_text("0.25\n")
    (model := here / "model.mat").write_text("a night's training")
    edit(folder, "(epochs)\n", f"(epochs){HABITS}save('{model}', 'n');\n")
    before = set(here.rglob("*"))
    blanks, rest = blank_findings(sole_solution(folder), 20)
    outside = [f for f in rest.findings if f.is_wrong or f.quantity not in BLANK_QUANTITIES]
    assert [f for f in blanks if f.problem] + [f for f in outside if f.is_wrong] == []
    assert set(here.rglob("*")) == before and model.read_text() == "a night's training"


@pytest.mark.skipif(sys.platform == "win32", reason="needs a shell script")
@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("#!/bin/sh\necho 'libreadline.so.7: not found' >&2; exit 127", "libreadline.so.7"),
        ("#!/bin/sh\nkill -SEGV $$", "Segmentation fault"),
        ("not a program", "Exec format error"),
    ],
)
def test_an_octave_that_cannot_start_is_quoted(script, said, here, monkeypatch):
    (program := here / "my octave").write_text(script)
    program.chmod(0o755)
    monkeypatch.setenv("OCTAVE_EXECUTABLE", str(program))
    with pytest.raises(NoOctaveError, match=f"cannot start.*{said}"):
        octave_command("1")


def test_a_misspelt_executable_is_not_replaced_by_another(monkeypatch):
    monkeypatch.setenv("OCTAVE_EXECUTABLE", "/no/such/octave")
    with pytest.raises(NoOctaveError, match="OCTAVE_EXECUTABLE is /no/such/octave"):
        find_octave()


@pytest.mark.parametrize(
    ("variable", "place"),
    [
        ("PROGRAMFILES", "GNU Octave/Octave-{}/mingw64/bin/octave-cli.exe"),
        ("LOCALAPPDATA", "Programs/GNU Octave/Octave-{}/mingw64/bin/octave-cli.exe"),
        ("SYSTEMDRIVE", "Octave/Octave-{}/bin/octave-cli.exe"),
        ("HOME", "Applications/Octave-{}.app/Contents/Resources/usr/bin/octave-cli"),
    ],
)
def test_the_newest_installed_octave_is_found(variable, place, here, monkeypatch):
    for version in ("9.4.0", "99.1.0", "100.3.0"):
        (program := here / place.format(version)).parent.mkdir(parents=True)
        program.touch()
    monkeypatch.delenv("OCTAVE_EXECUTABLE", raising=False)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv(variable, str(here))
    monkeypatch.setenv("USERPROFILE", os.environ.get("HOME", ""))  # Windows' name for it
    assert find_octave() == str(program)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("a = b'; x = f(1, ';'); c = d';", "a = b'; x = 7; c = d';"),
        ("x = 1 + ... it's so\n 2 % x = 3\ny = 1", "x = ...\n 7 % x = 3\ny = 1"),
        ("x = (1;\ny = 2;", "x = 7\ny = 2;"),
        ("x = max(x); x == 1; xx = 1;\n%{\nx = 2\n%}\n", None),
    ],
)
def test_only_the_blank_is_replaced(source, expected):
    assert repaired(source, {"x": "7"}) == (expected or source)


@pytest.mark.parametrize("file", ["/tmp/own/a.m", r"C:\Users\J. M\own\a.m"])
@pytest.mark.parametrize(
    ("message", "line", "detail"),
    [  # as Octave 7.3 and then Octave 10.3 said it of the same two files
        ("parse error near line 2 of file {}\n\n  syntax error\n\n>>> x = (1 +;\n", 2, None),
        (f"parse error near line 4 of file {{}}\n\n  {MISMATCH}\n\n>>> endfor\n", 4, MISMATCH),
        ("syntax error near line 2, column 9 in file {}", 2, None),
        (f"{MISMATCH} near line 4, column 0 in file {{}}", 4, MISMATCH),
    ],
)
def test_each_wording_of_a_syntax_error(message, line, detail, file):
    assert syntax_error_in(message.format(file)) == ("a.m", line, detail or "syntax error")


@pytest.mark.parametrize("line", ["pkg load nosuch", "x = zeros(1e9);", "load lost.mat"])
def test_what_this_computer_lacks_is_not_their_fault(line, here):
    edit(octave_solution(here / "s"), "(epochs)\n", f"(epochs)\n{line}\n")
    blanks, rest = blank_findings(sole_solution(here / "s"), 20)
    outside = [f for f in rest.findings if f.is_wrong or f.quantity not in BLANK_QUANTITIES]
    assert not any(finding.is_wrong for finding in blanks + outside)
    assert any(f"line 2: `{line.rstrip(';')}`" in str(f) for f in outside if not f.checked)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a shell script")
@pytest.mark.parametrize("argument", ["s", "--octave"])
def test_parity_checks_nothing_if_octave_cannot_start(argument, cli, here, monkeypatch):
    octave_solution(here / "s")
    (program := here / "broken").write_text("#!/bin/sh\necho 'no libgfortran' >&2; exit 127")
    program.chmod(0o755)
    monkeypatch.setenv("OCTAVE_EXECUTABLE", str(program))
    last = cli("parity", argument, status=3).out.splitlines()[-1]
    assert last.startswith("Not checked: ") and "no libgfortran" in last


@pytest.mark.parametrize(
    ("bias", "status", "said"),
    [
        ("repmat(output_bias(1:250), 1, batchsize)", 0, "stages match Octave"),
        ("repmat(-output_bias(1:250), 1, batchsize)", 1, "output_layer_state subtracts the bias"),
        ("repmat(output_bias, 1, 100)", 1, "nonconformant"),  # the queries give it one case
    ],
)
def test_an_fprop_with_fixed_sizes_is_judged_at_its_own(bias, status, said, cli, here):
    edit(folder := octave_solution(here / "s"), "repmat(output_bias, 1, batchsize)", bias)
    assert said in cli("parity", folder, status=status).out.splitlines()[-1]
