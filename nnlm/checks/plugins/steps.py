"""Checks that a step of training is the same each time, and whichever way it is taken."""

from dataclasses import replace
from typing import Any

import numpy as np

from nnlm import cores
from nnlm.checks.plugins.trial import DoesNotApply, Subject, Trial, demand, demand_equal, is_close
from nnlm.compiling import can_compile
from nnlm.errors import CompilerOffError
from nnlm.model.members import members_of
from nnlm.model.protocols import Arrays
from nnlm.rng import octave_rand
from nnlm.training.momentum import Momentum
from nnlm.training.planning import choose_plan


def dtype(subject: Subject) -> None:
    trial = Trial(subject.options, "float32")
    results: dict[str, Any] = {}
    for name, gradient in trial.loss_and_gradients()[1].items():
        results[f"the gradient of {name}"] = getattr(gradient, "values", gradient)  # of `Rows`
    results |= {"log_probs": trial.log_probs(), **trial.run.train().arrays}
    for name, array in results.items():
        demand(array is None or array.dtype != np.float64, f"{name} is float64 in a float32 model")


def untouched_inputs(subject: Subject) -> None:
    trial = subject.small()
    network = trial.network
    (contexts, targets) = trial.batch
    inputs = {**trial.arrays, "contexts": contexts, "targets": targets}
    before = {name: array.copy() for name, array in inputs.items()}
    rng = np.random.default_rng(0)
    hidden, backward = network.training_forward(trial.arrays, contexts, rng)
    inputs["hidden"] = hidden
    before["hidden"] = hidden.copy()
    backward(network.training_loss(trial.arrays, hidden, targets, rng)[1]()[0])
    if log_probs := network.layer_members.log_probs:
        log_probs(trial.arrays, hidden)
    network.word_vectors(trial.arrays)
    problem = "was changed by forward, backward, log_probs or word_vectors"
    demand_equal(before, inputs | trial.arrays, problem)


def repeatability(subject: Subject) -> None:
    first, second = (Trial(subject.options).run.train().arrays for _ in range(2))
    demand_equal(first, second, "differs between two runs with one seed: draw only from `rng`")


def compiled_steps(subject: Subject) -> None:
    if subject.kind == "trainer":
        raise DoesNotApply("it is a trainer")
    if not can_compile():
        raise CompilerOffError("Numba's compiler is turned off.")
    plain, compiled = (_after_steps(subject.large, is_compiled) for is_compiled in (False, True))
    for name, start in subject.large.arrays.items():
        is_same = np.array_equal(plain[name], compiled[name])
        is_same = is_same or is_close(plain[name] - start, compiled[name] - start)
        demand(is_same, f"{name} differs between a few compiled steps and plain NumPy's")


def _after_steps(trial: Trial, is_compiled: bool) -> Arrays:
    job = replace(
        trial.run.job,
        arrays={name: array.copy() for name, array in trial.arrays.items()},
        state={},
        rng=octave_rand(0),
        corpus=trial.run.job.corpus.part(0, 200),
        pause_every=4,  # so that rows which a step does not use are left behind, and caught up
    )
    trainer = Momentum(batchsize=20, learning_rate=0.01)
    job = replace(job, plan=choose_plan(job, members_of(trainer), True) if is_compiled else None)
    with cores.working(1):
        list(trainer.epoch(job, 1, 0))
    return job.arrays
