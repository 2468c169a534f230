"""Ranked words as bars: what comes next, and what lies near."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.container import BarContainer
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL import Image

from nnlm.display import Ranking
from nnlm.model.model import Model
from nnlm.options import checked
from nnlm.plots.animation import Frame, Paint, animation_of, snapshot_models
from nnlm.plots.drawing import AS_TYPED, PALE, NotebookFigure, open_axes
from nnlm.queries.neighbours import METRIC_NAMES, chosen_metric, nearest
from nnlm.queries.next_word import predict

_MOST_BARS, _MOST_GLIDING = 300, 30  # more than 30 fit no screen, and are slow to draw
_MOST_IN_TITLE = 9  # words
_ROUND = MaxNLocator(1, steps=[1, 2, 5, 10])  # an axis that ends on such a number seldom changes
_COLOURS = [colormaps["tab20"](i) for i in [*range(0, 20, 2), *range(1, 20, 2)]]  # strong first


def next_word_bars(model: Model, words: str | Sequence[str] = "", k: int | None = None) -> Figure:
    """Draw the probabilities of the likeliest next words as bars.

    Args:
        model: A model that predicts the next word.
        words: The words that come before, as "life in new" or as a list. A model of sentences
            takes any number.
        k: How many words to show, up to 300. The default is 10.
    """
    ranked = predict(model, words, k)
    shown = min(model.next_word_network().ngram_size, _MOST_IN_TITLE) - 1
    cut = ["…"] if len(ranked.context) > shown else []
    title = " ".join([*cut, *ranked.context[-shown:], "…"])
    if not ranked.context:
        title = "The start of a sentence"
    figure = NotebookFigure(*_size(ranked))
    _draw_bars(figure, ranked, title, "probability", (0, ranked[0][1]))
    return figure


def neighbours_animation(model: Model, word: str, k: int | None = None) -> list[Figure]:
    """Animate a word's nearest neighbours, as a list of one figure an epoch (50 at most).

    A neighbour keeps its colour, and the axis widens when the bars outgrow it. In a notebook or a
    GIF, up to 30 bars slide from epoch to epoch; numbers show only at the epochs themselves.

    Args:
        model: A model that was trained with `snapshots=True`.
        word: The word whose neighbours are shown.
        k: How many neighbours to show, up to 300. The default is 10.
    """
    metric = chosen_metric(model)
    frames: dict[int, Frame] = {}
    colours: dict[str, int] = {}
    low = high = 0.0  # of the epochs so far
    for epoch, then in snapshot_models(model).items():
        ranked = nearest(then, word, k, metric=metric)
        values = [value for _, value in ranked]
        low = min(low, *values)
        high = max(high, *values)
        _colour_newcomers(colours, [other for other, _ in ranked])
        frames[epoch] = frame = _Neighbours(*_size(ranked), layout="none")
        frame.word, frame.ranked = word, ranked
        title = f"Nearest to {word}, epoch {epoch}"
        span = low, _ROUND.tick_values(0, high or 1)[-1]
        bars = _draw_bars(frame, ranked, title, METRIC_NAMES[metric], span)
        for bar, (other, _) in zip(bars, ranked, strict=True):
            bar.set_facecolor(_COLOURS[colours[other]])
        margin = 0.55 / frame.get_figheight()  # fixed, or the axes would shift with the words
        frame.axes[0].set_position((0.2, margin, 0.77, 1 - 1.8 * margin))
    return animation_of(frames)


class _Neighbours(Frame):
    word: str
    ranked: Ranking

    def glide(self, after: Frame, shares: np.ndarray, paint: Paint) -> Iterator[Image.Image]:
        assert isinstance(after, _Neighbours)
        if len(self.ranked) > _MOST_GLIDING:
            return
        colours = {
            word: bar.get_facecolor()
            for frame in (self, after)
            for (word, _), bar in zip(frame.ranked, frame.axes[0].patches, strict=False)
        }
        words = list(colours)
        [own, next_axes] = (self.axes[0], after.axes[0])
        axes = open_axes(figure := NotebookFigure(*self.get_size_inches(), layout="none"))
        axes.set(position=own.get_position(), xlabel=own.get_xlabel())
        title = f"Nearest to {self.word}, between epochs {self.epoch} and {after.epoch}"
        axes.set_title(title, **AS_TYPED)
        bars = axes.barh(range(len(words)), 0, color=list(colours.values()))
        for share in shares:
            places = (1 - share) * self._places(words) + share * after._places(words)
            for bar, (row, length) in zip(bars, places, strict=True):
                bar.set(y=row - bar.get_height() / 2, width=length)
            axes.set_yticks(places[:, 0], words, **AS_TYPED)
            limits = (1 - share) * np.array(own.get_xlim()) + share * np.array(next_axes.get_xlim())
            axes.set(xlim=limits, ylim=own.get_ylim())
            yield paint(figure)

    def _places(self, words: Sequence[str]) -> np.ndarray:
        """(N, 2) rows and lengths. A word that is not ranked waits out of sight, below the last."""
        shown = {word: (row, value) for row, (word, value) in enumerate(self.ranked)}
        return np.array([shown.get(word, (len(shown) + 0.5, self.ranked[-1][1])) for word in words])


def _colour_newcomers(colours: dict[str, int], words: Sequence[str]) -> None:
    """Each takes the colour that is least used among these words, and then among all so far."""
    here = Counter(colours[w] for w in words if w in colours)
    ever = Counter(colours.values())
    for word in words:
        if word not in colours:
            colours[word] = min(range(len(_COLOURS)), key=lambda c: (here[c], ever[c]))
            here[colours[word]] += 1


def _size(ranked: Ranking) -> tuple[float, float]:
    return 7, 1.3 + 0.3 * checked("k", len(ranked), "int", at_most=_MOST_BARS)


def _draw_bars(
    figure: Figure, ranked: Ranking, title: str, measure: str, span: tuple[float, float]
) -> BarContainer:
    words, values = zip(*ranked, strict=True)
    axes = open_axes(figure)
    bars = axes.barh(range(len(words)), values, color=PALE)
    axes.bar_label(bars, fmt="%.3f", padding=3)
    axes.set_yticks(range(len(words)), words, **AS_TYPED)
    axes.set(xlabel=measure, xlim=(span[0], 1.15 * span[1]), ylim=(len(words) - 0.4, -0.6))
    axes.set_title(title, **AS_TYPED)
    return bars
