"""Defaults that give the right result, and arguments that are neither dropped nor misread."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import nnlm
from nnlm.checks.plugins.conformance import run_checks
from nnlm.model.gradients import Rows, dense
from tests.support import worst_difference


def test_a_named_seed_repeats_word2vec(cli, tiny_file, monkeypatch):
    for module in ("nnlm.training.protocol", "nnlm.cli.train"):
        monkeypatch.setattr(f"{module}.usable_cores", lambda: 2)
    train = ["train", "--data", tiny_file, "--arch", "skipgram"]
    for name in ("a.h5", "b.h5"):
        assert "On one thread, so that the seed" in cli(*train, "--seed", 1, "--save", name).err
    assert worst_difference(nnlm.load("a.h5"), nnlm.load("b.h5")) == 0
    assert nnlm.train(tiny_file, arch="cbow", seed=1).settings["threads"] == 1
    for more in ([], ["--seed", 1, "--threads", 2]):
        said = cli(*train, *more).err
        assert "On 2 threads, so this run cannot be repeated" in said and "Seed " not in said


def test_text_is_shuffled_and_a_data_set_is_not(tiny):
    text = [list("abcdefg")] * 99
    assert nnlm.train(text).settings["shuffle"] and not nnlm.train(tiny).settings["shuffle"]
    assert not nnlm.train(text, shuffle=False).settings["shuffle"]


def test_every_data_is_read_and_found_again_on_resuming(cli, here):
    (here / "a.txt").write_text("one two three four\n" * 99)
    (here / "b.txt").write_text("five six seven eight\n" * 99)
    cli("train", "--data", "a.txt", "--data", "b.txt", "--checkpoint", "run.h5")
    model = nnlm.train(resume="run.h5")
    assert len(model.vocab) == 10 and model.data["name"] == "a.txt, b.txt"
    assert nnlm.train([Path("a.txt"), Path("b.txt")]).vocab == model.vocab
    assert "Only texts" in cli.refuses("train", "--data", "a.txt", "--data", "sample")
    assert "input" in cli.refuses("train", "--data", "a.txt", "--data", "b.txt", "--save", "b.txt")
    assert "empty" in cli.refuses("train", "--data", "")


@pytest.mark.parametrize(
    "option", [{"min_count": 3}, {"tokeniser": "lower"}, {"encoding": "latin-1"}, {"column": "a"}]
)
def test_options_for_text_are_refused_with_a_data_set(option, tiny):
    with pytest.raises(nnlm.NnlmError, match=f"{next(iter(option))} applies to text"):
        nnlm.train(tiny, **option)


@pytest.mark.parametrize("as_rows", [False, True])
def test_two_gradients_of_one_array_add(as_rows):
    """Finite differences see both uses of the embeddings."""

    @dataclass(frozen=True)
    class Tied:
        def initialise(self, spec):
            return {}

        def forward(self, arrays, hidden, targets, rng):
            table = arrays[nnlm.EMBEDDINGS]
            miss = hidden - table[targets]
            rows = Rows(targets, -2 * miss)
            gradient = rows if as_rows else dense(rows, table)
            return float(np.sum(miss**2)), lambda: (2 * miss, {nnlm.EMBEDDINGS: gradient})

    # With nothing to push wrong words away, all its vectors meet in one point.
    failed = [each.check for each in run_checks(Tied(), numhid2=4) if each.verdict == "FAIL"]
    assert failed == ["right target"]
