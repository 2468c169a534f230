"""Checks of what a model predicts: true probabilities, honestly learned."""

import numpy as np

from nnlm.checks.plugins.languages import one_sentence, toy_text
from nnlm.checks.plugins.outcomes import DoesNotApply, Failure, demand
from nnlm.checks.plugins.trial import Subject, Trial, small_plan
from nnlm.data.corpus import Corpus
from nnlm.model.scoring import Split

_RUN_LENGTHS = (2, 30)  # in epochs; only a slow learner needs the second run


def normalisation(subject: Subject) -> None:
    _check_normalisation(subject.small())


def large_normalisation(subject: Subject) -> None:
    _check_normalisation(subject.large)


def _check_normalisation(trial: Trial) -> None:
    if (log_probs := trial.log_probs()) is None:
        raise DoesNotApply("the output layer has no log_probs")
    targets = trial.batch.targets
    demand(log_probs.shape == (len(targets), trial.words), f"log_probs has shape {log_probs.shape}")
    with np.errstate(over="ignore"):
        totals = np.exp(log_probs).sum(axis=1)
    worst = totals[np.abs(totals - 1).argmax()]
    demand(abs(worst - 1) <= 1e-9, f"probabilities sum to {worst:.6g}")
    if scorer := trial.network.target_scorer:
        hidden, _ = trial.network.architecture.forward(trial.arrays, trial.batch.contexts)
        alone, among = (
            scorer(trial.arrays, hidden, targets),
            log_probs[np.arange(len(targets)), targets],
        )
        demand(
            np.shape(alone) == among.shape and np.allclose(alone, among),
            "target_log_probs differs from log_probs",
        )
    if trial.network.layer_members.loss_is_cross_entropy:
        ce = -log_probs[np.arange(len(targets)), targets].sum()
        network, rng = trial.network, np.random.default_rng(0)
        hidden, _ = network.architecture.forward(trial.arrays, trial.batch.contexts)  # no dropout
        loss, _ = network.top.forward(trial.arrays, hidden, targets, rng)
        demand(np.isclose(loss, ce), "the loss is not log_probs's CE")


def scoring(subject: Subject) -> None:
    trial = subject.small()
    forward, contexts = trial.network.architecture.forward, trial.batch.contexts
    first, again = (forward(trial.arrays, contexts)[0] for _ in range(2))
    demand(
        np.array_equal(first, again),
        "forward gives another result each time: put dropout and noise in training_forward",
    )


def hidden_target(subject: Subject) -> None:
    """In a text where no word occurs twice, a context that holds its target has given it away."""
    if subject.kind != "arch":
        raise DoesNotApply("only an architecture makes examples")
    trial = subject.large
    text, rng = one_sentence(np.arange(trial.words)), np.random.default_rng(0)
    contexts, targets = trial.network.architecture.examples(text, trial.run.job.counts, rng)
    is_shown = (contexts.reshape(len(targets), -1) == targets[:, None]).any(axis=1)
    demand(
        is_shown.mean() < 0.05,  # a few may match by chance, if contexts hold more than words
        f"{is_shown.mean():.0%} of its examples have the target in their context",
    )


def falling_loss(subject: Subject) -> None:
    for epochs in _RUN_LENGTHS:
        trial = Trial({**subject.options, "epochs": epochs}, language=toy_text())
        first, *_, last = (point.value for point in trial.run.train().history.epochs)
        if last < 0.99 * first:
            return
    raise Failure(f"the loss went from {first:.4g} to {last:.4g} in {epochs} epochs")


def held_out_text(subject: Subject) -> None:
    if not small_plan(subject.options).network.predicts_next_word:
        raise DoesNotApply("this model does not predict the next word")
    text = toy_text()
    counts = text.vocabulary.counts
    for epochs in _RUN_LENGTHS:
        trial = Trial({**subject.options, "epochs": epochs}, language=text)
        split = Split(trial.network, Corpus.joined([text.valid, text.test]))
        ours = split.cross_entropy(trial.run.train().arrays)
        by_frequency = -np.log(counts[split.targets] / counts.sum()).mean()
        if ours < 0.95 * by_frequency:
            return
    raise Failure(
        f"its cross entropy is {ours:.4g} after {epochs} epochs, and word frequencies alone give "
        f"{by_frequency:.4g}: log_probs must score what the loss trains"
    )
