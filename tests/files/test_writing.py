import csv
import itertools
import os
import subprocess

import pytest

import nnlm
from nnlm.files.tables import write_csv
from nnlm.files.writing import FileKind, atomic_write, write_unused
from tests.support import NNLM, link, write_bytes

ANYTHING = FileKind("anything", lambda path: True)


def test_a_failed_write_leaves_the_old_file_and_no_litter(here):
    (here / "file").write_text("old")
    with (
        pytest.raises(nnlm.NnlmError, match="Cannot write file: No space"),
        atomic_write("file", ANYTHING) as file,
    ):
        file.write(b"half")
        raise OSError(28, "No space left on device")
    assert os.listdir() == ["file"] and (here / "file").read_text() == "old"


def test_writing_keeps_links_and_permissions(here):
    (here / "real").touch(mode=0o600)
    link("link", "real")
    with atomic_write("link", ANYTHING) as file:
        file.write(b"new")
    assert (here / "link").is_symlink() and (here / "real").read_text() == "new"
    assert (here / "real").stat().st_mode & 0o777 == 0o600


def test_an_unused_name_overwrites_nothing(here):
    (here / "model.h5").write_text("mine")
    assert write_unused("model.h5", lambda path: path.write_text("new")).name == "model-2.h5"
    assert sorted(os.listdir()) == ["model-2.h5", "model.h5"]
    assert (here / "model.h5").read_text() == "mine"


def test_a_full_disk_leaves_the_last_good_checkpoint(cli, here, tiny_file):
    resource = pytest.importorskip("resource")
    cli("train", "--data", tiny_file, "--checkpoint", "run.h5", "--save", "a.h5")
    before = (here / "run.h5").read_bytes()
    room = (here / "a.h5").stat().st_size + 50_000  # for a model, but not for a checkpoint
    result = subprocess.run(
        [*NNLM, "train", "--resume", "run.h5", "--epochs", "2", "--save", "b.h5"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0 and "Warning: Cannot write run.h5" in result.stderr
    assert (here / "run.h5").read_bytes() == before
    assert len(nnlm.load("b.h5").history.epochs) == 2
    assert sorted(os.listdir()) == ["a.h5", "b.h5", "run.h5"]


def test_csv_text_cannot_become_a_formula(here):
    write_csv("t.csv", [["=1+1", "+a", "-a", "@a", "a,b", -1.5]], ANYTHING)
    assert next(csv.reader((here / "t.csv").read_text().splitlines())) == [
        "'=1+1",
        "'+a",
        "'-a",
        "'@a",
        "a,b",
        "-1.5",
    ]


@pytest.mark.filterwarnings("ignore:What .* held")
@pytest.mark.parametrize("before", [None, b"", b"first"])
@pytest.mark.parametrize("moment", range(3))
def test_a_rival_that_saves_at_any_moment_loses_nothing(before, moment, here, monkeypatch):
    """The rival takes the name just before one of our calls that rename a file."""
    kind, calls = FileKind("a file", lambda path: True), itertools.count()
    if before is not None:
        (here / "m.bin").write_bytes(before)

    def with_rival(rename):
        def renaming(*names):
            if next(calls) == moment:
                write_bytes("m.bin", b"theirs", kind)
                saved.append(b"theirs")
            return rename(*names)

        return renaming

    saved = [b"ours", *filter(None, [before])]
    for name in ("link", "replace"):
        monkeypatch.setattr(os, name, with_rival(getattr(os, name)))
    write_bytes("m.bin", b"ours", kind)
    assert sorted(path.read_bytes() for path in here.iterdir()) == sorted(saved)
