"""`nnlm plot`."""

from collections.abc import Callable, Sequence
from typing import Any

import click

from nnlm.api.loading import load
from nnlm.cli.common import WordsCommand, force_flag, note, typed_words
from nnlm.cli.flags import stacked
from nnlm.files.writing import Output

_model = click.argument("path", metavar="MODEL")
_k = click.option("-k", type=int, help="How many words to show.  [default: 10]")
_out = stacked(
    click.option(
        "-o",
        "--out",
        metavar="FILE",
        help=".png, .svg or .gif. Default: an unused name after the command.",
    ),
    force_flag,
)


@click.group()
def plot() -> None:
    """Draw curves, maps, bars and animations."""


@plot.command()
@click.argument("paths", metavar="MODEL...", nargs=-1, required=True)
@_out
def curves(paths: Sequence[str], **output: Any) -> None:
    """Training and validation CE of one run or several."""
    _draw(lambda plots: plots.curves({path: load(path) for path in paths}), "curves.png", **output)


@plot.command("map")
@_model
@click.option(
    "--highlight", metavar="WORDS", multiple=True, help='Words to mark: "day night". Repeatable.'
)
@click.option(
    "--top", default=250, show_default=True, help="Show this many of the most frequent words."
)
@click.option("--seed", default=0, show_default=True, help="Of t-SNE.")
@click.option("--animate", is_flag=True, help="One frame an epoch; needs `nnlm train --snapshots`.")
@_out
def word_map(
    path: str, highlight: Sequence[str], top: int, seed: int, animate: bool, **output: Any
) -> None:
    """A t-SNE map of the embeddings."""
    model = load(path)
    words: list[str] = []
    for word in " ".join(highlight).split():  # `day,night` works too, unless that is a word
        words += [word] if word in model.vectors else filter(None, word.split(","))
    _draw(
        lambda plots: (plots.word_map_animation if animate else plots.word_map)(
            model, words, top, seed
        ),
        "map.gif" if animate else "map.png",
        **output,
    )


@plot.command(cls=WordsCommand)
@_model
@click.argument("words", nargs=-1, metavar="WORD")
@_k
@_out
def neighbours(path: str, words: Sequence[str], k: int | None, **output: Any) -> None:
    """A word's nearest neighbours, animated over epochs.

    Needs `nnlm train --snapshots`.
    """
    [word] = typed_words(words, 1)
    _draw(lambda plots: plots.neighbours_animation(load(path), word, k), "neighbours.gif", **output)


@plot.command("next", cls=WordsCommand)
@_model
@click.argument("words", nargs=-1, metavar="W1 W2 W3")
@_k
@_out
def next_word(path: str, words: Sequence[str], k: int | None, **output: Any) -> None:
    """Next-word probabilities as bars."""
    model = load(path)
    context = typed_words(words, model.context_size)
    _draw(lambda plots: plots.next_word_bars(model, context, k), "next.png", **output)


def _draw(make: Callable[[Any], Any], default: str, out: str | None, force: bool) -> None:
    """`make` gets `nnlm.plots`, which is too slow an import for `nnlm --help`."""
    from nnlm import plots
    from nnlm.plots.figures import PICTURE, picture_format

    output = Output(out, default, PICTURE, force)
    picture_format(default if out is None else out, animated=default.endswith(".gif"))
    picture = make(plots)
    note(f"Saved {output.write(lambda path: plots.save(picture, path, overwrite=force))}")
