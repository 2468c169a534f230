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
        ("the queen wrote", {"her"}),
        ("two dogs chase", {"their"}),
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
        ("water", {"milk", "tea"}),
    ],
)
def test_neighbours_are_of_a_kind(word, kind, sample_model):
    assert nnlm.nearest(sample_model, word, 1)[0][0] in kind


def test_most_analogies_hold(sample_model):
    questions = [
        "boy boys girl girls",
        "king kings queen queens",
        "dog dogs cat cats",
        "year years day days",
        "eat ate drink drank",
        "use used do did",
        "sings sang writes wrote",
        "he his they their",
    ]
    answers = [
        nnlm.analogy(sample_model, *q.split()[:3], rule="offset").answers[0][0] for q in questions
    ]
    assert (
        sum(q.endswith(" " + answer) for q, answer in zip(questions, answers, strict=True)) >= 6
    ), answers
