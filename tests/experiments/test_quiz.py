import re

import pytest

import nnlm
from nnlm.experiments import run_quiz
from nnlm.experiments.report import write_report


@pytest.fixture(scope="module")
def quiz(tiny):
    words = [{"should": "<b>", "would": "$a_$"}.get(word, word) for word in tiny.vocabulary.words]
    splits = [corpus.ngrams(4)[:1000] for corpus in (tiny.train, tiny.valid, tiny.test)]
    return run_quiz(nnlm.Dataset.of_ngrams("<script>", words, splits), folder=None, jobs=1)


def test_runs_are_shared_and_a_prefix_equals_the_shorter_run(quiz):
    assert sum(result.model.settings["epochs"] for result in quiz.results.values()) == 155
    history = nnlm.train(quiz.dataset, seed=42, epochs=5, momentum=0.5, dtype="float32").history
    assert quiz.ce_after({"momentum": 0.5}, 5) == (history.train_loss, history.valid_ce)
    assert quiz.result({}).model.settings["dtype"] == "float64"


def test_the_report_is_self_contained_computed_and_escaped(quiz, here):
    write_report(quiz, "quiz.html")
    page = (here / "quiz.html").read_text("utf-8")
    assert set(re.findall(r'(?:src|href)="(\w+):', page)) == {"data"}
    assert "<script" not in page and "<b>" not in page and "&lt;script&gt;" in page
    assert "<td>{:.3f}</td><td>{:.3f}</td>".format(*quiz.ce_after({}, 10)) in page
    assert "he : his :: they" in page and "Left out" in page


@pytest.mark.slow
def test_the_courses_data_gives_the_published_figures(course_data):
    quiz = run_quiz(course_data, folder=None)

    def sizes(a, b):
        return {"numhid1": a, "numhid2": b}

    published = [  # changes, epochs, then training and perhaps validation CE
        ({}, 1, 3.966, 3.310),
        ({}, 10, 2.534, 2.601),
        ({"learning_rate": 0.001}, 1, 4.431),
        ({"learning_rate": 0.001}, 10, 4.378),
        ({"learning_rate": 0.001, "momentum": 0.5}, 1, 4.565),
        ({"learning_rate": 0.001, "momentum": 0.5}, 10, 4.380),
        ({"momentum": 0.5}, 1, 4.405),
        ({"momentum": 0.5}, 10, 2.934),
        (sizes(5, 100), 10, 2.810, 2.830),
        (sizes(50, 10), 10, 3.013, 3.023),
        (sizes(100, 5), 10, 3.222, 3.224),
        ({"momentum": 0}, 5, 3.991, 3.949),
        ({"momentum": 0.5}, 5, 3.323, 3.254),
        ({}, 5, 2.718, 2.718),
    ]
    for changes, epochs, *figures in published:
        assert quiz.ce_after(changes, epochs)[: len(figures)] == pytest.approx(figures, abs=0.05)
    for momentum, epochs, order in [
        (0.9, 1, [0.1, 0.001, 10]),
        (0.9, 10, [0.1, 0.001, 10]),
        (0.5, 1, [10, 0.1, 0.001]),
        (0.5, 10, [0.1, 10, 0.001]),
    ]:
        ces = [
            quiz.ce_after({"learning_rate": rate, "momentum": momentum}, epochs)[0]
            for rate in order
        ]
        assert ces == sorted(ces)
    article = [(8, 64), (8, 256), (32, 64), (32, 256)]
    assert min(article, key=lambda pair: quiz.ce_after(sizes(*pair), 10)[1]) == (32, 256)
    assert quiz.zero_weights_ce() == pytest.approx(5.521, abs=0.001)
