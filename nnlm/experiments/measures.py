"""What a sweep's runs are ranked by, and which of them can be compared."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nnlm.data.vocabulary import Vocabulary
from nnlm.errors import NnlmError
from nnlm.experiments.runs import Result
from nnlm.experiments.tasks import Task
from nnlm.files.reading import PathLike
from nnlm.files.word_lists import read_analogies, read_pairs
from nnlm.model.model import Model
from nnlm.model.scoring import frequency_ce, held_out_cases
from nnlm.model.vectors import Vectors
from nnlm.queries.vector_scores import evaluate_analogies, evaluate_pairs

_SAMPLE_TOKENS = 50_000


class Figures(NamedTuple):
    error: str | None  # why the run, or its scoring, failed
    parameters: int | None = None
    score: float | None = None
    scored_on: str = ""
    validated_on: str = ""  # the cases of its validation curve
    by_frequency: float | None = None  # the CE of guessing on those


@dataclass(frozen=True)
class Measure:
    """Validation cross entropy, unless there is a file to test the vectors with."""

    pairs: PathLike | None = None
    analogies: PathLike | None = None

    def __post_init__(self) -> None:
        """A bad file is found before the training."""
        if self.pairs is not None and self.analogies is not None:
            raise NnlmError("A sweep is ranked by one measure. Give pairs or analogies, not both.")
        for path, read in [(self.pairs, read_pairs), (self.analogies, read_analogies)]:
            if path is not None:
                read(path)

    @property
    def of_vectors(self) -> bool:
        """If so, higher is better."""
        return bool(self.pairs or self.analogies)

    @property
    def name(self) -> str:
        return "Spearman" if self.pairs else "accuracy" if self.analogies else "validation CE"

    def figures(self, tasks: Sequence[Task], results: Sequence[Result]) -> list[Figures]:
        shared = set.intersection(*(set(task.dataset.vocabulary.words) for task in tasks))
        known = _Cases()
        return [self._of_run(*run, shared, known) for run in zip(tasks, results, strict=True)]

    def _of_run(self, task: Task, result: Result, shared: set[str], known: "_Cases") -> Figures:
        if (model := result.model) is None:
            return Figures(result.error)
        ce = model.history.closing_ce
        parameters = _parameters(model, task)
        cases, guess = ("", None) if ce is None else known.of(model, task)
        if not self.of_vectors:
            return Figures(None, parameters, ce, cases, cases, guess)
        words = [word for word in model.vocab if word in shared]  # so all get the same questions
        rows = [model.vocabulary.indices[word] for word in words]
        vectors = Vectors(Vocabulary(words), model.vectors.matrix[rows])
        try:
            if self.pairs:
                score, _, asked, _ = evaluate_pairs(vectors, self.pairs)
            elif self.analogies:
                score, _, asked, *_ = evaluate_analogies(vectors, self.analogies)
        except NnlmError as error:
            return Figures(str(error), parameters, validated_on=cases, by_frequency=guess)
        questions = f"{asked:,} {'pairs' if self.pairs else 'questions'} that every run knows"
        return Figures(None, parameters, score, questions, cases, guess)


class _Cases:
    """The sets of held-out cases that a sweep has met, each with its name and the CE of guessing.

    Cross entropies compare if they are of the same targets, among the same words.
    """

    def __init__(self) -> None:
        self._known: dict[bytes, tuple[str, float]] = {}
        self._named = Counter[str]()

    def of(self, model: Model, task: Task) -> tuple[str, float]:
        network = task.recipe.network
        counts = model.vocabulary.counts
        targets = held_out_cases(network, task.dataset.valid, counts)[:, -1]
        name = _name_of_cases(model, len(targets))
        start = None if model.history.held_out else model.data.get("init_fingerprint")
        key = hashlib.sha256(repr([name, start, model.vocab, targets.tolist()]).encode()).digest()
        if key not in self._known:
            self._named[name] += 1
            if self._named[name] > 1:
                name += f" (set {self._named[name]})"
            guess = frequency_ce(network.times_predicted(task.dataset.train, counts), targets)
            self._known[key] = name, guess
        return self._known[key]


def _name_of_cases(model: Model, count: int) -> str:
    kind = "next-word" if model.is_next_word else model.plugins["arch"].name
    cases = f"{count:,} {kind} cases, over {len(model.vocab):,} words"
    if model.history.held_out:
        return cases
    if "init" not in model.data:
        return f"{cases}, which repeat the training text"
    return f"{cases}, which {model.data['init']} may have learned"


def _parameters(model: Model, task: Task) -> int | None:
    """The values that get a gradient. A tree, for one, does not."""
    network = task.recipe.network
    rng = np.random.default_rng(0)
    train = task.dataset.train
    sample = train.part(0, min(len(train), _SAMPLE_TOKENS))
    batch = network.architecture.examples(sample, model.vocabulary.counts, rng).take(slice(2))
    if not len(batch.targets):
        return None
    return sum(
        model.arrays[name].size for name in network.loss_and_gradients(model.arrays, batch, rng)[1]
    )
