"""Comparing an output layer with its author's own Octave function, on the same arrays."""

from pathlib import Path
from typing import Any

import numpy as np

from nnlm.checks.diagnosis import Finding, likely_cause
from nnlm.checks.plugins.conformance import kind_of
from nnlm.checks.plugins.trial import Trial
from nnlm.checks.processes import TIME_LIMIT
from nnlm.checks.solutions import octave_runner, recordings
from nnlm.errors import NnlmError
from nnlm.files.octave_arrays import as_cell, as_matrix
from nnlm.files.reading import PathLike
from nnlm.model.gradients import dense
from nnlm.options import option_values
from nnlm.rng import octave_rand

_SEED = 2
_FORM = "[loss, d_hidden, gradients] = layer(arrays, hidden, targets, options)"


def compare_with_twin(plugin: object, file: PathLike, **options: Any) -> list[Finding]:
    """The layer's loss, `d_hidden` and gradients, each judged by Octave's."""
    if kind_of(plugin) != "output_layer":
        raise NnlmError("Only an output layer can be compared with an Octave function.")
    if not (Path(file).is_file() and Path(file).suffix == ".m"):
        raise NnlmError(f"{file}: this must be a .m file with the function {_FORM}.")
    trial = Trial({**options, "output_layer": plugin}).randomised()
    layer = trial.network.output_layer
    arrays = trial.arrays
    targets = trial.batch.targets
    hidden, _ = trial.network.architecture.forward(arrays, trial.batch.contexts)
    given = list(map(_for_octave, [arrays, hidden, targets + 1, option_values(layer)]))
    record = octave_runner.call_octave(Path(file), 3, given, _SEED, TIME_LIMIT)
    if fault := recordings.fault_in(record):
        raise NnlmError(f"{file} failed: {fault}. It is called as {_FORM}.")
    if not isinstance(record.get("result_3"), dict):
        raise NnlmError(f"{file} did not return a struct of gradients in time, as in {_FORM}.")

    loss, backward = trial.network.top.forward(arrays, hidden, targets, octave_rand(_SEED))
    d_hidden, gradients = backward()
    ours = {"loss": np.array([[loss]]), "d_hidden": d_hidden}
    ours |= {f"gradient of {name}": dense(g, arrays[name]) for name, g in gradients.items()}
    theirs = {"loss": record["result_1"], "d_hidden": record["result_2"]}
    theirs |= {f"gradient of {name}": g for name, g in record["result_3"].items()}
    size = len(targets)
    return [Finding(n, _difference(ours.get(n), theirs.get(n), size)) for n in ours | theirs]


def _difference(ours: np.ndarray | None, theirs: Any, batchsize: int) -> str | None:
    if ours is None or not isinstance(theirs, np.ndarray):
        return f"is missing in {'Python' if ours is None else 'Octave'}."
    if not np.isfinite(theirs).all():
        return "holds NaN or Inf in Octave."
    if ours.squeeze().shape == theirs.squeeze().shape:  # Octave drops and adds axes of length 1
        ours = ours.reshape(theirs.shape)
    if not ours.any() and theirs.any():
        return "is all zeros in Python, but not in Octave."
    cause = likely_cause(as_matrix(ours), theirs.astype(float), batchsize)
    return cause and f"in Python, against Octave's, {cause}"


def _for_octave(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _for_octave(field) for name, field in value.items()}
    if isinstance(value, str):
        return value
    if isinstance(value, tuple | list) and any(isinstance(item, str) for item in value):
        return as_cell(value)
    return np.zeros((0, 0)) if value is None else as_matrix(np.atleast_1d(value).astype(float))
