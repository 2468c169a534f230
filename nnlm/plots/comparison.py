"""A sweep's runs, in one panel for each group of them that can be compared."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from nnlm.errors import NnlmError
from nnlm.model.history import History
from nnlm.plots.drawing import AS_TYPED, INK, NotebookFigure, add_legend, open_axes, wrapped

_DASHES = ["-", "--", ":", "-."]  # for when the ten colours run out
_MOST_COLUMNS = 3
_GUESSING = "guessing by word frequency"
_APART = "Each panel has its own cases to predict, so the panels do not compare."


class Panel(NamedTuple):
    title: str
    runs: Mapping[str, Sequence[History]]  # by label, with one for each seed
    by_frequency: float | None  # the CE of guessing


def comparison(groups: Sequence[Panel]) -> Figure:
    """A label keeps its colour in every panel. A lone group is drawn against seconds too."""
    if not groups:
        raise NnlmError("There is nothing to plot, since every run failed.")
    units = ["epochs"] if len(groups) > 1 else ["epochs", "seconds of training"]
    panels = [(group, unit) for group in groups for unit in units]
    columns = min(len(panels), _MOST_COLUMNS)
    rows = -(-len(panels) // _MOST_COLUMNS)
    figure = NotebookFigure(4.4 * columns, 4.0 * rows)
    labels = list(dict.fromkeys(label for group in groups for label in group.runs))
    legend: dict[str, Line2D] = {}
    for place, (group, unit) in enumerate(panels, 1):
        legend |= _draw(open_axes(figure, rows, columns, place), group, unit, labels)
    if len(groups) > 1:
        figure.suptitle(_APART)
    add_legend(figure, dict(sorted(legend.items(), key=lambda item: item[0] == _GUESSING)))
    return figure


def _draw(axes: Axes, panel: Panel, unit: str, labels: list[str]) -> dict[str, Line2D]:
    """Returns the lines for the legend."""
    lines = {}
    for label, histories in panel.runs.items():
        number = labels.index(label)
        style = f".{_DASHES[number // 10 % 4]}"
        for history in histories:
            [lines[label]] = axes.plot(*_curve(history, unit), style, color=f"C{number}")
    if panel.by_frequency is not None:
        lines[_GUESSING] = axes.axhline(panel.by_frequency, color=INK, linestyle="--", linewidth=1)
    measure = "training loss"
    if history.validation:
        measure = f"{history.validation_name} (lower is better)"
        axes.secondary_yaxis("right", functions=(np.exp, _log)).set_ylabel("perplexity")
    axes.set(xlabel=unit, ylabel=measure, xlim=(0, None))
    axes.set_title(wrapped(panel.title, 44), loc="left", fontsize=10, **AS_TYPED)
    axes.grid(alpha=0.25)
    return lines


def _log(perplexity: ArrayLike) -> np.ndarray:
    return np.log(np.maximum(perplexity, 1e-9))  # the axis tries its default range, from 0


def _curve(history: History, unit: str) -> tuple[list[float], list[float]]:
    points = history.validation or history.epochs
    seconds = history.validation_seconds if history.validation else history.epoch_seconds
    times = [point.time for point in points] if unit == "epochs" else seconds
    return times, [point.value for point in points]
