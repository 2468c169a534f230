"""The check that needs no twin: a layer must learn a distribution that is known."""

import numpy as np

from nnlm.checks.plugins.languages import skewed_language
from nnlm.checks.plugins.outcomes import DoesNotApply, demand
from nnlm.checks.plugins.trial import Subject, Trial
from nnlm.training.adam import Adam

# The same number of noise words is more for the first vocabulary than for the second.
_VOCABULARIES = (6, 40)
_STEPS = (300, 3000)  # only a slow learner needs the second run
_CASES = 64
_TOLERANCE = 0.05


def known_distribution(subject: Subject) -> None:
    """Every case has the same hidden vector, so all that the layer can learn is each word's share.

    A biased loss passes every other check, as its gradients are still those of that loss.
    """
    if subject.kind != "output_layer":
        raise DoesNotApply("only an output layer gives probabilities")
    for words in _VOCABULARIES:
        trial = Trial(subject.options, language=skewed_language(words))
        if trial.network.layer_members.log_probs is None:
            raise DoesNotApply("the output layer has no log_probs")
        true = trial.run.job.counts / trial.run.job.counts.sum()  # (V,)
        for steps in _STEPS:
            learned = learned_distribution(trial, true, steps)
            if (misplaced := np.abs(learned - true).sum() / 2) <= _TOLERANCE:
                break
        demand(
            misplaced <= _TOLERANCE,
            f"among {words} words, one of probability {true[0]:.2f} is learned as "
            f"{learned[0]:.2f}, and {misplaced:.0%} of all probability is misplaced: the loss "
            "is biased, or it draws too few noise words",
        )


def learned_distribution(trial: Trial, true: np.ndarray, steps: int) -> np.ndarray:
    """(V,): what the output layer predicts after training alone on words drawn from `true`."""
    layer, arrays, rng = trial.network.top, trial.arrays, np.random.default_rng(0)
    size = trial.network.architecture.hidden_size
    hidden = np.full((_CASES, size), size**-0.5)
    trainer = Adam(batchsize=_CASES, learning_rate=30 / steps, schedule="linear")
    ends, state = np.cumsum(true)[:-1], dict[str, np.ndarray]()
    for step in range(steps):
        targets = np.searchsorted(ends, (np.arange(_CASES) + rng.random()) / _CASES)  # evenly
        _, backward = layer.forward(arrays, hidden, targets, rng)
        trainer.update(arrays, backward()[1], state, step / steps)
    log_probs = trial.network.layer_members.log_probs
    assert log_probs is not None
    return np.exp(log_probs(arrays, hidden[:1])[0])
