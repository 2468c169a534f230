"""The University of Toronto's edition: `Model`, `Params` and `Activations`.

Words count from 0, one case is a row, and the two upper weight matrices are transposed.
"""

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np

from nnlm.checks.solutions.ports import Layout
from nnlm.checks.solutions.stages import STATES, Case
from nnlm.checks.solutions.their_routines import Routine
from nnlm.files.octave_arrays import WEIGHTS

_LAYOUT = Layout(index_base=0, rows=True, flat_biases=True)


def edition_in(routines: Sequence[Routine]) -> dict[str, Any] | None:
    """The globals of its module, if these routines are of that edition."""
    for name, function, _ in routines:
        names = inspect.unwrap(function).__globals__ if name == "back_propagate" else {}
        if names.keys() >= {"Model", "Params", "Activations"}:
            return names
    return None


def states(names: dict[str, Any], case: Case) -> list[np.ndarray]:
    layers = _model(names, case).compute_activations(*_LAYOUT.arguments(case, ["input_batch"]))
    return [layers.embedding_layer.T, layers.hidden_layer.T, layers.output_layer.T]


def gradients(names: dict[str, Any], case: Case) -> list[Any]:
    model = _model(names, case)
    inputs, targets, e, h, p = _LAYOUT.arguments(case, ["input_batch", "target_batch", *STATES])
    derivative = model.compute_loss_derivative(p.copy(), model.indicator_matrix(targets))
    if derivative is None:
        raise NotImplementedError("compute_loss_derivative returns nothing")
    found = model.back_propagate(inputs, names["Activations"](e, h, p), derivative)
    dE, dW1, dW2, db1, db2 = (getattr(found, name) for name in WEIGHTS)
    return [dE, np.transpose(dW1), np.transpose(dW2), db1, db2]


def _model(names: dict[str, Any], case: Case) -> Any:
    E, W1, W2, b1, b2 = _LAYOUT.arguments(case, WEIGHTS)
    return names["Model"](names["Params"](E, W1.T, W2.T, b1, b2), list(map(str, range(len(E)))))
