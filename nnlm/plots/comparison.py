"""Several runs against epochs and against seconds."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from nnlm.errors import NnlmError
from nnlm.model.history import History
from nnlm.model.model import Model
from nnlm.plots.drawing import AS_TYPED, NotebookFigure, add_legend

_DASHES = ["-", "--", ":", "-."]  # for when the ten colours run out


def comparison(groups: Mapping[str, Mapping[str, Sequence[Model]]]) -> Figure:
    """One row for each group of comparable runs. The models under one label share a colour."""
    if not groups:
        raise NnlmError("There is nothing to plot, since every run failed.")
    figure = NotebookFigure(12, 4.2 * len(groups))
    legend: dict[str, Line2D] = {}
    rows = figure.subplots(len(groups), 2, sharey="row", squeeze=False)
    for (title, runs), (by_epochs, by_seconds) in zip(groups.items(), rows, strict=True):
        for label, models in runs.items():
            number = len(legend)
            style = {"color": f"C{number}", "linestyle": _DASHES[number // 10 % 4], "marker": "."}
            for model in models:
                epochs, seconds, values = _curve(model.history)
                [legend[label]] = by_epochs.plot(epochs, values, **style)
                by_seconds.plot(seconds, values, **style)
        measure = "validation" if model.history.held_out else "(not held out)"
        by_epochs.set_ylabel(
            f"{measure} cross entropy" if model.history.validation else "training loss"
        )
        if model.history.validation:
            _add_perplexity(by_seconds)
        for axes, unit in [(by_epochs, "epochs"), (by_seconds, "seconds of training")]:
            axes.set(xlabel=unit, xlim=(0, None))
            axes.grid(alpha=0.25)
            axes.spines[["top", "right"]].set_visible(False)
        if len(groups) > 1:
            by_epochs.set_title(title, loc="left", **AS_TYPED)
    add_legend(figure, legend)
    return figure


def _add_perplexity(axes: Axes) -> None:
    def to_cross_entropy(perplexity: ArrayLike) -> np.ndarray:
        return np.log(np.maximum(perplexity, 1e-9))  # the axis tries its default range, from 0

    axes.secondary_yaxis("right", functions=(np.exp, to_cross_entropy)).set_ylabel("perplexity")


def _curve(history: History) -> np.ndarray:
    points, seconds = history.validation, history.validation_seconds
    if not points:
        points, seconds = history.epochs, history.epoch_seconds
    return np.array([(p.time, s, p.value) for p, s in zip(points, seconds, strict=True)]).T
