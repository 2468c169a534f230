import itertools
import runpy

import pytest
import scipy.io

import nnlm
from tests.support import ROOT


def test_the_file_is_what_its_generator_makes():
    made = runpy.run_path(str(ROOT / "data/make_sample.py"))["make_sample"]()
    saved = scipy.io.loadmat(ROOT / "data/sample.mat", simplify_cells=True)
    assert "Synthetic" in saved["note"]
    assert all((saved["data"][name] == value).all() for name, value in made.items())


@pytest.mark.parametrize(
    ("context", "expected"),
    [
        ("life in new", {"york"}),
        ("the queen wrote", {"her", "the"}),
        ("dogs chase their", {"ball", "kite", "stick"}),
        ("know many nights", {"are", "were"}),
        ("ate his bread", {"yesterday", "then", "because", "when"}),
    ],
)
def test_predictions_are_sensible(context, expected, sample_model):
    assert nnlm.predict(sample_model, context, 1)[0][0] in expected


@pytest.mark.parametrize(
    ("word", "kind"),
    [
        ("could", {"should", "would", "can"}),
        ("happy", {"sad", "tired", "old", "young"}),
        ("days", {"nights", "weeks", "years"}),
        ("bread", {"rice", "fish"}),
        ("he", {"she"}),
        ("dogs", {"cats"}),
    ],
)
def test_neighbours_are_of_a_kind(word, kind, sample_model):
    assert nnlm.nearest(sample_model, word, 1)[0][0] in kind


@pytest.mark.parametrize(
    ("pairs", "least"),
    [
        ("eat ate, write wrote, use used, chase chased, fix fixed, catch caught", 0.7),
        ("king kings, queen queens, boy boys, girl girls, man men, dog dogs", 0.15),
    ],
)
def test_analogies_hold_far_above_chance(pairs, least, sample_model):
    """Chance is 0.01. Plurals score lower, as nothing in the data tells `kings` from `queens`."""
    right = [
        nnlm.analogy(sample_model, a, b, c, rule="offset").answers[0][0] == d
        for (a, b), (c, d) in itertools.permutations(map(str.split, pairs.split(",")), 2)
    ]
    assert sum(right) >= least * len(right)
