"""Training and validation curves."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from nnlm.errors import NnlmError
from nnlm.model.differences import describe, differing, short_options
from nnlm.model.history import Point
from nnlm.model.model import Model
from nnlm.plots.drawing import INK, NotebookFigure, add_legend, open_axes

_TRAINING: dict[str, Any] = {"linewidth": 0.9, "alpha": 0.55, "marker": ".", "markersize": 2}
_VALIDATION: dict[str, Any] = {"linewidth": 1.8, "marker": "o", "markersize": 3}
_LEAST_HEIGHT = 0.2  # of its panel, that a run's curves must fill
_MOST_DIFFERENCES = 3  # in a label


class _Curve(NamedTuple):
    run: str
    measure: str
    points: list[Point]


def curves(
    models: Model | Iterable[Model] | Mapping[str, Model], until: float | None = None
) -> Figure:
    """Draw how the training and validation cross entropy (CE) changed during training.

    A training loss that is not a CE gets a panel of its own.

    Args:
        models: One model, a list of models, or a dictionary from labels to models. The models of
            a list are labelled by the first options in which they differ, or else numbered.
        until: The last epoch to show. By default all are shown.
    """
    if isinstance(models, Model):
        models = {"": models}
    named = dict(models) if isinstance(models, Mapping) else _labelled(_only_models(models))
    _only_models(named.values())
    found = [curve for name in named for curve in _curves_of(name, named[name], until)]
    entropies = [curve for curve in found if curve.measure != "training loss"]
    panels = [entropies, [curve for curve in found if curve.measure == "training loss"]]
    return _draw(list(named), [panel for panel in panels if panel], width=8)


def curves_in_panels(named: Mapping[str, Model], until: float, start: float | None) -> Figure:
    """For a phone's screen. Runs share a panel only if none is flattened by another's scale.

    start: The validation CE before any training, if that is to be drawn.
    """
    runs = {name: _curves_of(name, model, until, start) for name, model in named.items()}
    values = {name: [p.value for curve in runs[name] for p in curve.points] for name in runs}

    def fit_together(names: list[str]) -> bool:
        height = np.ptp([value for name in names for value in values[name]])
        return all(np.ptp(values[name]) >= _LEAST_HEIGHT * height for name in names)

    panels: list[list[str]] = []
    for name in named:
        if panel := next((panel for panel in panels if fit_together([*panel, name])), None):
            panel.append(name)
        else:
            panels.append([name])
    grouped = [[curve for name in panel for curve in runs[name]] for panel in panels]
    return _draw(list(named), grouped, width=4.8)


def _only_models(models: Iterable[Model]) -> list[Model]:
    found = list(models) if isinstance(models, Iterable) else []
    if not found or not all(isinstance(model, Model) for model in found):
        raise NnlmError("curves needs a model, or a list or dictionary of models.")
    return found


def _labelled(models: Sequence[Model]) -> dict[str, Model]:
    if len(models) == 1:
        return {"": models[0]}
    runs = [short_options(m.plugins, m.settings) | {"data": m.data.get("name")} for m in models]
    # Unseeded runs all differ in their seed, so it is named only if nothing else tells them apart.
    for ignored in ("seed", None):
        names = [name for name in differing(runs) if name != ignored]
        more = ", …" if names[_MOST_DIFFERENCES:] else ""
        shown = [{name: run.get(name) for name in names[:_MOST_DIFFERENCES]} for run in runs]
        labels = [describe(options) + more for options in shown]
        if len(set(labels)) == len(labels):
            return dict(zip(labels, models, strict=True))
    return {
        f"model {number} ({label})" if names else f"model {number}": model
        for number, (label, model) in enumerate(zip(labels, models, strict=True), 1)
    }


def _curves_of(
    name: str, model: Model, until: float | None, start: float | None = None
) -> list[_Curve]:
    history = model.history
    if not history.training:
        raise NnlmError(f"{name or 'The model'} has no training history; only .h5 files keep it.")
    untrained = [] if start is None else [Point(1, 0, 0, start)]
    measures = {
        f"training {history.loss_name}": history.training,
        history.validation_name: untrained + history.validation,
    }
    return [
        _Curve(name, measure, [point for point in points if until is None or point.time <= until])
        for measure, points in measures.items()
        if points
    ]


def _draw(runs: list[str], panels: list[list[_Curve]], width: float) -> Figure:
    """A colour stands for a run, and a thickness for a measure."""
    figure = NotebookFigure(width, 1.5 + 2.3 * len(panels))
    key = {run: Line2D([], [], color=f"C{n}", linewidth=5) for n, run in enumerate(runs)}
    key.pop("", None)  # a lone model has no name
    for row, panel in enumerate(panels, 1):
        axes = open_axes(figure, len(panels), 1, row)
        for run, measure, points in panel:
            style = _TRAINING if measure.startswith("training") else _VALIDATION
            times = [point.time for point in points]
            values = [point.value for point in points]
            axes.plot(times, values, color=f"C{runs.index(run)}", **style)
            key[measure] = Line2D([], [], color="C0" if run == "" else INK, **style)
        unit = "training loss (not a CE)" if measure == "training loss" else "cross entropy (nats)"
        axes.set(xlabel="epochs", ylabel=unit, xlim=(0, None))
        axes.grid(alpha=0.25)
    add_legend(figure, key)
    return figure
