"""Checks of what a model predicts: true probabilities, honestly learned."""

import numpy as np

from nnlm.checks.plugins.languages import one_sentence, skewed_language, toy_text
from nnlm.checks.plugins.trial import DoesNotApply, Failure, Subject, Trial, demand, small_recipe
from nnlm.data.corpus import Corpus
from nnlm.model.scoring import Split, frequency_ce
from nnlm.training.adam import Adam

_RUN_LENGTHS = (2, 30)  # in epochs; only a slow learner needs the second run
# The same number of noise words is more for the first vocabulary than for the second.
_VOCABULARIES = (6, 40)
_STEPS = (300, 3000)  # only a slow learner needs the second run
_CASES = 64
_TOLERANCE = 0.05
_COMPARISONS = 100
_CLEARLY = 0.25  # of what random weights do, so that the loss may have any scale


def normalisation(trial: Trial) -> None:
    if (log_probs := trial.log_probs()) is None:
        raise DoesNotApply("the output layer has no log_probs")
    targets = trial.batch.targets
    demand(log_probs.shape == (len(targets), trial.words), f"log_probs has shape {log_probs.shape}")
    with np.errstate(over="ignore"):
        totals = np.exp(log_probs).sum(axis=1)
    worst = totals[np.abs(totals - 1).argmax()]
    demand(abs(worst - 1) <= 1e-9, f"probabilities sum to {worst:.6g}")
    network = trial.network
    among = log_probs[np.arange(len(targets)), targets]
    hidden, _ = network.architecture.forward(trial.arrays, trial.batch.contexts)  # no dropout
    if scorer := network.target_scorer:
        alone = scorer(trial.arrays, hidden, targets)
        if np.shape(alone) != among.shape or not np.allclose(alone, among):
            raise Failure("target_log_probs differs from log_probs")
    if ranker := network.layer_members.target_ranks:
        ranks = ranker(trial.arrays, hidden, targets, 5)
        right = np.minimum((log_probs > among[:, None]).sum(axis=1), 5)
        demand(np.array_equal(ranks, right), "target_ranks differs from log_probs")
    if network.layer_members.loss_is_cross_entropy:
        loss, _ = network.top.forward(trial.arrays, hidden, targets, np.random.default_rng(0))
        demand(np.isclose(loss, -among.sum()), "the loss is not log_probs's CE")


def scoring(subject: Subject) -> None:
    trial = subject.small()
    forward = trial.network.architecture.forward
    contexts = trial.batch.contexts
    first, again = (forward(trial.arrays, contexts)[0] for _ in range(2))
    if not np.array_equal(first, again):
        raise Failure("forward gives another result each time: put noise in training_forward")


def hidden_target(subject: Subject) -> None:
    """In a text where no word occurs twice, a context that holds its target has given it away."""
    if subject.kind != "arch":
        raise DoesNotApply("only an architecture makes examples")
    trial = subject.large
    text = one_sentence(np.arange(trial.words))
    rng = np.random.default_rng(0)
    contexts, targets = trial.network.architecture.examples(text, trial.run.job.counts, rng)
    is_shown = (contexts.reshape(len(targets), -1) == targets[:, None]).any(axis=1)
    if is_shown.mean() >= 0.05:  # a few may match by chance, if contexts hold more than words
        raise Failure(f"{is_shown.mean():.0%} of its examples have the target in their context")


def falling_loss(subject: Subject) -> None:
    for epochs in _RUN_LENGTHS:
        trial = Trial({**subject.options, "epochs": epochs}, language=toy_text())
        first, *_, last = (point.value for point in trial.run.train().history.epochs)
        if last < 0.99 * first:
            return
    raise Failure(f"the loss went from {first:.4g} to {last:.4g} in {epochs} epochs")


def held_out_text(subject: Subject) -> None:
    if not small_recipe(subject.options).network.predicts_next_word:
        raise DoesNotApply("this model does not predict the next word")
    text = toy_text()
    counts = text.vocabulary.counts
    for epochs in _RUN_LENGTHS:
        trial = Trial({**subject.options, "epochs": epochs}, language=text)
        split = Split(trial.network, Corpus.joined([text.valid, text.test]))
        ours = split.losses(trial.run.train().arrays).mean()
        by_frequency = frequency_ce(counts, split.targets)
        if ours < 0.95 * by_frequency:
            return
    raise Failure(
        f"its cross entropy is {ours:.4g} after {epochs} epochs, and word frequencies alone give "
        f"{by_frequency:.4g}: log_probs must score what the loss trains"
    )


def right_target(subject: Subject) -> None:
    """The loss alone tells this, so it serves a layer without `log_probs` too."""
    at_random = Trial(subject.options, language=toy_text()).randomised()
    by_chance = np.abs(_costs_of_a_wrong_word(at_random)).mean()
    for epochs in _RUN_LENGTHS:
        trial = Trial({**subject.options, "epochs": epochs}, language=toy_text())
        trial.run.train()
        gap = _costs_of_a_wrong_word(trial).mean()
        if gap > _CLEARLY * by_chance:
            return
    raise Failure(
        f"after {epochs} epochs, a wrong word raises the loss by only {gap:.2g}, where random "
        f"weights move it by {by_chance:.2g}: the loss must also push wrong words down"
    )


def _costs_of_a_wrong_word(trial: Trial) -> np.ndarray:
    """How much the loss of a batch rises, when one target is replaced by another case's."""
    network = trial.network
    job = trial.run.job
    rng = np.random.default_rng(0)
    examples = network.architecture.examples(job.corpus, job.counts, rng)

    def loss(hidden: np.ndarray, targets: np.ndarray, seed: int) -> float:
        return network.top.forward(trial.arrays, hidden, targets, np.random.default_rng(seed))[0]

    costs = []
    for seed in range(_COMPARISONS):
        contexts, targets = examples.take(rng.integers(len(examples.targets), size=8))
        hidden, _ = network.architecture.forward(trial.arrays, contexts)
        wrong = targets.copy()
        wrong[0] = rng.choice(examples.targets[examples.targets != targets[0]])
        costs.append(loss(hidden, wrong, seed) - loss(hidden, targets, seed))
    return np.array(costs)


def known_distribution(subject: Subject) -> str | None:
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
        if misplaced <= _TOLERANCE:
            continue
        figures = (
            f"among {words} words, one of probability {true[0]:.2f} is learned as "
            f"{learned[0]:.2f}, and {misplaced:.0%} of all probability is misplaced"
        )
        if trial.network.layer_members.bias_is_intended and np.isfinite(misplaced):
            return f"{figures}, as intended"
        raise Failure(
            f"{figures}: the loss is biased, or it draws too few noise words. If you mean it to "
            "be biased, as label smoothing is, declare bias_is_intended = True"
        )
    return None


def learned_distribution(trial: Trial, true: np.ndarray, steps: int) -> np.ndarray:
    """(V,): what the output layer predicts after training alone on words drawn from `true`."""
    layer = trial.network.top
    arrays = trial.arrays
    rng = np.random.default_rng(0)
    size = trial.network.architecture.hidden_size
    hidden = np.full((_CASES, size), size**-0.5)
    trainer = Adam(batchsize=_CASES, learning_rate=30 / steps, schedule="linear")
    ends = np.cumsum(true)[:-1]
    state = dict[str, np.ndarray]()
    for step in range(steps):
        targets = np.searchsorted(ends, (np.arange(_CASES) + rng.random()) / _CASES)  # evenly
        _, backward = layer.forward(arrays, hidden, targets, rng)
        trainer.update(arrays, backward()[1], state, step / steps)
    return np.exp(layer.log_probs(arrays, hidden[:1])[0])  # type: ignore[attr-defined]
