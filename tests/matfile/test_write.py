import io

import numpy as np
import pytest
import scipy.io

from nnlm.matfile import MatFileError, Skipped, mat5, read, write
from tests.matfile.samples import as_mat5, assert_same, cell, load
from tests.support import octave

WORDS = ["the", "café", "", "日本語", "#"]
MODEL = {
    "weights": np.arange(6.0).reshape(2, 3) / 7,
    "bias": np.array([[0.1], [2]], np.float32),
    "ids": np.arange(12, dtype=np.int32).reshape(2, 3, 2),
    "mask": np.array([[True, False]]),
    "vocab": cell(WORDS),
    "inner": {"nothing": np.empty((0, 3))},
}


def test_scipy_reads_it():
    model = scipy.io.loadmat(io.BytesIO(as_mat5({"model": MODEL})), mat_dtype=True)["model"][0, 0]
    for name in ("weights", "bias", "ids", "mask"):
        assert_same(model[name], MODEL[name])
    assert ["".join(word) for word in model["vocab"][0]] == WORDS


def test_octave_reads_it_with_words_whole(tmp_path):
    variables = {"model": MODEL, "emoji": cell(["a😀", "😀", "😀é😀"])}
    (tmp_path / "ours.mat").write_bytes(as_mat5(variables))
    printed = octave(
        r"load ours.mat; printf('%s\n', model.vocab{[2 4]}, emoji{:}); save -binary back", tmp_path
    )
    assert printed.split() == ["café", "日本語", "a😀", "😀", "😀é😀"]
    assert_same(read(tmp_path / "back"), variables)


def test_memory_layout_does_not_matter():
    array = np.arange(12.0).reshape(3, 4)
    variables = load(as_mat5({"a": array.astype(">f8")[::-1, ::2], "row": array[0]}))
    assert_same(variables, {"a": array[::-1, ::2], "row": array[:1]})


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"two words": "x"}, "cannot name a variable"),
        ({"s": {"n" * 64: "x"}}, "cannot name a variable or field"),
        ({"a": np.array([1j])}, "complex128 cannot be written"),
        ({"a": None}, "cannot be written"),
        ({"a": Skipped("range")}, "skipped value"),
        ({"a": "\ud800"}, "not valid Unicode"),
        ({"a": np.zeros(200)}, "2 GiB"),
    ],
)
def test_a_refusal_writes_nothing(variables, cause, tmp_path, monkeypatch):
    monkeypatch.setattr(mat5, "_MAX_ELEMENT_BYTES", 1000)
    path = tmp_path / "out.mat"
    with path.open("wb") as file, pytest.raises(MatFileError, match=f"out.mat: .*{cause}"):
        write(file, {"fine": "x", **variables})
    assert path.read_bytes() == b""
