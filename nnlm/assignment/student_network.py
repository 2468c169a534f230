"""Training with the student's own code in place of ours: `fprop` and `backprop`, or plugins."""

from dataclasses import dataclass
from unittest.mock import patch

import numpy as np

from nnlm.api.offers import Options
from nnlm.api.registry import Plugin, registry
from nnlm.api.training import OwnCode, Training
from nnlm.assignment.exercises import Exercises, StudentError
from nnlm.assignment.sheets import PART_ONE, PLUGINS
from nnlm.assignment.workspace import EXERCISES
from nnlm.data.corpus import Examples
from nnlm.data.sources import DataSource
from nnlm.files.octave_arrays import as_matrix
from nnlm.files.reading import PathLike
from nnlm.model import maths
from nnlm.model.gradients import Gradients
from nnlm.model.network import Network
from nnlm.model.protocols import Arrays


@dataclass(frozen=True)
class _StudentNetwork(Network):
    exercises: Exercises

    def loss_and_gradients(
        self, arrays: Arrays, batch: Examples, rng: np.random.Generator
    ) -> tuple[float, Gradients]:
        inputs = batch.contexts.T
        weights = _in_octaves_shapes(arrays)
        states = self.exercises.call("fprop", inputs, weights)
        _check_shape("the output layer", states[2], (len(arrays["output_bias"]), inputs.shape[1]))
        gradients = self.exercises.call("backprop", inputs, batch.targets, states, weights)
        for name, array in arrays.items():
            gradients[name] = (np.ravel if array.ndim == 1 else np.asarray)(gradients[name])
            _check_shape(f"the gradient of {name}", gradients[name], array.shape)
        return maths.cross_entropy(states[2].T, batch.targets), gradients

    def log_probs(self, arrays: Arrays, contexts: np.ndarray) -> np.ndarray:
        return np.log(self.exercises.call("fprop", contexts.T, _in_octaves_shapes(arrays))[2].T)


def _check_shape(what: str, value: np.ndarray, shape: tuple[int, ...]) -> None:
    if value.shape != shape:
        problem = f"In your network, {what} has shape {value.shape}, not {shape}."
        raise StudentError(f"{problem} The check will say which blank is at fault.")


def student_training(
    exercises: Exercises, data: DataSource, options: Options, resume: PathLike | None = None
) -> Training:
    if exercises.sheet is PART_ONE:
        code = OwnCode(
            EXERCISES, lambda n: _StudentNetwork(n.architecture, n.output_layer, exercises)
        )
        return Training(data, options, resume, code)
    theirs = {key: exercises.named(name) for key, name in PLUGINS.items()}
    options = dict(options) if resume else {"output_layer": "ns", **options}
    for (kind, name), plugin in theirs.items():
        if str(options.get(kind)).lower() == name:
            options[kind] = plugin
    known = registry()  # in which a checkpoint looks their plugins up
    by_name = [Plugin(kind, plugin.__name__, plugin, None) for (kind, _), plugin in theirs.items()]
    with patch.object(known, "plugins", [*by_name, *known.plugins]):
        return Training(data, options, resume)


def _in_octaves_shapes(arrays: Arrays) -> Arrays:
    return {name: as_matrix(array) for name, array in arrays.items()}
