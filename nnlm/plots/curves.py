"""Training and validation curves."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from nnlm.api.recipe import flat_options
from nnlm.errors import NnlmError
from nnlm.model.history import Point
from nnlm.model.model import Model
from nnlm.plots.drawing import NotebookFigure, add_legend, open_axes

_TRAINING: dict[str, Any] = {"linewidth": 0.9, "alpha": 0.55, "marker": ".", "markersize": 2}
_VALIDATION: dict[str, Any] = {"linewidth": 1.8, "marker": "o", "markersize": 3}
_LEAST_HEIGHT = 0.2  # of its panel, that a run's curves must fill


def curves(
    models: Model | Iterable[Model] | Mapping[str, Model], until: float | None = None
) -> Figure:
    """Draw how the training and validation cross entropy (CE) changed during training.

    Args:
        models: One model, a list of models, or a dictionary from labels to models. The models of
            a list are labelled by the options in which they differ, or else numbered.
        until: The last epoch to show. By default all are shown.
    """
    if isinstance(models, Model):
        models = {"": models}
    named = dict(models) if isinstance(models, Mapping) else _labelled(_only_models(models))
    _only_models(named.values())
    return _draw(named, [list(named)], until)


def curves_in_panels(named: Mapping[str, Model], until: float) -> Figure:
    """As `curves`, but runs share a panel only if none is flattened by another's scale."""
    values = {
        name: [p.value for p in _until(model.history.training + model.history.validation, until)]
        for name, model in named.items()
    }

    def fit_together(names: list[str]) -> bool:
        height = np.ptp([value for name in names for value in values[name]])
        return all(np.ptp(values[name]) >= _LEAST_HEIGHT * height for name in names)

    panels: list[list[str]] = []
    for name in named:
        if panel := next((panel for panel in panels if fit_together([*panel, name])), None):
            panel.append(name)
        else:
            panels.append([name])
    return _draw(named, panels, until)


def _only_models(models: Iterable[Model]) -> list[Model]:
    found = list(models) if isinstance(models, Iterable) else []
    if not found or not all(isinstance(model, Model) for model in found):
        raise NnlmError("curves needs a model, or a list or dictionary of models.")
    return found


def _labelled(models: Sequence[Model]) -> dict[str, Model]:
    if len(models) == 1:
        return {"": models[0]}
    runs = [flat_options(m.plugins, m.settings) | {"data": m.data.get("name")} for m in models]
    # Unseeded runs all differ in their seed, so it is named only if nothing else tells them apart.
    for ignored in ("seed", None):
        labels = [", ".join(_differences(run, runs, ignored)) for run in runs]
        if all(labels) and len(set(labels)) == len(labels):
            return dict(zip(labels, models, strict=True))
    return {
        f"model {number} ({label})" if label else f"model {number}": model
        for number, (label, model) in enumerate(zip(labels, models, strict=True), 1)
    }


def _differences(run: dict[str, Any], runs: list[dict[str, Any]], ignored: str | None) -> list[str]:
    """As "numhid1 8". An option of one plugin is compared among the runs that have the plugin."""
    return [
        f"{name.rpartition('.')[2]} {value}"
        for name, value in run.items()
        if name != ignored and any(other.get(name, value) != value for other in runs)
    ]


def _until(points: list[Point], until: float | None) -> list[Point]:
    return [point for point in points if until is None or point.time <= until]


def _draw(named: Mapping[str, Model], panels: list[list[str]], until: float | None) -> Figure:
    figure, lines = NotebookFigure(9, 2.5 + 2 * len(panels)), {}
    all_ce = all(model.history.loss_name == "CE" for model in named.values())
    for row, names in enumerate(panels, 1):
        axes = open_axes(figure, len(panels), 1, row)
        for name in names:
            history, colour = named[name].history, f"C{list(named).index(name)}"
            if not history.training:
                raise NnlmError(
                    f"{name or 'The model'} has no training history; only .h5 files keep it."
                )
            for points, label, style in [
                (history.training, f"training {history.loss_name}", _TRAINING),
                (history.validation, "validation CE", _VALIDATION),
            ]:
                if shown := [(p.time, p.value) for p in _until(points, until)]:
                    [line] = axes.plot(*zip(*shown, strict=True), color=colour, **style)
                    lines[f"{name}: {label}" if name else label] = line
        unit = "cross entropy (nats)" if all_ce else "nats"
        axes.set(xlabel="epochs", ylabel=unit, xlim=(0, None))
        axes.grid(alpha=0.25)
    add_legend(figure, lines)
    return figure
