"""Commands that ask a model about words."""

from collections.abc import Sequence
from typing import Any

import click

from nnlm.api.loading import load
from nnlm.cli.common import flag, force_flag, model_argument, note
from nnlm.cli.words import WordsCommand, typed_context, typed_words
from nnlm.data.tokenisers import BY_LETTERS
from nnlm.files.tables import table_of, write_csv
from nnlm.files.writing import check_output
from nnlm.queries import neighbours, next_word, printing

_PREDICTIONS = table_of("predict", "word,probability")
_NEIGHBOURS = table_of("nearest", f"word,({'|'.join(neighbours.METRIC_NAMES.values())})")

_k = flag("-k", "How many words to list.  [default: 10]", type=int)
_csv = flag("--csv", "Also write the list to this CSV file.", "FILE")
_metric = flag(
    "--metric",
    "How to compare two vectors. Default: euclidean, as in the course; but cosine for "
    "word2vec and for tied models.",
    "|".join(neighbours.METRIC_NAMES),
)


@click.command(cls=WordsCommand)
@model_argument
@click.argument("words", nargs=-1, metavar="WORDS")
@_k
@_csv
@force_flag
def predict(path: str, words: Sequence[str], k: int | None, csv: str | None, force: bool) -> None:
    """List the words likeliest to follow some words.

    A model of the course's data takes three WORDS. A model of sentences takes any number.

    \b
      nnlm predict model.h5 life in new
    """
    if csv is not None:
        check_output(csv, _PREDICTIONS, force, path)
    model = load(path)
    ranked = next_word.predict(model, typed_context(words, model), k)
    click.echo(printing.prediction_text(ranked))
    if csv is not None:
        write_csv(csv, [ranked.header, *ranked], _PREDICTIONS, force)


@click.command(cls=WordsCommand)
@model_argument
@click.argument("words", nargs=-1, metavar="WORD")
@_k
@_metric
@_csv
@force_flag
def nearest(
    path: str, words: Sequence[str], k: int | None, metric: str | None, csv: str | None, force: bool
) -> None:
    """List the words whose vectors are nearest to a word's.

    \b
      nnlm nearest model.h5 day
    """
    if csv is not None:
        check_output(csv, _NEIGHBOURS, force, path)
    model = load(path)
    [word] = typed_words(words, 1)
    found = neighbours.nearest(model, word, k, metric=metric)
    note(f"By {found.header[1]}:")
    click.echo(printing.neighbours_text(found))
    if csv is not None:
        write_csv(csv, [found.header, *found], _NEIGHBOURS, force)


@click.command(cls=WordsCommand)
@model_argument
@click.argument("words", nargs=-1, metavar="W1 W2")
@_metric
def distance(path: str, words: Sequence[str], metric: str | None) -> None:
    """Measure how far apart two words' vectors are.

    \b
      nnlm distance model.h5 he she
    """
    model = load(path)
    (a, b) = typed_words(words, 2)
    metric = neighbours.chosen_metric(model, metric)
    value = neighbours.distance(model, a, b, metric=metric)
    note("Cosine distance (1 - cosine):" if metric == "cosine" else "Euclidean distance:")
    click.echo(f"{value:.15g}")


@click.command(cls=WordsCommand)
@model_argument
@click.argument("words", nargs=-1, metavar="W1 W2 W3")
@flag("-k", "How many answers to list.", type=int, default=1)
@flag(
    "--rule",
    "offset, the usual rule, finds the word nearest by cosine to W2 - W1 + W3. "
    "distance, the course's default, follows Sandipan Dey's 2018 article on the assignment: it "
    "finds a word that is as far from W3 as W2 is from W1.",
    "|".join(neighbours.RULES),
)
def analogy(path: str, words: Sequence[str], k: int, rule: str | None) -> None:
    """W1 is to W2 as W3 is to what?

    \b
      nnlm analogy model.h5 he his they --rule offset
    """
    model = load(path)
    (a, b, c) = typed_words(words, 3)
    result = neighbours.analogy(model, a, b, c, k, rule=rule)
    if result.rule == "distance":
        note("By the Euclidean distance rule (--rule offset is the usual one for word2vec):")
    else:
        note("By the vector-offset rule, with cosine similarity:")
    click.echo(printing.analogy_text(model, result))


@click.command(cls=WordsCommand)
@model_argument
@click.argument("words", nargs=-1, metavar="WORDS")
@flag(
    "--rule",
    "sample draws each word by its probability, and stops at the end of the sentence. article "
    "follows Sandipan Dey's 2018 article on the assignment: it takes one of the k "
    "likeliest words with equal chances. Default: sample for a model of sentences, or else "
    "article.",
    "|".join(next_word.RULES),
)
@flag(
    "--temperature",
    "For the rule sample: below 1 favours likely words more, and above 1 less. Default: 1.",
    type=float,
)
@flag("-k", "Choose only among this many likeliest words. Default: 3, or all for sample.", type=int)
@flag("--seed", "Makes the text repeatable, as Octave's rand('state', SEED) does.", type=int)
@flag("--min-words", "Go on until the text is this long. Default: 19, or 0 for sample.", type=int)
@flag("--max-words", "Stop at this length in any case.", default=200)
@flag("-n --count", "Print this many texts, one on each line and without probabilities.", type=int)
def generate(path: str, words: Sequence[str], **options: Any) -> None:
    """Continue some words at random.

    This prints the text, and then the probability of each added word. A model of the course's data
    takes three WORDS. A model of sentences takes any number, or none.

    \b
      nnlm generate model.h5 life in new --rule sample
    """
    model = load(path)
    made = next_word.generate(model, typed_context(words, model), **options)
    texts = made if isinstance(made, list) else [made]
    space = "" if model.vocabulary.tokeniser in BY_LETTERS else " "
    note(f"Seed {texts[0].seed}:")
    for text in texts:
        line = space.join(text.words)
        click.echo(line if options["count"] else printing.generated_text(text, space))
