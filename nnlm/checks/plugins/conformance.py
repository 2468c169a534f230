"""What every plugin must get right, tried on a tiny made-up language."""

import logging
import tempfile
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nnlm.api.loading import load
from nnlm.api.recipe import plan
from nnlm.api.registry import KINDS, registry
from nnlm.api.starting import Start
from nnlm.checks.plugins.trial import WORDS, Trial, small_plan
from nnlm.errors import NnlmError
from nnlm.model.gradients import Rows, dense
from nnlm.model.protocols import EMBEDDINGS, Arrays


class Outcome(NamedTuple):
    check: str
    problem: str | None  # None if it passed


class _Failure(Exception):
    pass


def _demand(condition: Any, problem: str) -> None:
    if not condition:
        raise _Failure(problem)


def _gradients(options: Mapping[str, Any]) -> None:
    trial, step = Trial(options).randomised(), 1e-6
    gradients = trial.loss_and_gradients()[1]
    for name in gradients.keys() - trial.arrays.keys():
        raise _Failure(f"there is a gradient for {name}, but no such array")
    reseeded = Trial({**options, "seed": 1}).arrays
    for name in trial.arrays.keys() - gradients.keys():
        is_drawn = reseeded[name].dtype.kind == "f" and (reseeded[name] != trial.arrays[name]).any()
        _demand(not is_drawn, f"{name} starts at random, and gets no gradient")
    for name, gradient in reversed(gradients.items()):  # the output layer's come first
        array = trial.arrays[name]
        claimed = dense(gradient, array).copy()
        _demand(
            claimed.shape == array.shape,
            f"the gradient of {name} is {claimed.shape}, not {array.shape}",
        )
        for cell in np.random.default_rng(3).permutation(array.size)[:200]:
            at = np.unravel_index(cell, array.shape)
            losses, value = [], array[at]
            for array[at] in (value + step, value - step):
                losses.append(trial.loss_and_gradients()[0])
            array[at] = value
            slope = (losses[0] - losses[1]) / (2 * step)
            _demand(
                abs(claimed[at] - slope) <= 1e-6 * (1 + abs(slope)),
                f"{name}{list(map(int, at))} has gradient {claimed[at]:.6g}, but finite "
                f"differences give {slope:.6g} (sum over the batch, and let repeated rows add)",
            )


def _normalisation(options: Mapping[str, Any]) -> None:
    trial = Trial(options).randomised()
    if (log_probs := trial.log_probs()) is None:
        return
    targets = trial.batch.targets
    _demand(log_probs.shape == (len(targets), WORDS), f"log_probs has shape {log_probs.shape}")
    totals = np.exp(log_probs).sum(axis=1)
    _demand(np.allclose(totals, 1, rtol=0, atol=1e-9), f"probabilities sum to {totals.max():.6g}")
    if scorer := trial.network.target_scorer:
        hidden, _ = trial.network.architecture.forward(trial.arrays, trial.batch.contexts)
        alone, among = (
            scorer(trial.arrays, hidden, targets),
            log_probs[np.arange(len(targets)), targets],
        )
        _demand(
            np.shape(alone) == among.shape and np.allclose(alone, among),
            "target_log_probs differs from log_probs",
        )
    if trial.network.layer_members.loss_is_cross_entropy:
        ce = -log_probs[np.arange(len(targets)), targets].sum()
        network, rng = trial.network, np.random.default_rng(0)
        hidden, _ = network.architecture.forward(trial.arrays, trial.batch.contexts)  # no dropout
        loss, _ = network.output_layer.forward(trial.arrays, hidden, targets, rng)
        _demand(np.isclose(loss, ce), "the loss is not log_probs's CE")


def _dtype(options: Mapping[str, Any]) -> None:
    trial = Trial(options, "float32")
    results: dict[str, Any] = {
        f"the gradient of {name}": gradient.values if isinstance(gradient, Rows) else gradient
        for name, gradient in trial.loss_and_gradients()[1].items()
    }
    results |= {"log_probs": trial.log_probs(), **trial.run.train().arrays}
    for name, array in results.items():
        _demand(array is None or array.dtype != np.float64, f"{name} is float64 in a float32 model")


def _untouched_inputs(options: Mapping[str, Any]) -> None:
    trial = Trial(options).randomised()
    network, (contexts, targets) = trial.network, trial.batch
    inputs = {**trial.arrays, "contexts": contexts, "targets": targets}
    before = {name: array.copy() for name, array in inputs.items()}
    hidden, backward = network.training_forward(
        trial.arrays, contexts, rng := np.random.default_rng(0)
    )
    inputs["hidden"], before["hidden"] = hidden, hidden.copy()
    backward(network.output_layer.forward(trial.arrays, hidden, targets, rng)[1]()[0])
    if log_probs := network.layer_members.log_probs:
        log_probs(trial.arrays, hidden)
    network.word_vectors(trial.arrays)
    _demand_equal(
        before, inputs | trial.arrays, "was changed by forward, backward, log_probs or word_vectors"
    )


def _repeatability(options: Mapping[str, Any]) -> None:
    first, second = (Trial(options).run.train().arrays for _ in range(2))
    _demand_equal(first, second, "differs between two runs with one seed: draw only from `rng`")


def _scoring(options: Mapping[str, Any]) -> None:
    trial = Trial(options).randomised()
    forward, contexts = trial.network.architecture.forward, trial.batch.contexts
    first, again = (forward(trial.arrays, contexts)[0] for _ in range(2))
    _demand(
        np.array_equal(first, again),
        "forward gives another result each time: put dropout and noise in training_forward",
    )


def _word_vectors(options: Mapping[str, Any]) -> None:
    """An array of which each word uses its own rows is part of that word's vector."""
    trial = Trial(options).randomised()
    network, arrays = trial.network, trial.arrays
    vectors = np.array(network.word_vectors(arrays))
    _demand(np.isfinite(vectors).all(), "they hold NaN or Inf")
    before = _rows_of_each_word(trial)
    for name, after in _rows_of_each_word(trial.randomised(seed=4)).items():
        # Which rows a ReLU switches on follows the weights. A lookup does not.
        if np.array_equal(before[name], after) and (after != after[0]).any():
            moved = network.word_vectors(arrays | {name: arrays[name] + 1})
            _demand(
                not np.array_equal(moved, network.word_vectors(arrays)),
                f"each word has its own rows of {name}, but they are not in its vector: say what "
                "the vectors are with word_vectors(arrays)",
            )


def _rows_of_each_word(trial: Trial) -> dict[str, np.ndarray]:
    """(V, rows) for each array of the architecture: where a context of one word has a gradient."""
    used: dict[str, list[Any]] = {}
    for word in range(WORDS):
        contexts = np.where(trial.batch.contexts[:1] < 0, -1, word)
        hidden, backward = trial.network.architecture.forward(trial.arrays, contexts)
        for name, gradient in backward(np.ones_like(hidden)).items():
            full = dense(gradient, trial.arrays[name])
            used.setdefault(name, []).append(full.reshape(len(full), -1).any(axis=1))
    return {name: np.array(rows) for name, rows in used.items()}


def _starting(options: Mapping[str, Any]) -> None:
    """With the words numbered backwards, whatever is carried over must mean the same."""
    old = Trial(options).randomised()
    again = Trial(options, start=Start(old.run.model))
    backwards = Trial(options, start=Start(old.run.model), order=-1)
    _demand_equal(old.arrays, again.arrays, "is not kept by init on the same words")
    parts = old.network.arch_members, old.network.layer_members
    declared = {EMBEDDINGS, *(name for part in parts for name in part.word_axes)}
    unnamed, unknown = old.loss_and_gradients()[1].keys() - declared, declared - old.arrays.keys()
    _demand(not (unnamed and unknown), f"word_axes names {unknown}, but there is no such array")
    if not unnamed and (before := old.log_probs()) is not None:
        contexts = np.where(old.batch.contexts < 0, -1, WORDS - 1 - old.batch.contexts)
        after = backwards.network.log_probs(backwards.arrays, contexts)[:, ::-1]
        _demand(np.allclose(before, after), "init mixes the words up: check word_axes")


def _freezing(options: Mapping[str, Any]) -> None:
    trial = Trial({**options, "freeze": EMBEDDINGS})
    before = {EMBEDDINGS: trial.arrays[EMBEDDINGS].copy()}
    _demand_equal(before, trial.run.train().arrays, "was frozen, and yet changed")


@contextmanager
def _quiet() -> Iterator[None]:
    logger = logging.getLogger("nnlm")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = was_disabled


def _save_and_load(options: Mapping[str, Any]) -> None:
    trial = Trial(options)
    model = trial.run.train()
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder, "model.h5"))
        loaded = load(Path(folder, "model.h5"), trial.plugins)
    _demand_equal(model.arrays, loaded.arrays, "did not survive saving")
    same = np.isclose(trial.loss_and_gradients(loaded)[0], trial.loss_and_gradients()[0], 1e-12)
    _demand(same, "the loaded model has another loss: keep all state in the arrays")


def _falling_loss(options: Mapping[str, Any]) -> None:
    first, *_, last = (point.value for point in Trial(options).run.train().history.epochs)
    _demand(last < 0.99 * first, f"the loss went from {first:.4g} to {last:.4g}")


def _demand_equal(first: Arrays, second: Arrays, problem: str) -> None:
    for name in first:
        _demand(np.array_equal(first[name], second[name]), f"{name} {problem}")


CHECKS: dict[str, Callable[[Mapping[str, Any]], None]] = {
    "gradients": _gradients,
    "normalisation": _normalisation,
    "dtype": _dtype,
    "untouched inputs": _untouched_inputs,
    "repeatability": _repeatability,
    "scoring": _scoring,
    "word vectors": _word_vectors,
    "starting from a model": _starting,
    "freezing": _freezing,
    "save and load": _save_and_load,
    "falling loss": _falling_loss,
}


def run_checks(plugin: object, **options: Any) -> Iterator[Outcome]:
    """Check a name, class or instance. `options`, as in `train`, choose its partners."""
    options = _with_partners(plugin, options)
    with _quiet():
        small_plan(options)  # a wrong option is the caller's error, not a failed check
    for name, check in CHECKS.items():
        try:
            with _quiet():
                check(options)
        except (_Failure, NnlmError) as failure:
            yield Outcome(name, str(failure))
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            where = f"{Path(frame.filename).name}, line {frame.lineno}: `{frame.line}`"
            yield Outcome(name, f"raised {type(error).__name__}: {error} ({where})")
        else:
            yield Outcome(name, None)


def _with_partners(plugin: Any, options: dict[str, Any]) -> dict[str, Any]:
    kind = kind_of(plugin)
    if kind == "trainer" and "arch" not in options:
        is_object = not isinstance(plugin, str | type)
        trainer = plugin if is_object else registry().identify(kind, plugin).factory()
        archs = ["ngram", *registry().names("arch")]
        served = (arch for arch in archs if trainer.serves(plan({"arch": arch}).network))
        options = {"arch": next(served, None), **options}
    return {**options, kind: plugin}


def kind_of(plugin: object) -> str:
    if not isinstance(plugin, str):
        if hasattr(plugin, "epoch"):
            return "trainer"
        return "arch" if hasattr(plugin, "examples") else "output_layer"
    kinds = {name.lower(): kind for kind in KINDS for name in registry().names(kind)}
    if plugin.lower() not in kinds:
        raise NnlmError(f"There is no plugin '{plugin}'. Installed: {', '.join(kinds)}.")
    return kinds[plugin.lower()]
