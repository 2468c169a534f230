"""From an export to each student's work. Nothing here runs their code."""

import zipfile
from pathlib import Path

import pytest

from nnlm import NnlmError
from nnlm.assignment import unpacking
from nnlm.assignment.finding import find_work, is_exercises
from nnlm.assignment.notebook import STARTER, notebook_text
from nnlm.assignment.submissions import students_in

UNTOUCHED = (STARTER / "exercises.py").read_text()
SOLVED = UNTOUCHED.replace("raise NotImplementedError", "return 1", 1)
NOTEBOOK = notebook_text().replace("    raise NotImplementedError", "    return 1", 1)
BLANK_M = "% hidden_layer_state = 1;\nhidden_layer_state = zeros(3, 4);\n"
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


def gathered(here, files):
    unpacking.gather([unpacking.Part(write(here / "ann", files), "ann")], here / "scratch")
    return here / "scratch"


@pytest.mark.parametrize(
    ("files", "students"),
    [
        (["a/x.py", "b.zip", "c.pdf", "marks.csv", ".DS_Store"], ["a", "b.zip", "c.pdf"]),
        (["export/inner/a/x.py", "export/inner/b/x.py", "__MACOSX/x"], ["a", "b"]),
        (["ann/assignment2/fprop.m", "ann/assignment2/train.m"], ["ann"]),
        (["ann/exercises.py", "ann/README.md"], ["ann"]),
        (
            ["w/ann_12_34_fprop.m", "w/ann_12_35_train.m", "w/ann_LATE_7_8_a.py"],
            ["ann_12", "ann_7"],
        ),
        (
            [
                "Zoe\u0308 Li_9_assignsubmission_file_/a.py",
                "Zoë Li_9_assignsubmission_onlinetext_/b",
            ],
            ["Zoë Li_9"],
        ),
        (["am/a_1_2_x.py", "am/b_3_4_x.py", "late/x.py"], ["a_1", "b_3", "late"]),
    ],
)
def test_every_entry_belongs_to_one_student(files, students, here):
    write(here / "class", dict.fromkeys(files, ""))
    assert list(students_in(here / "class", here)) == students


def test_a_starter_in_the_wrapper_does_not_make_it_one_student(here):
    write(here / "class/all", {"exercises.py": UNTOUCHED, "ann/x.py": "", "bob.zip": {"x.py": ""}})
    assert list(students_in(here / "class", here)) == ["ann", "bob.zip", "exercises.py"]
    write(here / "class/all", {"exercises.py": SOLVED})
    assert list(students_in(here / "class", here)) == ["all"]


def test_the_whole_class_may_be_one_zip(here):
    write(here, {"in/all.zip": {"all/ann/x.py": "", "all/bob.zip": {"x.py": ""}}})
    for path in ("in", "in/all.zip"):
        assert list(students_in(here / path, here)) == ["ann", "bob.zip"]


@pytest.mark.parametrize(
    ("files", "text"),
    [
        ({"exercises.py": UNTOUCHED, "exercises (1).py": SOLVED}, SOLVED),
        ({"exercises.py": UNTOUCHED, "a.zip": {"b.zip": {"deep/mine.py": SOLVED}}}, SOLVED),
        ({"exercises.py": SOLVED, "copy.py": SOLVED, "old/exercises.py": SOLVED + "#"}, SOLVED),
        ({"exercises.ipynb": notebook_text(), "exercises (2).ipynb.json": NOTEBOOK}, NOTEBOOK),
        ({"starter.zip": {"fprop.m": BLANK_M}, "a/b/fprop.m": SOLVED_M}, SOLVED_M),
        ({"fprop.m": BLANK_M, "fprop (1).m": SOLVED_M}, SOLVED_M),
        ({"fprop-1.m": SOLVED_M, "train-1.m": ""}, SOLVED_M),
        ({"fprop.m": BLANK_M, "py/net.py": "def fprop(): 0", "py/main.py": ""}, "def fprop(): 0"),
        ({"tsne.py": "", "lm.py": " def compute_activations"}, " def compute_activations"),
    ],
)
def test_the_solved_copy_is_found(files, text, here):
    assert find_work(gathered(here, files)).read_text() == text


def test_a_students_own_notebook_is_a_port_whatever_its_name(here):
    assert not is_exercises(find_work(write(here, {"exercises.ipynb": OWN_NOTEBOOK})))


def test_nothing_is_unpacked_outside_the_scratch_folder(here):
    names = ["../../up.py", "..\\..\\back.py", f"{here}/rooted.py", "C:/drive.py"]
    scratch = gathered(here, {"a.zip": dict.fromkeys(names, "")})
    files = list(here.rglob("*.py"))
    assert len(files) == 4 and all(path.is_relative_to(scratch) for path in files)


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"a.zip": {"b.zip": {"big": "0" * 1_100_000}}}, "more than 1 MB"),
        ({"a.zip": dict.fromkeys("abcdef", "")}, "5 files"),
        ({"a.zip": "no zip"}, "a.zip is damaged"),
        ({"fprop.m": SOLVED_M, "fprop (1).m": SOLVED_M + "%"}, "two versions"),
    ],
)
def test_what_cannot_be_gathered_is_refused(files, said, here, monkeypatch):
    monkeypatch.setattr(unpacking, "STUDENT_LIMITS", unpacking.Limits(1, 5))
    with pytest.raises(NnlmError, match=said):
        gathered(here, files)
    assert sum(path.stat().st_size for path in Path("scratch").rglob("*")) < 1_050_000
