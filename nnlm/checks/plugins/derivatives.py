"""Checks that the gradients are those of the loss, and that the loss is a sum."""

import numpy as np

from nnlm.checks.plugins.trial import Failure, Subject, Trial, demand
from nnlm.model.gradients import dense

_STEP = 1e-6
_COPIES = 16


def summed_loss(subject: Subject) -> None:
    """The bound is loose, as noise, or a penalty for each batch, keeps a sum from being exact."""
    trial = subject.small()
    copies = trial.batch.take(np.tile(np.arange(len(trial.batch.targets)), _COPIES))
    once = trial.loss_and_gradients()[0]
    repeated = trial.loss_and_gradients(batch=copies)[0]
    demand(
        abs(repeated) > 2 * abs(once),
        f"a batch has loss {once:.4g}, and {_COPIES} copies of it have {repeated:.4g}: return the "
        "sum over the cases, not the mean",
    )


def gradients(trial: Trial) -> None:
    loss, gradients = trial.loss_and_gradients()
    for name in gradients.keys() - trial.arrays.keys():
        raise Failure(f"there is a gradient for {name}, but no such array")
    claims = {name: np.array(dense(g, trial.arrays[name])) for name, g in gradients.items()}
    for name, array in trial.arrays.items():
        is_idle = name not in claims and array.dtype.kind == "f"
        if is_idle and _slope(trial, name, _direction(array)) and _starts_at_random(trial, name):
            raise Failure(f"{name} starts at random, and gets no gradient")
    for name, claimed in reversed(claims.items()):  # the output layer's come first
        shape = trial.arrays[name].shape
        demand(claimed.shape == shape, f"the gradient of {name} is {claimed.shape}, not {shape}")
        _check_array(trial, name, claimed, loss)


def _check_array(trial: Trial, name: str, claimed: np.ndarray, loss: float) -> None:
    """Nudge every weight at once. If the slope is wrong, halve the weights until one is left."""
    direction = _direction(claimed)

    def only(cells: np.ndarray, values: np.ndarray) -> np.ndarray:
        kept = np.zeros(claimed.shape)
        kept.flat[cells] = values.flat[cells]
        return kept

    def error(cells: np.ndarray) -> float:
        expected = np.vdot(only(cells, claimed), direction)
        difference = abs(expected - _slope(trial, name, only(cells, direction)))
        return float(difference) if np.isfinite(difference) else np.inf

    cells = np.arange(claimed.size)
    size = np.linalg.norm(claimed[np.isfinite(claimed)])
    if error(cells) <= 1e-6 * (1 + size) + 1e-8 * abs(loss):  # the last is the loss's rounding
        return
    while len(cells) > 1:
        cells = max(np.array_split(cells, 2), key=error)
    at = np.unravel_index(cells.item(), claimed.shape)
    slope = _slope(trial, name, only(cells, np.ones(claimed.shape)))
    raise Failure(
        f"{name}{list(map(int, at))} has gradient {claimed[at]:.6g}, but finite "
        f"differences give {slope:.6g} (sum over the batch, and let repeated rows add)"
    )


def _direction(like: np.ndarray) -> np.ndarray:
    return np.random.default_rng(3).standard_normal(like.shape)


def _slope(trial: Trial, name: str, direction: np.ndarray) -> float:
    """Of the loss, as one array moves in this direction."""
    array = trial.arrays[name]
    original = array.copy()

    def loss_at(distance: float) -> float:
        array[...] = original + distance * direction
        return trial.loss_and_gradients()[0]

    try:
        with np.errstate(invalid="ignore"):  # a fixed array, such as counts, may not bear a nudge
            return (loss_at(_STEP) - loss_at(-_STEP)) / (2 * _STEP)
    finally:
        array[...] = original


def _starts_at_random(trial: Trial, name: str) -> bool:
    trials = (Trial({**trial.options, "seed": s}, language=trial.run.dataset) for s in (0, 1))
    return len({other.arrays[name].tobytes() for other in trials}) > 1
