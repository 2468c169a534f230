"""Commands that make files."""

from pathlib import Path
from typing import Any

import click

from nnlm.api.loading import load
from nnlm.cli.common import flag, force_flag, note, plugin_flag
from nnlm.cli.flags import option_flags
from nnlm.data import fetching, preparation
from nnlm.data.sources import file_of
from nnlm.data.tokenisers import TOKENISERS
from nnlm.errors import NnlmError
from nnlm.files import course_structs, vector_labels
from nnlm.files.writing import check_output
from nnlm.model.formats import FORMATS, check_model_output, save_format


@click.command()
@click.argument("source", metavar="IN")
@click.argument("target", metavar="OUT")
@plugin_flag
@flag(
    "--format file_format",
    f"Write this format, whatever OUT's extension: {', '.join(FORMATS)}.",
    "NAME",
)
@force_flag
def convert(source: str, target: str, file_format: str | None, force: bool) -> None:
    """Write a model, or a data set, in another format.

    IN's content decides how it is read, and OUT's extension how it is written: .h5 (nnlm's own),
    .mat (Octave and MATLAB), .vec and .bin (word2vec), .txt (GloVe), .tsv (Embedding Projector).

    \b
      nnlm convert model.h5 model.mat
    """
    source = file_of(source)
    try:
        model = load(source)
    except course_structs.NothingFoundError as no_model:
        try:
            words, splits = course_structs.read_data(source)
        except course_structs.NothingFoundError:
            raise no_model from None
        if (file_format or Path(target).suffix).lower() not in (".mat", "octave"):
            raise NnlmError(f"{source} is a data set, which only .mat can hold.") from None
        check_output(target, course_structs.DATA, force, source)
        course_structs.write_data(target, words, splits, force)
    else:
        file_format = save_format(target, model.network, file_format)
        check_model_output(target, file_format, force, source, words=model.vocab)
        model.save(target, file_format, overwrite=force)
        if file_format == "projector":
            note(f"Saved {vector_labels.labels_path(target)}")
    note(f"Saved {target}")


@click.command()
@click.argument("source", metavar="TEXT")
@click.argument("target", metavar="OUT.mat")
@flag("--vocab-size", "How many of the commonest words make up the vocabulary.", default=250)
@flag(
    "-n --n",
    "How many words an n-gram has: those of the context, and the one to predict.",
    default=4,
)
@flag("--seed", "The seed for shuffling the n-grams before they are split.", default=0)
@flag("--tokeniser", "How to cut the text into words.", "|".join(TOKENISERS), default="prose")
@option_flags(["encoding", "column", "lines"])
@force_flag
def prepare(source: str, target: str, n: int, force: bool, **options: Any) -> None:
    """Turn text into a data.mat that Octave trains on.

    This takes every n-gram (n words in a row) whose words are all in the vocabulary. It shuffles
    them, and splits them 8:1:1 into training, validation and test data.

    \b
      nnlm prepare corpus.txt data.mat
    """
    data = preparation.prepare(source, target, n=n, overwrite=force, **options)
    train, valid, test = (len(corpus) // n for corpus in (data.train, data.valid, data.test))
    click.echo(
        f"{target}: {len(data.vocabulary):,} words, {train + valid + test:,} {n}-grams "
        f"({train:,} training, {valid:,} validation, {test:,} test)"
    )


@click.command()
def fetch() -> None:
    """Download the course's data.mat (7 MB).

    The file is checked against its SHA-256 hash, and its path is printed. It is kept in your cache
    folder, or in the folder that the variable NNLM_CACHE names, where every command finds it.
    """
    click.echo(fetching.fetch())
