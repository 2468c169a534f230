"""Verifying the claim `independent_cases`, which lets a batch be cut into parts on threads."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from nnlm.checks.plugins.trial import DoesNotApply, Failure, Subject, Trial, demand, is_close
from nnlm.data.corpus import Examples
from nnlm.model.gradients import Gradient, dense

_SEEDS = range(6)
_BY_CASE = "each case's result"
_LOSS = "the loss"
_CLAIM = "it declares independent_cases, but"

Results = dict[str, Gradient]
# A plugin's forward pass on some cases. It returns a function that runs the backward pass.
Pass = Callable[[Examples, np.random.Generator], Callable[[], Results]]


def independent_cases(subject: Subject) -> None:
    if subject.kind == "trainer":
        raise DoesNotApply("it is a trainer")
    trial = subject.large
    is_arch = subject.kind == "arch"
    members = trial.network.arch_members if is_arch else trial.network.layer_members
    if not members.independent_cases:
        raise DoesNotApply("it does not declare independent_cases, so its batches stay whole")
    forward, cases = _architecture(trial) if is_arch else _output_layer(trial)
    _check_neighbours(forward, cases, trial.words)
    _check_parts_add_up(forward, cases, trial)
    _check_two_at_once(forward, cases, trial)


def _architecture(trial: Trial) -> tuple[Pass, Examples]:
    def forward(cases: Examples, rng: np.random.Generator) -> Callable[[], Results]:
        hidden, backward = trial.network.training_forward(trial.arrays, cases.contexts, rng)
        d_hidden = np.cos(cases.targets[:, None] + np.arange(hidden.shape[1]))  # each case's own
        return lambda: {_BY_CASE: hidden, **backward(d_hidden)}

    return forward, trial.batch


def _output_layer(trial: Trial) -> tuple[Pass, Examples]:
    """Its cases hold hidden vectors in place of contexts, so that the partner plays no part."""
    training_loss = trial.network.training_loss
    (contexts, targets) = trial.batch

    def forward(cases: Examples, rng: np.random.Generator) -> Callable[[], Results]:
        loss, backward = training_loss(trial.arrays, cases.contexts, cases.targets, rng)

        def results() -> Results:
            d_hidden, gradients = backward()
            return {_BY_CASE: d_hidden, _LOSS: np.array(loss), **gradients}

        return results

    hidden, _ = trial.network.architecture.forward(trial.arrays, contexts)
    return forward, Examples(hidden.copy(), targets)


def _check_neighbours(forward: Pass, cases: Examples, words: int) -> None:
    """With the same random numbers, replacing one case must leave the others as they were.

    Noise that is drawn again where it hits a target can shift the others' draws, harmlessly. That
    is unusual for a rare target, and so a plugin fails only if it happens with every seed.
    """
    size = len(cases.targets)
    for changed in (0, size - 1):
        before = Examples(cases.contexts.copy(), cases.targets.copy())
        before.targets[[changed, size // 2]] = words - 1
        after = copy.deepcopy(before)
        is_different = (cases.contexts != cases.contexts[changed]).reshape(size, -1).any(axis=1)
        after.contexts[changed] = cases.contexts[is_different.argmax()]
        after.targets[changed] = words - 2

        def others(batch: Examples, seed: int, changed: int = changed) -> np.ndarray:
            results = forward(batch, np.random.default_rng(seed))()
            return np.delete(np.asarray(results[_BY_CASE]), changed, axis=0)

        if not any(is_close(others(before, seed), others(after, seed)) for seed in _SEEDS):
            raise Failure(f"{_CLAIM} changing one case of a batch changes the results of others")


def _check_parts_add_up(forward: Pass, cases: Examples, trial: Trial) -> None:
    """This can be exact only if nothing is drawn, since each part draws for itself."""
    rng = np.random.default_rng(0)
    whole = _in_full(forward(cases, rng)(), trial)
    again = _in_full(forward(cases, np.random.default_rng(1))(), trial)
    if rng.random() != np.random.default_rng(0).random() or _differing(whole, again):
        return
    cut = len(cases.targets) // 3
    parts = cases.take(slice(cut)), cases.take(slice(cut, None))
    first, second = (_in_full(forward(part, rng)(), trial) for part in parts)
    by_case = np.concatenate([first.pop(_BY_CASE), second.pop(_BY_CASE)])
    total = {name: first.get(name, 0) + second.get(name, 0) for name in first | second}
    wrong = _differing(whole, total | {_BY_CASE: by_case})
    demand(not wrong, f"{_CLAIM} two parts of a batch do not add up to the whole in {wrong}")


def _check_two_at_once(forward: Pass, cases: Examples, trial: Trial) -> None:
    """Another part runs between the two passes, and again before the results are used."""
    half = len(cases.targets) // 2
    ours, theirs = cases.take(slice(half)), cases.take(slice(-half, None))
    alone = _in_full(forward(ours, np.random.default_rng(0))(), trial)
    our_backward = forward(ours, np.random.default_rng(0))
    their_backward = forward(theirs, np.random.default_rng(1))
    results = our_backward()
    their_backward()
    wrong = _differing(alone, _in_full(results, trial))
    demand(
        not wrong,
        f"{_CLAIM} another batch that runs at the same time changes {wrong}: keep what the "
        "backward pass needs in local variables, not on the object",
    )


def _in_full(results: dict[str, Any], trial: Trial) -> dict[str, np.ndarray]:
    """Copies, with no `Rows` among them."""
    return {n: np.array(dense(value, trial.arrays.get(n, value))) for n, value in results.items()}


def _differing(first: dict[str, Any], second: dict[str, Any]) -> str | None:
    """The first result that differs, in words. A gradient that is left out is zero."""
    for name, either in (first | second).items():
        zeros = np.zeros_like(either)
        if not is_close(first.get(name, zeros), second.get(name, zeros)):
            return name if name in (_BY_CASE, _LOSS) else f"the gradient of {name}"
    return None
