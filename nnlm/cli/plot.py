"""`nnlm plot`."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import click

from nnlm.api.loading import load
from nnlm.cli.common import flag, force_flag, model_argument, note, plugin_flag, stacked, switch
from nnlm.cli.words import WordsCommand, typed_context, typed_words
from nnlm.files.reading import text_lines
from nnlm.files.writing import Output
from nnlm.model.model import Model

_k = flag("-k", "How many words to show.  [default: 10]", type=int)
_STILL = ".png, .svg or .gif"


def _out(endings: str, default: str) -> Callable[..., Any]:
    text = f"The file to write. Its name must end in {endings}."
    text += f"  [default: {default}, or an unused name like it]"
    return stacked(flag("-o --out", text, "FILE"), force_flag)


@click.group()
def plot() -> None:
    """Draw pictures and animations of a trained model."""


@plot.command()
@click.argument("paths", metavar="MODEL...", nargs=-1, required=True)
@plugin_flag
@_out(_STILL, "curves.png")
def curves(paths: Sequence[str], **output: Any) -> None:
    """Draw how the cross entropy changed during training.

    Cross entropy (CE) measures how badly a model predicts the next word, so lower is better. Each
    MODEL gets a thin line for the training data and a thick one for the validation data. Only .h5
    files keep these figures.

    \b
      nnlm plot curves model.h5 other.h5
    """
    _draw(lambda plots: plots.curves({path: load(path) for path in paths}), "curves.png", **output)


@plot.command("map")
@model_argument
@flag(
    "--highlight",
    'Mark these words in red, as in --highlight "day night". You can repeat this option.',
    "WORDS",
    multiple=True,
)
@flag(
    "--words",
    'Show only these words, as in --words "day night week". You can repeat this option.',
    "WORDS",
    multiple=True,
)
@flag(
    "--words-from", "Show only the words in this file, which spaces, commas or lines part.", "FILE"
)
@flag("--top", "Show this many of the most frequent words, up to 1,000.", default=250)
@flag("--seed", "The seed of t-SNE's random numbers.", default=0)
@switch(
    "--animate",
    "Move the words from epoch to epoch. MODEL must come from `nnlm train --snapshots`.",
)
@_out(f"{_STILL}; with --animate, in .gif", "map.png or map.gif")
def word_map(
    path: str,
    highlight: Sequence[str],
    words: Sequence[str],
    words_from: str | None,
    top: int,
    seed: int,
    animate: bool,
    **output: Any,
) -> None:
    """Draw a map on which similar words lie close together.

    The model describes each word by a list of numbers, its embedding. A method called t-SNE puts
    these on a flat page so that neighbours stay together. The distances between groups of words
    mean little.

    \b
      nnlm plot map model.h5 --highlight "day could he"
    """
    model = load(path)
    marked = _listed(highlight, model)
    shown = None
    if words or words_from is not None:
        shown = _listed([*words, *([] if words_from is None else text_lines(words_from))], model)

    def draw(plots: Any) -> Any:
        make = plots.word_map_animation if animate else plots.word_map
        return make(model, marked, top, seed, words=shown)

    _draw(draw, "map.gif" if animate else "map.png", **output)


def _listed(texts: Sequence[str], model: Model) -> list[str]:
    """`day,night` and `day;"night"` are two words, unless the model has that as one."""
    words: list[str] = []
    for piece in " ".join(texts).split():
        is_word = model.vocabulary.find(piece) is not None
        words += [piece] if is_word else re.findall(r'[^,;"]+', piece)
    return words


@plot.command(cls=WordsCommand)
@model_argument
@click.argument("words", nargs=-1, metavar="WORD")
@_k
@_out(".gif", "neighbours.gif")
def neighbours(path: str, words: Sequence[str], k: int | None, **output: Any) -> None:
    """Animate a word's nearest neighbours over the epochs.

    Each bar is one of the words whose embeddings are nearest to that of WORD, with the nearest at
    the top. MODEL must come from `nnlm train --snapshots`, which keeps every epoch's embeddings.

    \b
      nnlm plot neighbours model.h5 day
    """
    [word] = typed_words(words, 1)
    _draw(lambda plots: plots.neighbours_animation(load(path), word, k), "neighbours.gif", **output)


@plot.command("next", cls=WordsCommand)
@model_argument
@click.argument("words", nargs=-1, metavar="WORDS")
@_k
@_out(_STILL, "next.png")
def next_word(path: str, words: Sequence[str], k: int | None, **output: Any) -> None:
    """Draw the probabilities of the likeliest next words.

    A model of the course's data takes three WORDS. A model of sentences takes any number.

    \b
      nnlm plot next model.h5 life in new
    """
    model = load(path)
    context = typed_context(words, model)
    _draw(lambda plots: plots.next_word_bars(model, context, k), "next.png", **output)


def _draw(make: Callable[[Any], Any], default: str, out: str | None, force: bool) -> None:
    """`make` gets `nnlm.plots`, which is too slow an import for `nnlm --help`."""
    from nnlm import plots
    from nnlm.plots.figures import PICTURE, picture_format

    output = Output(out, default, PICTURE, force)
    picture_format(default if out is None else out, animated=default.endswith(".gif"))
    picture = make(plots)
    note(f"Saved {output.write(lambda path: plots.save(picture, path, overwrite=force))}")
