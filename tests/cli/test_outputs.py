"""An output never loses what a file holds, whichever command or function writes it."""

import os
import shutil
import subprocess

import click
import h5py
import numpy as np
import pytest

import nnlm
from nnlm import matfile, plots
from nnlm.cli import nnlm as root
from nnlm.experiments import run_sweep
from tests.support import NNLM, fill_blanks, worst_difference

SMALL = "--data tiny.mat --numhid2 4 --seed 1"
# Each output of each command: how it is typed, a name for it, and the kind that it writes.
OUTPUTS = [
    (f"train {SMALL} --save", "x.h5", "model"),
    (f"train {SMALL} --save", "x.mat", "model for Octave"),
    (f"train {SMALL} --save", "x.vec", "vectors"),
    (f"train {SMALL} --checkpoint", "x.h5", "model"),
    (f"assignment train work {SMALL} --save", "x.h5", "model"),
    ("assignment grade work --csv", "x.csv", "marks"),
    ("convert m.h5", "x.h5", "model"),
    ("convert m.h5", "x.mat", "model for Octave"),
    ("convert m.h5", "x.txt", "vectors"),
    ("convert m.h5", "x.bin", "vectors"),
    ("convert m.h5", "x.tsv", "vectors"),
    ("convert tiny.mat", "x.mat", "data"),
    ("prepare corpus.txt", "x.mat", "data"),
    ("predict m.h5 life in new --csv", "x.csv", "predictions"),
    ("score m.h5 corpus.txt --words --csv", "x.csv", "scores"),
    ("nearest m.h5 day --csv", "x.csv", "neighbours"),
    ("sweep --data tiny.mat --grid numhid2=4 --seed 1 --jobs 1 --csv", "x.csv", "sweep"),
    ("sweep --data tiny.mat --grid seed=1 --jobs 1 --csv s.csv --plot", "x.png", "picture"),
    ("quiz --data tiny.mat --epochs 1 --jobs 1 --out", "x.html", "report"),
    ("plot curves m.h5 --out", "x.svg", "picture"),
    ("plot map m.h5 --top 9 --out", "x.png", "picture"),
    ("plot neighbours m.h5 day --out", "x.gif", "picture"),
    ("plot next m.h5 life in new --out", "x.png", "picture"),
]
INPUT_OPTIONS = {"--resume", "--analogies", "--pairs", "--words-from"}


@pytest.fixture(scope="module")
def others(tmp_path_factory, sample_model, tiny_file):
    """The content of files that users have, by kind."""
    folder = tmp_path_factory.mktemp("others")
    made = {"model": "m.h5", "model for Octave": "m.mat", "vectors": "m.vec"}
    for name in made.values():
        sample_model.save(folder / name)
    plots.save(plots.curves(sample_model), folder / "p.png")
    with h5py.File(folder / "theirs.h5", "w") as file:
        file["readings"] = np.arange(9)
    with open(folder / "workspace.mat", "wb") as file:
        matfile.write(file, {**matfile.read(tiny_file), "results": np.ones((2, 2))})
    made |= {"picture": "p.png", "HDF5": "theirs.h5", "workspace": "workspace.mat"}
    contents = {kind: (folder / name).read_bytes() for kind, name in made.items()}
    return contents | {
        "data": tiny_file.read_bytes(),
        "Octave's model": contents["model for Octave"].replace(b"by nnlm", b"by them"),
        "book": b"Chapter 1\nIt was a dark night.\n",
        "table": b"alice 1.5 -2\nbob 3 4\n",
        "page": b"<!doctype html><title>Mine</title>",
        "predictions": b"word,probability\r\nyork,0.9\r\n",
        "annotated": b"word,probability,my remark\r\nyork,0.9,good\r\n",
    }


@pytest.fixture
def inputs(cli, here, sample_model_file, tiny_file):
    shutil.copy(sample_model_file, "m.h5")
    shutil.copy(tiny_file, "tiny.mat")
    (here / "corpus.txt").write_text("some words of my own\n" * 99)
    cli("assignment", "init", "work")
    fill_blanks("work")


def commands(group=root, prefix=""):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        yield prefix + name, command
        if isinstance(command, click.Group):
            yield from commands(command, f"{prefix}{name} ")


def test_every_output_of_every_command_is_walked():
    found = 0
    for name, command in commands():
        flags = {param.opts[-1] for param in command.params}
        for param in command.params:
            is_option, flag = isinstance(param, click.Option), param.opts[-1]
            if (param.metavar or "").startswith("FILE" if is_option else "OUT"):
                if flag in (*INPUT_OPTIONS, "--plugin"):
                    continue
                typed = [line for line, *_ in OUTPUTS if line.startswith(name + " ")]
                assert any(line.endswith(flag) or not is_option for line in typed), (name, flag)
                assert "--force" in flags, name
                found += 1
    assert found >= 13


@pytest.mark.parametrize(("typed", "name", "kind"), OUTPUTS)
def test_only_the_same_kind_is_replaced(typed, name, kind, cli, here, inputs, others):
    before = {*os.listdir(), name}
    for other, content in others.items():
        if other != kind:
            (here / name).write_bytes(content)
            assert f"Cannot write {name}: it exists" in cli.refuses(*typed.split(), name), other
            assert (here / name).read_bytes() == content and set(os.listdir()) == before
    cli(*typed.split(), name, "--force")
    assert (here / name).read_bytes() != content
    written = set(os.listdir())
    assert "is now in" not in cli(*typed.split(), name).err  # a repeat works, and loses nothing
    assert set(os.listdir()) - written <= {"model-2.h5"}  # a run with no --save takes a new name
    if kind in others and typed != "convert m.h5":  # which might write the same model again
        (here / name).write_bytes(others[kind])
        moved = here / name.replace(".", "-old.")
        said = moved.name in cli(*typed.split(), name).err
        assert (moved if said else here / name).read_bytes() == others[kind]


def test_an_empty_file_is_replaced_and_an_input_never_is(cli, here, inputs):
    (here / "x.h5").touch()
    cli("convert", "m.h5", "x.h5")
    os.rename("tiny.mat", "data.mat")  # found without being named
    assert "also an input" in cli.refuses(
        "sweep", "--grid", "seed=1", "--csv", "data.mat", "--force"
    )
    assert "also an input" in cli.refuses("nearest", "m.h5", "day", "--csv", "m.h5", "--force")
    assert "empty" in cli.refuses("nearest", "m.h5", "day", "--csv", "")


def test_the_courses_own_data_is_kept(cli, course_data):
    shutil.copyfile(course_data, "data.mat")
    assert "course's own" in cli.refuses("convert", "sample", "data.mat")


@pytest.mark.parametrize("notes", ["my notes\n", "word\tcount\n" * 3])
def test_the_labels_beside_a_tsv_are_guarded_too(notes, cli, here, inputs):
    for _ in range(2):  # before the vectors exist, and after
        (here / "v_metadata.tsv").write_text(notes)
        assert "Cannot write v" in cli.refuses("train", *SMALL.split(), "--save", "v.tsv")
        assert (here / "v_metadata.tsv").read_text() == notes
        cli("convert", "m.h5", "v.tsv", "--force")


def test_python_follows_the_same_rule(here, sample_model, tiny):
    writers = {
        "a.h5": sample_model.save,
        "a.mat": sample_model.save,
        "a.txt": sample_model.save,
        "b.h5": lambda path, **force: nnlm.train(tiny, checkpoint=path, **force),
        "b.mat": lambda path, **force: nnlm.prepare([list("abcde")] * 99, path, **force),
        "a.png": lambda path, **force: plots.save(plots.curves(sample_model), path, **force),
        "a.csv": run_sweep(tiny, {"seed": [1]}, folder=None, jobs=1).write_csv,
    }
    for name, write in writers.items():
        (here / name).write_text("Chapter 1\nMine.\n")
        with pytest.raises(nnlm.NnlmError, match="overwrite=True"):
            write(name)
        assert (here / name).read_text() == "Chapter 1\nMine.\n"
        write(name, overwrite=True)
        write(name)


@pytest.mark.parametrize("more", ["", "--trainer adam --learning-rate 0.3 --patience 99"])
def test_one_file_can_be_both_checkpoint_and_model(more, cli, inputs):
    train = ["train", "--data", "tiny.mat", "--seed", 1, "--validate-every", 3, *more.split()]
    cli(*train, "--save", "one.h5")
    cli(*train, "--checkpoint", "x.h5", "--save", "./x.h5")
    assert worst_difference(nnlm.load("x.h5"), nnlm.load("one.h5")) == 0
    assert nnlm.load("x.h5").history.test_ce == nnlm.load("one.h5").history.test_ce
    for epochs in (2, 3):
        cli("train", "--resume", "x.h5", "--epochs", epochs, "--save", "x.h5")
    cli(*train, "--epochs", 3, "--save", "three.h5")
    resumed, whole = nnlm.load("x.h5"), nnlm.load("three.h5")
    assert worst_difference(resumed, whole) == 0 and resumed.history.epochs == whole.history.epochs
    assert "both" in cli.refuses(*train, "--checkpoint", "x.mat", "--save", "x.mat")


def test_a_killed_command_leaves_no_placeholder(here, tiny_file):
    command = [*NNLM, "sweep", "--data", tiny_file, "--grid", "epochs=1,9999", "--jobs", "1"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        assert b"validation CE" in process.stderr.readline()
        process.kill()
    assert os.listdir() == ["nnlm-runs"]
