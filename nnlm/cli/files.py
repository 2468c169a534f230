"""Commands that make files."""

from pathlib import Path

import click

from nnlm.api.loading import load
from nnlm.cli.common import note
from nnlm.data import course_file, preparation
from nnlm.data.sources import file_of
from nnlm.data.tokenisers import TOKENISERS
from nnlm.files import course_structs, vector_files
from nnlm.files.writing import check_not_input
from nnlm.model.formats import FORMATS, save_format


@click.command()
@click.argument("source", metavar="IN")
@click.argument("target", metavar="OUT")
@click.option(
    "--format",
    "file_format",
    metavar="NAME",
    help=f"Overrides the extension: {', '.join(FORMATS)}.",
)
def convert(source: str, target: str, file_format: str | None) -> None:
    """Write a model, or a data set, in another format.

    IN's content decides how it is read, and OUT's extension how it is written: .h5 (nnlm's own),
    .mat (Octave and MATLAB), .vec and .bin (word2vec), .txt (GloVe), .tsv (Embedding Projector).
    """
    source = file_of(source)
    check_not_input(target, source)
    try:
        model = load(source)
    except course_structs.NothingFoundError as no_model:
        if Path(target).suffix.lower() != ".mat":
            raise
        try:
            course_structs.write_data(target, *course_structs.read_data(source))
        except course_structs.NothingFoundError:
            raise no_model from None
    else:
        model.save(target, file_format)
        if save_format(target, model.network, file_format) == "projector":
            note(f"Saved {vector_files.labels_path(target)}")
    note(f"Saved {target}")


@click.command()
@click.argument("source", metavar="TEXT")
@click.argument("target", metavar="OUT.mat")
@click.option(
    "--vocab-size",
    default=250,
    show_default=True,
    help="Keep n-grams of this many commonest words.",
)
@click.option(
    "-n", "--n", default=4, show_default=True, help="Words in an n-gram: the context, and one more."
)
@click.option("--seed", default=0, show_default=True, help="Of the shuffle before the 8:1:1 split.")
@click.option(
    "--tokeniser",
    default="prose",
    show_default=True,
    metavar="|".join(TOKENISERS),
    help="How to cut the text into words.",
)
def prepare(source: str, target: str, vocab_size: int, n: int, seed: int, tokeniser: str) -> None:
    """Turn text into a data.mat that Octave trains on."""
    data = preparation.prepare(
        source, target, vocab_size=vocab_size, n=n, seed=seed, tokeniser=tokeniser
    )
    train, valid, test = (len(corpus) // n for corpus in (data.train, data.valid, data.test))
    click.echo(
        f"{target}: {len(data.vocabulary):,} words, {train + valid + test:,} {n}-grams "
        f"({train:,} training, {valid:,} validation, {test:,} test)"
    )


@click.command()
def fetch() -> None:
    """Download the course's data.mat (7 MB).

    It is checked against its SHA-256 and kept in the user's cache folder, or in NNLM_CACHE,
    where every command finds it. Prints its path.
    """
    click.echo(course_file.fetch())
