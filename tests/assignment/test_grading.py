import csv
import os
import shutil
import signal
import subprocess
import sys

import pytest

from nnlm.assignment import grading
from tests.support import (
    PATIENCE,
    RIGHT_ANSWERS,
    edit,
    fill_blanks,
    octave_solution,
    python_port,
    require_octave,
    shared,
)


def test_a_class_is_marked_blank_by_blank(cli, here):
    def exercises(name, first=RIGHT_ANSWERS[0]):
        cli("assignment", "init", here / "class" / name)
        fill_blanks(here / "class" / name, [first, *RIGHT_ANSWERS[1:4]])

    exercises("=cmd()")
    exercises("crash", "__import__('os').abort()")
    exercises("loop", "sum(iter(int, 1))")
    exercises("syntax", "1 +* 2")
    (here / "class/nothing").mkdir()
    python_port(here / "class/port")
    octave_solution(here / "class/zipped/assignment2")
    twice = octave_solution(here / "class/two errors")  # each stops Octave, and hides the rest
    edit(twice, "hid_to_output_weights' * hidden", "hid_to_output_weights * hidden")
    edit(twice, "state * back_propagated_deriv_1'", "state * back_propagated_deriv_1")

    ran = cli("assignment", "grade", "class", "--timeout", 6, status=3)
    assert "no sandbox" in ran.err and "zipped: 5 of 5" in ran.out
    _, *rows = csv.reader((here / "marks.csv").read_text().splitlines())
    marks = {name: count + "".join(c[0] for c in row[:-2]) for name, count, *row in rows}
    assert marks == {
        "'=cmd()": "4rrrrur",
        "crash": "nrrrur",
        "loop": "nrrrur",
        "nothing": "nnnnnn",
        "port": "5rrrrrr",
        "syntax": "wnnnnn",
        "two errors": "3rwwrrr",
        "zipped": "5rrrrrr",
    }
    assert "nothing: not checked" in ran.out and "loop: 3 right, 1 unfilled, 1 not" in ran.out
    assert "within 6 s" in rows[2][-2] and "line" in rows[5][-2]
    assert not list((here / "class").rglob("__pycache__"))


def test_the_shared_class_loses_no_blank(cli, here):
    require_octave()
    cli("assignment", "grade", shared("cases/class"), status=3)
    rows = csv.DictReader((here / "marks.csv").read_text().splitlines())
    counts = {row["student"]: row["blanks_right"] for row in rows}
    assert counts.pop("name_reused_later") == counts.pop("stale_cell_below") == ""
    assert list(counts.values()) == ["5"] * 9


@pytest.mark.parametrize(
    ("export", "marks"),
    [
        ("blackboard", "5,5,5"),
        ("canvas_anonymous", "5,5"),
        ("gradescope", "5,5"),
        ("sections", "5,3,3,5"),
        ("attempts", "3,5,5,3"),
        ("as_python_runs_it", ",4,,5,5"),
    ],
)
@pytest.mark.long
def test_the_shared_exports(export, marks, cli, here):
    if export in ("blackboard", "canvas_anonymous"):
        require_octave()
    cli("assignment", "grade", shared(f"cases/exports/{export}"), status=None)
    rows = csv.DictReader((here / "marks.csv").read_text().splitlines())
    assert ",".join(row["blanks_right"] for row in rows) == marks


def test_our_own_failure_is_not_checked_and_accents_survive_excel(cli, here, monkeypatch):
    cli("assignment", "init", "class/Zoë")
    monkeypatch.setattr(grading, "mark", lambda *_: 1 / 0)
    for _ in range(2):  # the second time, the table is known as ours
        cli("assignment", "grade", "class", "--csv", "m.csv", status=3)
    table = (here / "m.csv").read_bytes()
    assert table.startswith(b"\xef\xbb\xbf") and "\nZoë,,not checked".encode() in table
    assert b"nnlm itself failed" in table


def test_each_attempt_gets_a_row_that_names_its_file(cli, here):
    cli("assignment", "init", "class/ann")
    fill_blanks("class/ann", RIGHT_ANSWERS[:4])
    shutil.copy("class/ann/exercises.py", "class/ann/exercises (1).py")
    fill_blanks("class/ann", RIGHT_ANSWERS[4:])
    cli("assignment", "grade", "class")
    rows = csv.DictReader((here / "marks.csv").read_text().splitlines())
    assert [(row["files"], row["blanks_right"]) for row in rows] == [
        ("ann/exercises (1).py", "4"),
        ("ann/exercises.py", "5"),
    ]
    assert "Name the one" in cli("assignment", "check", "class/ann", status=3).out


def test_check_shows_prints_and_gets_past_a_program_that_never_ends(cli, here):
    cli("assignment", "init", "work")
    fill_blanks("work", [f"print('in', 'blank') or {RIGHT_ANSWERS[0]}", *RIGHT_ANSWERS[1:]])
    assert "in blank" in cli("assignment", "check", "work", "--debug").out
    with open("work/exercises.py", "a") as file:
        file.write("breakpoint()\nwhile True:\n    pass\n")
    out = cli("assignment", "check", "work", "--timeout", 3 * PATIENCE).out
    assert "in blank" in out and "5 of 5" in out


def test_check_takes_an_octave_folder(cli, here):
    edit(octave_solution(here / "s"), "sum(back_propagated_deriv_1, 2)", "zeros(200, 1)")
    out = cli("assignment", "check", "s", status=1).out
    assert "FAIL  4." in out and "not filled in" in out and "4 of 5" in out


def test_damage_outside_octaves_blanks_costs_no_blank(cli, here):
    edit(octave_solution(here / "s"), " .* (1 - hidden_layer_state)", "")
    out = cli("assignment", "check", "s", status=1).out
    assert out.count("ok  ") == 5 and "FAIL  the rest" in out


def test_a_row_says_why_its_blanks_were_not_reached(cli, here):
    edit(octave_solution(here / "class/ann"), "(epochs)\n", "(epochs)\nerror('my own');\n")
    assert "my own" in cli("assignment", "grade", "class", status=3).out


def test_without_octave_nobody_is_blamed(cli, here, monkeypatch):
    octave_solution(here / "class/ann")
    monkeypatch.setenv("OCTAVE_EXECUTABLE", sys.executable)
    out = cli("assignment", "check", "class/ann", status=3).out
    assert "cannot start" in out and "FAIL" not in out
    assert "cannot start" in cli("assignment", "grade", "class", status=1).err
    assert not (here / "marks.csv").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals and a named pipe")
@pytest.mark.parametrize("stop", ["SIGTERM", "SIGHUP"])
def test_a_stopped_grader_leaves_no_process_and_no_copy(stop, cli, here):
    cli("assignment", "init", "class/ann")
    os.mkfifo(pipe := here / "alive")
    fill_blanks("class/ann", [f"open({str(pipe)!r}, 'w'), __import__('time').sleep(600)"])
    (here / "tmp").mkdir()
    number = getattr(signal, stop)
    grader = subprocess.Popen(
        [sys.executable, "-m", "nnlm", "assignment", "grade", "class", "--timeout", "600"],
        env={**os.environ, "TMPDIR": str(here / "tmp")},
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),  # the tests may run under nohup
    )
    try:
        with open(pipe) as alive:
            grader.send_signal(number)
            assert grader.wait(60) == 130 and alive.read() == ""
    finally:
        grader.kill()
    assert not list((here / "tmp").iterdir())
