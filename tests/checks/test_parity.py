"""The dumps match; and each fault that other ports have, put into ours, makes them miss."""

import shutil

import numpy as np
import pytest

from nnlm import course, matfile
from nnlm.checks import dumps
from nnlm.checks.own import replay as parity
from nnlm.data.vocabulary import Vocabulary
from nnlm.files.bundled import bundled
from nnlm.model import gradients, maths
from nnlm.model.gradients import Rows
from nnlm.training.compiled import coasting_rows, fused

DUMPS = dumps.Dumps()
affine_backward, load_data, find = maths.affine_backward, course.load_data, Vocabulary.find


@pytest.mark.parametrize("name", DUMPS.names)
def test_each_dump_matches(name):
    results = list(parity.replay(DUMPS[name]))
    assert len(results) >= 6 and [result for result in results if not result.passed] == []


def test_the_dumps_are_not_stale():
    assert not DUMPS.are_stale, "the Octave sources changed: run `make dumps`"


def test_an_edited_source_makes_them_stale(cli, here, monkeypatch):
    shutil.copytree(bundled("reference"), here / "reference")
    (here / "reference/octave/fprop.m").write_text("% edited")
    monkeypatch.setattr(dumps, "bundled", here.joinpath)
    assert "stale" in cli("parity", "-q", status=1).out


def test_a_miss_is_printed_and_fails_the_command(cli, here):
    shutil.copytree(bundled("reference", "dumps"), here / "dumps")
    dump = DUMPS["typical"]
    dump["first_pass"]["CE"] = dump["first_pass"]["CE"] + 1e-11
    with open("dumps/typical.mat", "wb") as file:
        matfile.write(file, {"dump": dump})
    out = cli("parity", "--dumps", "dumps", "-q", status=1).out
    assert "first pass: CE" in out and " 1 miss" in out


def with_part(index, part):
    def backward(x, w, d):
        parts = list(affine_backward(x, w, d))
        parts[index] = part(x, w, d)
        return tuple(parts)

    return backward


def global_maximum(z):
    p = np.exp(z - z.max())
    return p / p.sum(axis=1, keepdims=True)


def overwriting_repeats(array, indices, values):
    array[indices] += values


def c_order_batches(N, data):
    inputs, *rest = load_data(N, data)
    return inputs.reshape(3, -1, order="F").reshape(inputs.shape), *rest


FAULTS = {
    "sign in the logistic": (
        maths,
        "logistic",
        lambda z: 1 / (1 + np.exp(z)),
        "hidden_layer_state",
    ),
    "minus in the logistic": (
        maths,
        "logistic",
        lambda z: 1 / (1 - np.exp(-z)),
        "hidden_layer_state",
    ),
    "bias left out": (maths, "affine", lambda x, w, b: x @ w, "later pass: output_layer_state"),
    "swapped factors": (
        maths,
        "affine_backward",
        with_part(1, lambda x, w, d: d.T @ x),
        "d embed_to_hid",
    ),
    "wrong axis": (
        maths,
        "affine_backward",
        with_part(2, lambda x, w, d: d.sum(axis=1)),
        "d hid_bias",
    ),
    "reshaped, not transposed": (
        maths,
        "affine_backward",
        with_part(0, lambda x, w, d: d @ w.reshape(w.T.shape)),
        "d word_embedding",
    ),
    "C-order embedding": (
        maths,
        "embed",
        lambda E, c: E[c].transpose(0, 2, 1).reshape(len(c), -1),
        "embedding_layer_state",
    ),
    "C-order batches": (course, "load_data", c_order_batches, "batching"),
    "off by one": (
        maths,
        "embed",
        lambda E, c: E[c - 1].reshape(len(c), -1),
        "embedding_layer_state",
    ),
    "first word unknown": (
        Vocabulary,
        "find",
        lambda self, word: find(self, word) or None,
        "query",
    ),
    "repeats not added": (gradients, "add_rows", overwriting_repeats, "d word_embedding"),
    "global maximum": (maths, "softmax", global_maximum, "output_layer_state"),
    "NaN": (
        maths,
        "embed_backward",
        lambda c, d: Rows(c.ravel(), np.nan * d.reshape(c.size, -1)),
        "d word_embedding",
    ),
}


def test_the_suite_runs_the_compiled_paths(monkeypatch):
    train, push = fused.train_halves, coasting_rows._push
    monkeypatch.setattr(fused, "train_halves", lambda *a: train(*a[:-1], 1.001 * a[-1]))
    monkeypatch.setattr(coasting_rows, "_push", lambda *a: push(*a[:-1], 1.001 * a[-1]))
    for case, path in [("typical", "compiled "), ("ngram_hs", "lazy ")]:
        missed = [result.name for result in parity.replay(DUMPS[case]) if not result.passed]
        assert missed and all(name.startswith(path) for name in missed)


@pytest.mark.parametrize("fault", FAULTS)
def test_the_suite_catches(fault, monkeypatch):
    list(parity.replay(DUMPS["one_unit_layers"]))  # compile before anything is replaced
    owner, name, broken, stage = FAULTS[fault]
    monkeypatch.setattr(owner, name, broken)
    with np.errstate(all="ignore"):
        results = [
            r for case in ("dropped_remainder", "huge_scores") for r in parity.replay(DUMPS[case])
        ]
    assert any(stage in result.name and not result.passed for result in results)
