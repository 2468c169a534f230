"""The quiz's results as one HTML page. Every figure on it is computed here."""

import math
from collections.abc import Sequence

import numpy as np

from nnlm import plots
from nnlm.experiments import questions
from nnlm.experiments.page import Page
from nnlm.experiments.questions import describe
from nnlm.experiments.quiz import Quiz
from nnlm.files.reading import PathLike, first_bytes
from nnlm.files.writing import FileKind, atomic_write
from nnlm.model.model import Model
from nnlm.queries.neighbours import RULES, analogy, distance, nearest
from nnlm.queries.next_word import generate, predict

_TITLE = "Learning word representations: the experiments"
REPORT = FileKind(
    "a report of `nnlm quiz`", lambda path: f"<title>{_TITLE}</title>".encode() in first_bytes(path)
)


def write_report(quiz: Quiz, path: PathLike, *, overwrite: bool = False) -> None:
    page, dataset = Page(_TITLE), quiz.dataset
    size = len(dataset.vocabulary)
    page.paragraph(
        f"Data: {dataset.name}, {size} words. "
        f"Seed {quiz.options['seed']}. "
        "CE is cross entropy in nats; training CE is the mean over the epoch named."
    )
    for experiment in questions.EXPERIMENTS:
        _experiment(page, quiz, experiment)
    page.heading("All weights zero")
    page.paragraph(
        f"Untrained, with every weight zero, validation CE is {quiz.zero_weights_ce():.3f}. "
        f"Every word is as likely as any other, and ln {size} = {math.log(size):.3f}."
    )
    if model := quiz.result({}).model:
        _neighbours(page, quiz, model)
        _predictions(page, model, quiz.options["seed"])
        _analogies(page, model)
        page.heading("The embeddings")
        marked = [word for word in questions.NEIGHBOURS_OF if word in model.vectors]
        page.figure(plots.word_map(model, marked), "t-SNE map of the embeddings")
    with atomic_write(path, REPORT, overwrite) as file:
        file.write(page.html().encode())


def _experiment(page: Page, quiz: Quiz, experiment: questions.Experiment) -> None:
    page.heading(experiment.title)
    page.paragraph(experiment.question)
    trained = [quiz.result(run).model for run in experiment.runs]
    for epochs in sorted({min(epochs, quiz.most_epochs) for epochs in experiment.epochs}):
        figures = {describe(run): quiz.ce_after(run, epochs) for run in experiment.runs}
        rows = [
            [name, *pair, model.settings["dtype"]] if pair and model else [name, "diverged"]
            for (name, pair), model in zip(figures.items(), trained, strict=True)
        ]
        page.table(["run", "training CE", "validation CE", "in"], rows, f"After epoch {epochs}")
        if len(ended := {name: pair for name, pair in figures.items() if pair}) > 1:
            training, validation = (min(ended, key=lambda name: ended[name][i]) for i in (0, 1))
            page.paragraph(f"Lowest training CE: {training}. Lowest validation CE: {validation}.")
    if models := {describe(run): m for run, m in zip(experiment.runs, trained, strict=True) if m}:
        page.figure(plots.curves(models, max(experiment.epochs)), f"CE curves: {experiment.title}")


def _neighbours(page: Page, quiz: Quiz, model: Model) -> None:
    contexts = quiz.dataset.train.ngrams(model.next_word_network().ngram_size)[:, :-1]
    counts = dict(
        zip(model.vocab, np.bincount(contexts.ravel(), minlength=len(model.vocab)), strict=True)
    )
    page.heading("Nearest words")
    page.paragraph(
        "From here on the model is the one with the default settings. Distances are Euclidean. "
        "Count is how often a word is in a training context: only then does its embedding learn, "
        "so rare words stay where they started, near zero and near each other."
    )
    for [word] in _askable(page, model, [[word] for word in questions.NEIGHBOURS_OF]):
        rows = [
            [other, far, f"{counts[other]:,}"]
            for other, far in nearest(model, word, metric="euclidean")
        ]
        page.table(["word", "distance", "count"], rows, f"Nearest to {word}")
    rows = [
        [f"{a}, {b}", distance(model, a, b), f"{counts[a]:,} and {counts[b]:,}"]
        for a, b in _askable(page, model, questions.DISTANCES)
    ]
    page.table(["words", "distance", "counts"], rows, "Interchangeable, or merely rare?")


def _predictions(page: Page, model: Model, seed: int) -> None:
    page.heading("Predictions and generated text")
    if model.context_size != 3:
        page.paragraph("The quiz's questions are for a context of three words.")
        return
    contexts = _askable(page, model, [context.split() for context in questions.CONTEXTS])
    for words in contexts:
        page.table(["next word", "probability"], predict(model, words, 3), " ".join(words))
    texts = [
        [" ".join(generate(model, words, seed=seed, max_words=40).words)] for words in contexts
    ]
    page.table(
        ["each word is one of the three likeliest; at most 40 words"], texts, "Generated text"
    )


def _analogies(page: Page, model: Model) -> None:
    page.heading("Analogies")
    page.paragraph(
        "The article's distance rule wants a word as far from the third as the second is from the "
        "first. The offset rule wants the nearest by cosine to second - first + third."
    )
    rows = []
    for a, b, c, expected in _askable(page, model, [line.split() for line in questions.ANALOGIES]):
        row: list[object] = [f"{a} : {b} :: {c} : ?", expected]
        for rule in RULES:
            answers = [
                word for word, _ in analogy(model, a, b, c, len(model.vocab) - 3, rule=rule).answers
            ]
            row += [answers[0], answers.index(expected) + 1]
        rows.append(row)
    header = [text for rule in RULES for text in (f"{rule} rule", "rank of expected")]
    page.table(["question", "expected", *header], rows)


def _askable(page: Page, model: Model, asked: Sequence[Sequence[str]]) -> list[Sequence[str]]:
    """The questions whose words the model knows; the page names the others."""
    known = [words for words in asked if set(words) <= set(model.vocab)]
    if left_out := [" ".join(words) for words in asked if words not in known]:
        page.paragraph(f"Left out, for a word that this vocabulary lacks: {'; '.join(left_out)}.")
    return known
