"""What a sweep's runs are ranked by."""

import hashlib
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nnlm.errors import NnlmError
from nnlm.experiments.runs import Result, Task
from nnlm.files.reading import PathLike
from nnlm.files.word_lists import read_analogies, read_pairs
from nnlm.model.model import Model
from nnlm.queries.vector_scores import evaluate_analogies, evaluate_pairs

_SAMPLE_TOKENS = 50_000


class Figures(NamedTuple):
    error: str | None  # why the run, or its scoring, failed
    parameters: int | None = None
    score: float | None = None
    scored_on: str = ""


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

    def figures(self, task: Task, result: Result) -> Figures:
        if (model := result.model) is None:
            return Figures(result.error)
        parameters = _parameters(model, task)
        try:
            if self.pairs:
                score, _, asked, _ = evaluate_pairs(model, self.pairs)
            elif self.analogies:
                score, _, asked, *_ = evaluate_analogies(model, self.analogies)
            else:
                ce = model.history.closing_ce
                return Figures(None, parameters, ce, "" if ce is None else cases_of(model))
        except NnlmError as error:
            return Figures(str(error), parameters)
        words = hashlib.sha256("\0".join(sorted(model.vocab)).encode(errors="replace")).hexdigest()
        cases = f"{asked:,} {'pairs' if self.pairs else 'questions'}"
        return Figures(None, parameters, score, f"{cases} (vocabulary {words[:8]})")


def cases_of(model: Model) -> str:
    """Another vocabulary or context length gives other cases, and so a CE on another scale."""
    n, record = model.next_word_network().ngram_size, model.data
    cases = f"{n}-grams of {len(model.vocab):,} words (data {record['fingerprint'][:8]})"
    if model.history.held_out:
        return cases
    if "init" not in record:
        return f"{cases}, which repeat the training text"
    return f"{cases}, which {record['init']} ({record['init_fingerprint'][:8]}) may have learned"


def _parameters(model: Model, task: Task) -> int | None:
    """The values that get a gradient. A tree, for one, does not."""
    network, rng, train = task.recipe.network, np.random.default_rng(0), task.dataset.train
    sample = train.part(0, min(len(train), _SAMPLE_TOKENS))
    batch = network.architecture.examples(sample, model.vocabulary.counts, rng).take(slice(2))
    if not len(batch.targets):
        return None
    return sum(
        model.arrays[name].size for name in network.loss_and_gradients(model.arrays, batch, rng)[1]
    )
