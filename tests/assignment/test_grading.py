import csv

from tests.support import RIGHT_ANSWERS, edit, fill_blanks, octave_solution, python_port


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

    ran = cli("assignment", "grade", "class", "--timeout", 6)
    assert "no sandbox" in ran.err and "zipped: 5 of 5" in ran.out
    _, *rows = csv.reader((here / "marks.csv").read_text().splitlines())
    marks, lost = {name: "".join(cell[0] for cell in row[:-1]) for name, *row in rows}, "0nnnnnw"
    assert marks == {
        "'=cmd()": "4rrrrur",
        "crash": lost,
        "loop": lost,
        "nothing": lost,
        "port": "5rrrrrr",
        "syntax": lost,
        "two errors": "3rwwrrr",
        "zipped": "5rrrrrr",
    }
    assert "within 6 s" in rows[2][-1] and "line" in rows[5][-1]
    assert not list((here / "class").rglob("__pycache__"))


def test_check_takes_an_octave_folder(cli, here):
    edit(octave_solution(here / "s"), "sum(back_propagated_deriv_1, 2)", "zeros(200, 1)")
    out = cli("assignment", "check", "s", status=1).out
    assert "FAIL  4." in out and "not filled in" in out and "4 of 5" in out


def test_damage_outside_octaves_blanks_costs_no_blank(cli, here):
    edit(octave_solution(here / "s"), " .* (1 - hidden_layer_state)", "")
    out = cli("assignment", "check", "s", status=1).out
    assert out.count("ok  ") == 5 and "FAIL  the rest" in out
