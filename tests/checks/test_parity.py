"""The dumps match; and each fault that other ports have, put into ours, makes them miss."""

import inspect
import shutil
import textwrap

import numpy as np
import pytest

from nnlm import course, matfile
from nnlm.checks import dumps
from nnlm.checks.own import replay as parity
from nnlm.data.corpus import Corpus
from nnlm.data.vocabulary import Vocabulary
from nnlm.files.bundled import bundled
from nnlm.model import gradients, maths, ngram, units
from nnlm.model.first_guess import FirstGuess
from nnlm.model.gradients import Rows
from nnlm.model.tying import Tied
from nnlm.training.adam import Adam
from nnlm.training.compiled import coasting_rows, fused, updates
from nnlm_plugins.shared_noise import NCE, SampledSoftmax, SharedNoise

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
    for case, path in [("typical", "compiled "), ("ngram_hs", "compiled ")]:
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


def edited(function, right, wrong):
    """The function with one piece of its source replaced."""
    source, made = textwrap.dedent(inspect.getsource(function)), {}
    assert source.count(right) == 1
    exec(
        "from __future__ import annotations\n" + source.replace(right, wrong),
        function.__globals__,
        made,
    )
    return made[function.__name__]


# The dump, the first stage that must miss, the function, and its right and wrong source.
TEXT_FAULTS = [
    ("sampled", "loss", SharedNoise, "forward", "rng.random()", "rng.random(self.noise)"),
    ("sampled", "loss", SharedNoise, "forward", "[words] - log_expected", "[words]"),
    ("sampled", "loss", SampledSoftmax, "loss", "p[z.hits] = -np.inf", "pass"),
    ("sampled", "loss", SampledSoftmax, "loss", "p *= z.times", "pass"),
    ("sampled", "gradient", SampledSoftmax, "loss", "np.expm1", "np.exp"),
    ("sampled", "loss", SampledSoftmax, "loss", " + z.log_expected", ""),
    ("nce", "loss", SharedNoise, "forward", "self.noise * noise_d", "len(times) * noise_d"),
    ("nce", "gradient", NCE, "loss", "odds *= z.times", "pass"),
    ("nce", "start", FirstGuess, "first_biases", " / spec.counts.sum()", ""),
    ("softmax", "start", FirstGuess, "first_biases", "np.log(", "("),
    *[
        (f"tied_{layer}", "gradient: word_embedding", Tied, "_pass", "ours[EMBEDDINGS]", "_")
        for layer in ("softmax", "sampled", "nce", "ns")
    ],
    ("tied_nce", "gradient: tied", Tied, "_pass", "matmul(hidden.T", "-matmul(hidden.T"),
    ("sampled", "loss", units, "dropout", "1 / (1 - share)", "1"),
    ("sampled", "gradient", ngram.NGram, "_first_layer", "drop(d_embedded)", "d_embedded"),
    ("nce", "gradient", ngram.NGram, "training_forward", "drop(d_hidden)", "d_hidden"),
    ("nce", "adamw:", Adam, "weight_rule", "rate * self.weight_decay", "self.weight_decay"),
    ("nce", "adamw:", Adam, "weight_rule", "self.epsilon * root_scale", "self.epsilon"),
    ("nce", "adamw:", Adam, "bias_rule", "self.decay_biases", "False"),
    ("nce", "adamw_sparing_biases", Adam, "bias_rule", "self.decay_biases", "True"),
    ("nce", "adamw_sparing_biases", Adam, "weight_rule", "1 - progress", "1"),
    ("nce", "cases", Corpus, "_padded_ngrams", "range(n - 1)", "range(1)"),
]


@pytest.mark.parametrize(("case", "stage", "owner", "name", "right", "wrong"), TEXT_FAULTS)
def test_the_text_dumps_catch(case, stage, owner, name, right, wrong, monkeypatch):
    monkeypatch.setattr(owner, name, edited(getattr(owner, name), right, wrong))
    misses = (result for result in parity.replay(DUMPS[f"text_{case}"]) if not result.passed)
    assert next(misses).name.startswith(stage)


def test_the_text_dumps_run_the_compiled_paths(monkeypatch):
    train, step = fused.train_halves, updates._step_range
    monkeypatch.setattr(fused, "train_halves", lambda *a: train(*a[:-1], 1.001 * a[-1]))
    monkeypatch.setattr(updates, "_step_range", lambda *a: step(*a[:-1], a[-1] - 1))
    momentum, adam = {"compiled momentum"}, {"compiled adamw", "compiled adamw_sparing_biases"}
    for case, stages in [
        ("text_softmax", momentum | adam),
        ("text_tied_softmax", momentum | adam),
        ("text_tied_nce", momentum),
    ]:
        assert {
            r.name.partition(":")[0] for r in parity.replay(DUMPS[case]) if not r.passed
        } == stages
