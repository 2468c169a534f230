"""`nnlm evaluate`."""

import sys
from typing import Any

import click

from nnlm.api.loading import load
from nnlm.cli.common import flag, model_argument
from nnlm.cli.flags import data_flag, option_flags
from nnlm.data.sources import DataSource
from nnlm.errors import NnlmError
from nnlm.queries import evaluation, vector_scores


@click.command()
@model_argument
@data_flag
@option_flags(["encoding", "column"])
@flag(
    "-k ks",
    "Report how often the right word is among this many likeliest. You can repeat it.",
    type=int,
    multiple=True,
    default=(1, 5, 10),
)
@flag(
    "--analogies",
    "Score the vectors on this file's analogies, which are lines such as "
    "`man woman king queen`. You can repeat it.",
    "FILE",
    multiple=True,
)
@flag(
    "--pairs",
    "Compare the vectors with people's ratings of similarity, which are lines such as "
    "`cat dog 9.5`. You can repeat it.",
    "FILE",
    multiple=True,
)
@flag(
    "--top",
    "Analogies and pairs use this many of the commonest words.",
    default=vector_scores.TOP_WORDS,
)
def evaluate(
    path: str, data: DataSource, analogies: list[str], pairs: list[str], top: int, **how: Any
) -> None:
    """Score a model's predictions or its vectors.

    This reports the cross entropy (CE), which is the mean of minus the logarithm of the right
    word's probability, so lower is better. It also reports the perplexity (e to the power of the
    CE) and the top-k accuracy (how often the right word is among the k likeliest).

    Only data that is known to be held out from this model is called validation or test. There,
    contexts that were and were not seen in training also get separate figures.

    With --analogies or --pairs it scores the word vectors by cosine similarity, as gensim does.

    \b
      nnlm evaluate model.h5
      nnlm evaluate vectors.h5 --pairs wordsim353.tsv
    """
    model = load(path)
    encoding = how["encoding"]
    if data is not None or how["column"] is not None or not (analogies or pairs):
        try:
            model.next_word_network()
        except NnlmError as error:
            raise NnlmError(f"{error} Score its vectors with --analogies or --pairs.") from error
        click.echo(evaluation.evaluate(model, data, progress=sys.stderr.isatty(), **how))
    for file in analogies:
        score = vector_scores.evaluate_analogies(model, file, top, encoding=encoding)
        click.echo(
            f"{file}: analogy accuracy {score.accuracy:.4f} by cosine ({score.correct} of "
            f"{score.asked}; {score.skipped} skipped for an unknown word)"
        )
        for name, (correct, asked) in score.sections.items():
            if name and asked:
                click.echo(f"  {name}: {correct / asked:.4f} ({correct} of {asked})")
    for file in pairs:
        fit = vector_scores.evaluate_pairs(model, file, top, encoding=encoding)
        click.echo(
            f"{file}: Spearman {fit.spearman:.4f}, Pearson {fit.pearson:.4f} by cosine "
            f"({fit.asked} pairs; {fit.skipped} skipped for an unknown word)"
        )
