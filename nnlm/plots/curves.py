"""Training and validation curves."""

from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure

from nnlm.errors import NnlmError
from nnlm.model.model import Model
from nnlm.plots.figures import add_legend, new_axes

_TRAINING: dict[str, Any] = {"linewidth": 0.9, "alpha": 0.55, "marker": ".", "markersize": 2}
_VALIDATION: dict[str, Any] = {"linewidth": 1.8, "marker": "o", "markersize": 3}


def curves(models: Model | Mapping[str, Model], until: float | None = None) -> Figure:
    """One run, or several by name, perhaps only `until` some epoch."""
    named = {"": models} if isinstance(models, Model) else models
    figure, axes = new_axes(9, 4.5)
    lines = {}
    for number, (name, model) in enumerate(named.items()):
        history = model.history
        if not history.training:
            raise NnlmError(
                f"{name or 'The model'} has no training history; only .h5 files keep it."
            )
        for points, label, style in [
            (history.training, f"training {history.loss_name}", _TRAINING),
            (history.validation, "validation CE", _VALIDATION),
        ]:
            if shown := [(p.time, p.value) for p in points if until is None or p.time <= until]:
                [line] = axes.plot(*zip(*shown, strict=True), color=f"C{number}", **style)
                lines[f"{name}: {label}" if name else label] = line
    all_ce = all(model.history.loss_name == "CE" for model in named.values())
    axes.set(xlabel="epochs", ylabel="cross entropy (nats)" if all_ce else "nats", xlim=(0, None))
    axes.grid(alpha=0.25)
    add_legend(figure, lines)
    return figure
