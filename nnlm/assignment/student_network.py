"""Training with the student's own `fprop` and `backprop` in place of ours."""

from dataclasses import dataclass

import numpy as np

from nnlm.api.training import OwnCode
from nnlm.assignment.exercises import Exercises, StudentError
from nnlm.assignment.workspace import EXERCISES
from nnlm.data.corpus import Examples
from nnlm.files.octave_arrays import as_matrix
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


def student_code(exercises: Exercises) -> OwnCode:
    return OwnCode(EXERCISES, lambda n: _StudentNetwork(n.architecture, n.output_layer, exercises))


def _in_octaves_shapes(arrays: Arrays) -> Arrays:
    return {name: as_matrix(array) for name, array in arrays.items()}
