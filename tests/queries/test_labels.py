"""Results say what they are."""

import json

import pytest

import nnlm


def test_rankings_are_labelled_and_stay_lists(sample_model):
    for ranking, measure in [
        (nnlm.predict(sample_model, "life in new", 3), "probability"),
        (nnlm.nearest(sample_model, "day", 3), "Euclidean distance"),
        (nnlm.nearest(sample_model, "day", 3, metric="cosine"), "cosine similarity"),
        (sample_model.wv.most_similar("day"), "cosine similarity"),
    ]:
        pairs = [(word, value) for word, value in ranking]
        assert ranking == pairs and repr(ranking) == repr(pairs)
        assert json.dumps(ranking) == json.dumps(pairs)
        assert (
            f">{measure}<" in ranking._repr_html_() and f">{pairs[2][0]}<" in ranking._repr_html_()
        )


@pytest.mark.parametrize(
    ("rule", "measure"),
    [("distance", "distance from write"), ("offset", "cosine with ate - eat + write")],
)
def test_an_analogy_names_its_measure(rule, measure, sample_model):
    result = nnlm.analogy(sample_model, "eat", "ate", "write", rule=rule)
    assert measure in result._repr_html_() and measure in result.answers._repr_html_()


def test_words_in_a_ranking_stay_text():
    vectors = nnlm.Vectors(["<b>", "<script>$x$"], [[1.0, 0], [1, 1]])
    assert "<script>" not in nnlm.nearest(vectors, "<b>")._repr_html_()


def test_an_unknown_word_is_marked_without_a_style():
    model = nnlm.train([["a", "b"]] * 99, numhid1=2, numhid2=2)
    html = nnlm.score(model, "a zork")._repr_html_()
    assert "<u>zork</u>" in html and "<u>a</u>" not in html and "arker" not in html


def test_the_model_and_its_history_name_the_weights_that_were_kept(tiny):
    model = nnlm.train(tiny, learning_rate=5, epochs=30, patience=2, seed=1)
    best = min(model.history.validation, key=lambda point: point.value)
    assert best is not model.history.validation[-1]
    for shown in (model, model.history):
        html = shown._repr_html_()
        assert f"epoch {best.epoch}, batch {best.batch}" in html and f"{best.value:.3f}" in html
