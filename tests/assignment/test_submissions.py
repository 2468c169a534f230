"""From an export to each student's work. Nothing here runs their code."""

import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnlm.assignment import submissions
from nnlm.assignment.finding import NotOneSolutionError, sole_solution
from nnlm.assignment.submissions import rows_of
from nnlm.assignment.workspace import STARTER, notebook_text
from nnlm.checks.solutions.working_copy import working_copy

UNTOUCHED = (STARTER / "exercises.py").read_text()
SOLVED = UNTOUCHED.replace("raise NotImplementedError", "return 1", 1)
NOTEBOOK = notebook_text().replace("    raise NotImplementedError", "    return 1", 1)
BLANK_M = "function fprop\n% hidden_layer_state = 1;\nhidden_layer_state = zeros(3, 4);\n"
SOLVED_M = BLANK_M + "hidden_layer_state = 1 ./ (1 + exp(-z));\n"
OWN_NOTEBOOK = '{"cells": [{"cell_type": "code", "source": "def fprop(x): pass"}]}'


def write(folder, files):
    """A dictionary as a file's content is a zip of those files."""
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            path.write_text(content)
            continue
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for member, inner in content.items():
                archive.writestr(member, (write(folder / ".in", {"f": inner}) / "f").read_bytes())
    return folder


CONTENTS = {
    ".py": SOLVED,
    ".ipynb": NOTEBOOK,
    "fprop": "function [e, h, p] = ...\n  fprop(x)",
    "train": "function model = train(epochs)",
    "load_data": "function x = load_data(N)",
    ".zip": {"x.py": SOLVED},
}


def export(folder, names):
    contents = (next((c for key, c in CONTENTS.items() if key in name), "") for name in names)
    return write(folder, dict(zip(names, contents, strict=True)))


def rows(here):
    (here / "scratch").mkdir(exist_ok=True)
    return rows_of(here / "class", here / "scratch")


@pytest.mark.parametrize(
    ("files", "names"),
    [
        (["a/x.py", "b.zip", "c.pdf", "marks.csv", ".DS_Store"], ["a", "b.zip", "c.pdf"]),
        (["export/inner/a/x.py", "export/inner/b/x.py", "__MACOSX/x"], ["a", "b"]),
        (["ann/assignment2/fprop.m", "ann/assignment2/train.m"], ["ann"]),
        (["ann/exercises.py", "ann/README.md", "ann/report.pdf", "ann/plots/a.png"], ["ann"]),
        (
            ["w/ann_12_34_fprop.m", "w/ann_12_35_train.m", "w/ann_LATE_7_8_a.py"],
            ["ann_12", "ann_7"],
        ),
        (["Zoe\u0308 Li_9_assignsubmission_file_/a.py"], ["Zoë Li_9"]),
        (
            ["am/a_1_2_x.py", "am/b_3_4_x.py", "late/x.py"],
            ["am/a_1_2_x.py", "am/b_3_4_x.py", "late"],
        ),
        (["PA_2_1001_a.zip", "PA_2_1002_b.zip"], ["PA_2_1001_a.zip", "PA_2_1002_b.zip"]),
        (["2026_03_05_a.py", "2026_03_06_b.py"], ["2026_03_05_a.py", "2026_03_06_b.py"]),
        (["s/ann.py", "s/bob.pdf", "t/x.py"], ["s/ann.py", "s/bob.pdf", "t"]),
        (["s/exercises.py", "s/report.pdf", "t/cy.pdf", "t/di.pdf"], ["s", "t/cy.pdf", "t/di.pdf"]),
        (["s/fprop (1).m", "s/train.m", "t/x.py"], ["s", "t"]),
        (["s/x.py", "s/final/x.py", "t/x.py"], ["s/final", "s/x.py", "t"]),
        (["a/x.py", "a/work.tar.gz", "b/answers.txt", "c.txt"], ["a/work.tar.gz", "a/x.py", "b"]),
    ],
)
def test_every_solution_gets_a_row_with_a_short_name(files, names, here):
    export(here / "class", files)
    assert list(rows(here)) == names


@pytest.mark.parametrize(
    "solutions",
    [
        [["ann_fprop.m", "ann_train.m"], ["anna_fprop.m", "anna_train.m", "anna_load_data.m"]],
        [["a_1_10_fprop.m", "a_1_11_train.m"], ["a_2_12_fprop.m", "a_2_9_train.m"]],
        [["PA_2_1_fprop.m", "PA_2_1_train.m"], ["PA_2_2_fprop.m", "PA_2_2_train.m"]],
        [["bill_1_2_fprop.m"], ["bob_3_4_train.m"]],
        [["fprop (1).m", "train.m"], ["fprop.m", "train.m"]],
        [["fprop-1.m", "train-1.m"]],
    ],
)
def test_octave_files_belong_together_if_they_begin_alike(solutions, here):
    export(here / "class", [name for names in solutions for name in names])
    found = [{file.name for file in row.files} for row in rows(here).values()]
    assert found == list(map(set, solutions))


@given(st.sets(st.from_regex(r"[ab1]{1,2}(_[12]){0,3}[_/]x\.py", fullmatch=True), min_size=1))
def test_no_two_solutions_ever_share_a_row(tmp_path_factory, names):
    export((here := tmp_path_factory.mktemp("export")) / "class", list(names))
    assert sorted(row.files[0].as_posix() for row in rows(here).values()) == sorted(names)


def test_a_copy_has_its_own_files_by_their_own_names_and_nobody_elses(here):
    files = {
        "a_1_2_fprop.py": "def fprop(): 0",
        "a_1_3_train (1).py": "import fprop\ndef train(): 0",
    }
    files |= {"b_4_5_fprop.py": "def fprop(): 1", "c/x.py": SOLVED, "notes.txt": ""}
    write(here / "class", files)
    with working_copy(rows(here)["a_1"].work) as copy:
        assert (copy / "fprop.py").read_text() == "def fprop(): 0"
        assert not {"b_4_5_fprop.py", "c"} & {path.name for path in copy.iterdir()}


def test_a_starter_is_passed_over_only_beside_other_work(here):
    files = {"a/exercises.py": UNTOUCHED, "a/mine.py": SOLVED, "b/exercises.py": UNTOUCHED}
    write(here / "class", files | {"c_1_2_exercises.py": UNTOUCHED, "d.py": SOLVED})
    assert [row.files[0].name for row in rows(here).values()] == [
        *["mine.py", "exercises.py", "c_1_2_exercises.py", "d.py"]
    ]


def test_the_whole_class_may_be_one_zip(here):
    write(here, {"in/all.zip": {"all/ann/x.py": SOLVED, "all/bob.zip": {"x.py": SOLVED}}})
    for path in ("in", "in/all.zip"):
        assert list(rows_of(here / path, here)) == ["ann", "bob.zip"]


def test_names_from_a_mac_read_rightly(here):
    """It writes UTF-8, decomposed, without the flag that says so."""
    path = write(here, {"all.zip": {"Zoe??/x.py": SOLVED, "bob/x.py": SOLVED}}) / "all.zip"
    path.write_bytes(path.read_bytes().replace(b"Zoe??", "Zoe\u0308".encode()))
    assert list(rows_of(path, here)) == ["Zoë", "bob"]


@pytest.mark.parametrize(
    ("files", "text"),
    [
        ({"exercises.py": UNTOUCHED, "exercises (1).py": SOLVED}, SOLVED),
        ({"exercises.py": UNTOUCHED, "deep/er/mine.py": SOLVED}, SOLVED),
        ({"exercises.py": SOLVED, "copy.py": SOLVED, "old/exercises.py": SOLVED + "#"}, SOLVED),
        ({"exercises.ipynb": notebook_text(), "exercises (2).ipynb.json": NOTEBOOK}, NOTEBOOK),
        ({"starter/fprop.m": BLANK_M, "a/b/fprop.m": SOLVED_M}, SOLVED_M),
        ({"fprop.m": BLANK_M, "fprop (1).m": SOLVED_M}, SOLVED_M),
        ({"fprop.m": BLANK_M, "py/net.py": "def fprop(): 0", "py/main.py": ""}, "def fprop(): 0"),
        ({"tsne.py": "", "lm.py": " def compute_activations"}, " def compute_activations"),
    ],
)
def test_the_solved_copy_is_found(files, text, here):
    assert sole_solution(write(here, files)).main.read_text() == text


def test_two_attempts_must_be_told_apart_by_name(here):
    write(here, {"fprop.m": SOLVED_M, "fprop (1).m": SOLVED_M + "%"})
    with pytest.raises(NotOneSolutionError, match="Name the one"):
        sole_solution(here)
    assert sole_solution(here / "fprop (1).m").files == {"fprop.m": here / "fprop (1).m"}


def test_a_students_own_notebook_is_a_port_whatever_its_name(here):
    assert sole_solution(write(here, {"exercises.ipynb": OWN_NOTEBOOK})).kind == "port"


def test_nothing_is_unpacked_outside_the_scratch_folder(here):
    names = ["../../up.py", "..\\..\\back.py", f"{here}/rooted.py", "C:/drive.py"]
    write(here / "class", {"a.zip": dict.fromkeys(names, SOLVED)})
    assert len(rows(here)) == 4
    files = list(here.rglob("*.py"))
    assert len(files) == 4 and all(path.is_relative_to(here / "scratch") for path in files)


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"a.zip": {"b.zip": {"big": "0" * 1_100_000}}}, "more than 1 MB"),
        ({"a.zip": dict.fromkeys("abcdef", "")}, "5 files"),
        ({"a.zip": "no zip"}, "a.zip is damaged"),
        ({"a.tar.gz": ""}, "Only .zip archives"),
    ],
)
def test_what_cannot_be_unpacked_gets_a_row_that_says_so(files, said, here, monkeypatch):
    monkeypatch.setattr(submissions, "STUDENT_LIMITS", (1, 5))
    write(here / "class", files | {"z.py": SOLVED})
    refused, _ = rows(here).values()
    assert said in refused.work
    assert sum(path.stat().st_size for path in Path("scratch").rglob("*")) < 1_050_000
