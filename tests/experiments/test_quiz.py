import re
from dataclasses import replace

import numpy as np
import pytest

import nnlm
from nnlm.experiments import run_quiz
from nnlm.experiments.answers import answer, trend
from nnlm.experiments.questions import EXPERIMENTS
from nnlm.experiments.report import write_report
from nnlm.experiments.runs import Result


@pytest.fixture(scope="module")
def quiz(tiny):
    renamed = {"should": "<b>", "would": "$a_$", "queen": "empress"}
    words = [renamed.get(word, word) for word in tiny.vocabulary.words]
    splits = [corpus.ngrams(4)[:1000] for corpus in (tiny.train, tiny.valid, tiny.test)]
    return run_quiz(nnlm.Dataset.of_ngrams("<script>", words, splits), folder=None, jobs=1)


def test_runs_are_shared_and_a_prefix_equals_the_shorter_run(quiz):
    assert sum(result.model.settings["epochs"] for result in quiz.results.values()) == 155
    history = nnlm.train(quiz.dataset, seed=42, epochs=5, momentum=0.5, dtype="float32").history
    assert quiz.ce_after({"momentum": 0.5}, 5) == (history.train_loss, history.valid_ce)
    assert quiz.result({}).model.settings["dtype"] == "float64"


@pytest.fixture(scope="module")
def page(quiz, tmp_path_factory):
    write_report(quiz, path := tmp_path_factory.mktemp("report") / "quiz.html")
    return path.read_text("utf-8")


def test_the_report_is_self_contained_computed_and_escaped(quiz, page):
    assert set(re.findall(r'(?:src|href)="(\w+):', page)) == {"data"}
    assert (
        "<script" not in page
        and page.count("<b>") == page.count("</b>")
        and "&lt;script&gt;" in page
    )
    assert re.search(">{:.3f}</td><td[^>]*>{:.3f}</td>".format(*quiz.ce_after({}, 10)), page)
    assert "he is to his as they" in page and "Left out" in page
    assert "queen wrote" not in page


def test_the_report_opens_with_links_and_answers(quiz, page):
    opening, sections = page.split("</nav>")
    links = re.findall(r'href="#([^"]+)"', opening)
    assert len(links) == 13 and links == re.findall(r'<h2 id="([^"]+)"', sections)
    given = re.findall(r'<p class="answer">(.*?)</p>', sections)
    assert len(given) == 12 and all(text in opening for text in given)
    assert opening.index("Cross entropy (CE)") < opening.index(" CE")
    assert "Dey&#x27;s 2018 article" in opening[: opening.index("article") + 7]
    for epochs in (1, 10):
        ce, rate = min(
            (quiz.ce_after({"learning_rate": r}, epochs)[0], r) for r in (0.001, 0.1, 10)
        )
        assert f"lowest training CE is {ce:.3f}, with learning_rate {rate};" in given[2]
    ce, momentum = min((quiz.ce_after({"momentum": m}, 5)[1], m) for m in (0, 0.5, 0.9))
    assert f"lowest validation CE is {ce:.3f}, with momentum {momentum};" in given[5]


@pytest.mark.parametrize("length", [4, 10, 40, 400])
@pytest.mark.parametrize("scale", [1, 100])
def test_the_trend_of_synthetic_curves(length, scale):
    time, zigzag = np.linspace(0, 1, length), (-1) ** np.arange(length)
    noise = np.random.default_rng(length).uniform(-0.005, 0.005, length)
    for expected, curve in [
        ("falls", 2.5 + 3 * np.exp(-5 * time)),
        ("falls", 4.6 - 0.2 * time),
        ("stalls", 4.4 + 0 * time),
        ("stalls", 4.4 - 0.01 * time),
        ("rises", 5 + 20 * time),
        ("swings", 27 + 2 * zigzag),
        ("swings", 27 + 3 * zigzag - 4 * time),
    ]:
        assert trend(scale * (curve + noise), scale * curve[0]) == expected


def test_a_curve_is_judged_from_the_untrained_ce():
    assert trend([35, 32, 29], 5.5) == trend([29], 5.5) == "rises"
    assert trend([4.4, 4.4, 4.4], 5.5) == "falls" and trend([5.49], 5.5) == "stalls"


def test_a_shortened_run_is_said_to_be(quiz, page, here):
    short = replace(quiz, most_epochs=1)
    text = answer(short, EXPERIMENTS[1])
    untrained = f"{quiz.zero_weights_ce():.3f}"
    assert re.search(f"100, the validation CE rises from the untrained {untrained} .* worse", text)
    assert all("shortened from" in answer(short, experiment) for experiment in EXPERIMENTS)
    assert "shortened" not in answer(replace(quiz, most_epochs=5), EXPERIMENTS[5]) + page


def test_failed_runs_get_no_verdict(quiz, here):
    failed = replace(quiz, results=dict.fromkeys(quiz.results, Result(None, "Out of <memory>")))
    write_report(failed, "quiz.html")
    page = (here / "quiz.html").read_text("utf-8")
    assert "learning_rate 100 did not finish" in page and "Out of &lt;memory&gt;" in page
    assert "the lowest training CE is" not in page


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
    assert re.search(r"100, .* swings .*0\.0001, .* falls .* slow", answer(quiz, EXPERIMENTS[1]))
    assert quiz.zero_weights_ce() == pytest.approx(5.521, abs=0.001)


def test_a_word_is_seen_as_often_as_the_text_has_it(here):
    lines = [f"he saw w{i % 7} and she saw w{i % 5} w{i % 11}" for i in range(200)]
    (here / "t.txt").write_text("\n".join(lines))
    (here / "v.txt").write_text("she saw he")
    data = nnlm.load_dataset("t.txt", valid="v.txt")
    write_report(run_quiz(data, most_epochs=1, folder=None, jobs=1), "quiz.html")
    page = (here / "quiz.html").read_text("utf-8")
    assert "(seen 200 and 200 times in the training text)" in page
