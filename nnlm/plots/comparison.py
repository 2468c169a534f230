"""A sweep's runs, in one panel for each group of them that can be compared."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from nnlm.errors import NnlmError
from nnlm.model.history import History
from nnlm.model.model import Model
from nnlm.plots.drawing import AS_TYPED, NotebookFigure, add_legend, open_axes, wrapped

_DASHES = ["-", "--", ":", "-."]  # for when the ten colours run out
_MOST_COLUMNS = 3


def comparison(groups: Mapping[str, Mapping[str, Sequence[Model]]]) -> Figure:
    """A label keeps its colour in every panel. A lone group is drawn against seconds too."""
    if not groups:
        raise NnlmError("There is nothing to plot, since every run failed.")
    units = ["epochs"] if len(groups) > 1 else ["epochs", "seconds of training"]
    panels = [(title, unit) for title in groups for unit in units]
    columns, rows = min(len(panels), _MOST_COLUMNS), -(-len(panels) // _MOST_COLUMNS)
    figure = NotebookFigure(4.4 * columns, 3.8 * rows)
    labels = list(dict.fromkeys(label for runs in groups.values() for label in runs))
    legend: dict[str, Line2D] = {}
    for place, (title, unit) in enumerate(panels, 1):
        axes = open_axes(figure, rows, columns, place)
        for label, models in groups[title].items():
            number = labels.index(label)
            style = f".{_DASHES[number // 10 % 4]}"
            for model in models:
                [legend[label]] = axes.plot(*_curve(model.history, unit), style, color=f"C{number}")
        measure = "training loss"
        if model.history.validation:
            measure = f"{model.history.validation_name} (lower is better)"
            axes.secondary_yaxis("right", functions=(np.exp, _log)).set_ylabel("perplexity")
        axes.set(xlabel=unit, ylabel=measure, xlim=(0, None))
        axes.set_title(wrapped(title, 44), loc="left", fontsize=10, **AS_TYPED)
        axes.grid(alpha=0.25)
    add_legend(figure, legend)
    return figure


def _log(perplexity: ArrayLike) -> np.ndarray:
    return np.log(np.maximum(perplexity, 1e-9))  # the axis tries its default range, from 0


def _curve(history: History, unit: str) -> tuple[list[float], list[float]]:
    points, seconds = history.validation, history.validation_seconds
    if not points:
        points, seconds = history.epochs, history.epoch_seconds
    epochs, values = [point.time for point in points], [point.value for point in points]
    return epochs if unit == "epochs" else seconds, values
