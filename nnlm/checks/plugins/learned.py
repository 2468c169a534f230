"""Checks that what a model has learned is all in its arrays, and is kept."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from nnlm.api.loading import load
from nnlm.api.starting import Start
from nnlm.checks.plugins.languages import FEW_WORDS, toy_language
from nnlm.checks.plugins.trial import Subject, Trial, demand, demand_equal
from nnlm.model.gradients import dense
from nnlm.model.protocols import EMBEDDINGS


def word_vectors(subject: Subject) -> None:
    """An array of which each word uses its own rows is part of that word's vector."""
    trial = subject.small()
    network, arrays = trial.network, trial.arrays
    vectors = np.array(network.word_vectors(arrays))
    demand(np.isfinite(vectors).all(), "they hold NaN or Inf")
    before = _rows_of_each_word(trial)
    for name, after in _rows_of_each_word(trial.randomised(seed=4)).items():
        # Which rows a ReLU switches on follows the weights. A lookup does not.
        if np.array_equal(before[name], after) and (after != after[0]).any():
            moved = network.word_vectors(arrays | {name: arrays[name] + 1})
            demand(
                not np.array_equal(moved, network.word_vectors(arrays)),
                f"each word has its own rows of {name}, but they are not in its vector: say what "
                "the vectors are with word_vectors(arrays)",
            )


def _rows_of_each_word(trial: Trial) -> dict[str, np.ndarray]:
    """(V, rows) for each array of the architecture: where a context of one word has a gradient."""
    used: dict[str, list[Any]] = {}
    for word in range(FEW_WORDS):
        contexts = np.where(trial.batch.contexts[:1] < 0, -1, word)
        hidden, backward = trial.network.architecture.forward(trial.arrays, contexts)
        for name, gradient in backward(np.ones_like(hidden)).items():
            full = dense(gradient, trial.arrays[name])
            used.setdefault(name, []).append(full.reshape(len(full), -1).any(axis=1))
    return {name: np.array(rows) for name, rows in used.items()}


def starting(subject: Subject) -> None:
    """With the words numbered backwards, whatever is carried over must mean the same."""
    old = subject.small()
    again = Trial(subject.options, start=Start(old.run.model))
    backwards = Trial(subject.options, start=Start(old.run.model), language=toy_language(order=-1))
    demand_equal(old.arrays, again.arrays, "is not kept by init on the same words")
    parts = old.network.arch_members, old.network.layer_members
    declared = {EMBEDDINGS, *(name for part in parts for name in part.word_axes)}
    unnamed = old.loss_and_gradients()[1].keys() - declared
    unknown = declared - old.arrays.keys()
    demand(not (unnamed and unknown), f"word_axes names {unknown}, but there is no such array")
    if not unnamed and (before := old.log_probs()) is not None:
        contexts = np.where(old.batch.contexts < 0, -1, FEW_WORDS - 1 - old.batch.contexts)
        after = backwards.network.log_probs(backwards.arrays, contexts)[:, ::-1]
        demand(np.allclose(before, after), "init mixes the words up: check word_axes")


def freezing(subject: Subject) -> None:
    trial = Trial({**subject.options, "freeze": EMBEDDINGS})
    before = {EMBEDDINGS: trial.arrays[EMBEDDINGS].copy()}
    demand_equal(before, trial.run.train().arrays, "was frozen, and yet changed")


def save_and_load(subject: Subject) -> None:
    trial = Trial(subject.options)
    model = trial.run.train()
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder, "model.h5"))
        loaded = load(Path(folder, "model.h5"), trial.plugins)
    demand_equal(model.arrays, loaded.arrays, "did not survive saving")
    same = np.isclose(trial.loss_and_gradients(loaded)[0], trial.loss_and_gradients()[0], 1e-12)
    demand(same, "the loaded model has another loss: keep all state in the arrays")
