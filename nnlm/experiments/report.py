"""The quiz's results as one HTML page. Every figure on it is computed here."""

import math

from nnlm.experiments import answers
from nnlm.experiments.model_report import add_model_sections
from nnlm.experiments.page import Page
from nnlm.experiments.questions import EXPERIMENTS, Experiment, epochs_text
from nnlm.experiments.quiz import Quiz
from nnlm.files.reading import PathLike, first_bytes
from nnlm.files.writing import FileKind, atomic_write
from nnlm.model.differences import describe
from nnlm.plots.curves import curves_in_panels

_TITLE = "Learning word representations: the experiments"
REPORT = FileKind(
    "a report of `nnlm quiz`", lambda path: f"<title>{_TITLE}</title>".encode() in first_bytes(path)
)


def write_report(quiz: Quiz, path: PathLike, *, overwrite: bool = False) -> None:
    """Write the page: its contents with the answers, and then a section for each question."""
    size = len(quiz.dataset.vocabulary)
    shortened = ""
    if quiz.most_epochs < max(max(experiment.epochs) for experiment in EXPERIMENTS):
        shortened = f" The runs were shortened to at most {epochs_text(quiz.most_epochs)}."
    page = Page(
        _TITLE,
        "This page answers the questions of the course's quiz and of Sandipan Dey's 2018 article "
        f"on the assignment. Every answer comes from training on {quiz.dataset.name} "
        f"({size} words) with seed {quiz.options['seed']}.{shortened}",
        "Cross entropy (CE) measures how badly a model predicts the next word, so lower is better. "
        "Training CE is the mean over an epoch, which is one pass through the training data. "
        "Validation CE is measured on data that the model does not learn from.",
    )
    for experiment in EXPERIMENTS:
        _experiment(page, quiz, experiment)
    page.section(
        "All weights zero",
        "What is the CE of an untrained network whose weights are all zero?",
        f"Its validation CE is {quiz.zero_weights_ce():.3f}.",
    )
    page.paragraph(
        f"Such a network gives every word the probability 1/{size}. CE is the mean of minus the "
        f"natural logarithm of the right word's probability, and ln {size} = {math.log(size):.3f}."
    )
    if model := quiz.result({}).model:
        add_model_sections(page, quiz, model)
    with atomic_write(path, REPORT, overwrite) as file:
        file.write(page.html().encode())


def _experiment(page: Page, quiz: Quiz, experiment: Experiment) -> None:
    page.section(experiment.title, experiment.question, answers.answer(quiz, experiment))
    if experiment.asks == "trend":
        page.paragraph(answers.TREND_RULE)
    results = {describe(run): quiz.result(run) for run in experiment.runs}
    models = {name: result.model for name, result in results.items() if result.model}
    for name, result in results.items():
        if result.error:
            page.paragraph(f"{name}: {result.error}")
    if not models:
        return
    for epochs in answers.epochs_read(quiz, experiment):
        rows = [
            [describe(run), *pair, models[describe(run)].settings["dtype"]]
            for run in experiment.runs
            if (pair := quiz.ce_after(run, epochs))
        ]
        header = ["run", "training CE", "validation CE", "precision"]
        page.table(header, rows, f"After {epochs_text(epochs)}")
    untrained = math.log(len(quiz.dataset.vocabulary)) if experiment.asks == "trend" else None
    figure = curves_in_panels(models, max(experiment.epochs), untrained)
    if len(figure.axes) > 1:
        page.paragraph("These curves differ greatly in scale, so each panel has its own CE axis.")
    page.figure(figure, f"CE curves: {experiment.title}")
