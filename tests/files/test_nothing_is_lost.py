"""A file of the same kind moves aside, unless the new one holds all that it did."""

import os
import shutil
import signal
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nnlm
from nnlm import matfile
from nnlm.checks import dumps
from nnlm.files.vector_export import write_vectors
from nnlm.files.vector_files import read_vectors
from nnlm.files.writing import FileKind
from tests.support import link, worst_difference, write_bytes

pytestmark = pytest.mark.filterwarnings("always:What .* is now in")
SMALL = {"seed": 1, "numhid1": 3, "numhid2": 4}


class AtFirstStep(nnlm.Listener):
    def stepped(self, run):
        signal.raise_signal(signal.SIGTERM)


def files():
    return sorted(os.listdir())


@given(st.lists(st.sampled_from([b"", b"a", b"b", b"ab"]), max_size=6))
def test_every_content_survives_any_order_of_writes(tmp_path_factory, contents):
    folder = tmp_path_factory.mktemp("writes")
    for content in contents:
        write_bytes(folder / "x.y", content, FileKind("anything", lambda path: True))
        assert (folder / "x.y").read_bytes() == content
    assert {file.read_bytes() for file in folder.iterdir()} | {b""} == {*contents, b""}


@pytest.mark.parametrize("name", ["m.h5", "m.mat", "m.vec", "m.bin", "m.txt", "m.tsv"])
def test_a_model_is_kept_in_every_format(name, here, tiny):
    longer, shorter = (nnlm.train(tiny, epochs=epochs, **SMALL) for epochs in (2, 1))
    longer.save(name)
    old, before = name.replace(".", "-old."), files()
    nnlm.train(tiny, epochs=2, **SMALL).save(name)
    assert files() == before
    with pytest.warns(UserWarning, match=f"What {name} held is now in {old}"):
        shorter.save(name)
    for file, model in [(old, longer), (name, shorter)]:
        assert np.allclose(nnlm.load(file).vectors.matrix, model.vectors.matrix, 1e-6, 0)
    before = files()
    longer.save(name, overwrite=True)
    assert files() == before


def test_a_finished_model_is_kept_from_a_longer_run_and_from_an_edit(here, tiny):
    nnlm.train(tiny, **SMALL).save("m.h5")
    (model := nnlm.train(tiny, epochs=2, **SMALL)).save("m.h5")
    model.hid_bias += 1
    model.save("m.h5")
    assert files() == ["m-old-2.h5", "m-old.h5", "m.h5"]


@pytest.mark.parametrize("first", ["model", "checkpoint"])
def test_a_stopped_run_keeps_the_finished_one(first, here, tiny):
    model = nnlm.train(tiny, checkpoint="m.h5" if first == "checkpoint" else None, **SMALL)
    if first == "model":
        model.save("m.h5")
    with pytest.raises(nnlm.Interrupted):
        nnlm.train(tiny, checkpoint="m.h5", listeners=[AtFirstStep()], **SMALL)
    assert worst_difference(nnlm.load("m-old.h5"), model) == 0


def test_a_model_keeps_an_unfinished_checkpoint_and_vectors_keep_a_network(cli, here, tiny_file):
    with pytest.raises(nnlm.Interrupted):
        nnlm.train(tiny_file, checkpoint="m.h5", listeners=[AtFirstStep()], seed=1)
    unfinished = Path("m.h5").read_bytes()
    cli("train", "--data", tiny_file, "--seed", 1, "--save", "m.h5")
    network = Path("m.h5").read_bytes()
    cli("convert", "m.h5", "v.bin")
    assert "m-old-2.h5" in cli("convert", "v.bin", "m.h5").err
    assert [Path(name).read_bytes() for name in ("m-old.h5", "m-old-2.h5")] == [unfinished, network]


def test_a_runs_own_saves_leave_no_copies(here, tiny):
    class Saver(nnlm.Listener):
        def epoch_ended(self, run):
            run.model.save("latest.h5")

    with warnings.catch_warnings(action="error"):
        nnlm.train(tiny, checkpoint="run.h5", checkpoint_every=0, **SMALL)
        nnlm.train(tiny, resume="run.h5", epochs=3, listeners=[Saver()]).save("latest.h5")
    assert files() == ["latest.h5", "run.h5"]


def test_labels_move_with_their_vectors(here):
    Path("v-old_metadata.tsv").write_text("mine")
    for words in ["ab", "cd"]:
        write_vectors("v.tsv", words, np.eye(2), "projector")
    assert read_vectors("v-old-2.tsv")[0] == ["a", "b"] and read_vectors("v.tsv")[0] == ["c", "d"]
    assert Path("v-old_metadata.tsv").read_text() == "mine"


def test_the_file_behind_a_link_is_kept(here):
    write_vectors("real.vec", "ab", np.eye(2), "word2vec-text")
    link("link.vec", "real.vec")
    write_vectors("link.vec", "cd", np.eye(2), "word2vec-text")
    assert read_vectors("real-old.vec")[0] == ["a", "b"] and Path("link.vec").is_symlink()


def test_another_data_set_is_kept(cli, tiny_file):
    shutil.copy(tiny_file, "data.mat")
    assert "data-old.mat" in cli("convert", "sample", "data.mat").err
    assert Path("data-old.mat").read_bytes() == tiny_file.read_bytes()


def test_dumps_lose_nothing(here, monkeypatch):
    def save(path, **variables):
        with open(path, "wb") as file:
            matfile.write(file, variables)

    def octave_command(code):
        for name in ("random.mat", "typical.mat"):
            save(Path(code.split("'")[1], name), dump=np.ones((1, 1)))
        return [sys.executable, "-c", ""]

    monkeypatch.setattr(dumps, "octave_command", octave_command)
    save("typical.mat", results=np.ones((1, 1)))
    with pytest.raises(nnlm.NnlmError, match="typical.mat: it exists, and is not a dump"):
        dumps.write_dumps(".")
    assert files() == ["typical.mat"]
    save("typical.mat", dump=np.zeros((1, 1)))
    for _ in range(2):
        dumps.write_dumps(".")
    assert files() == ["random.mat", "typical-old.mat", "typical.mat"]
