"""`nnlm.train`: data and keywords in, a trained model out."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from nnlm.api.recipe import Recipe, plan
from nnlm.api.resuming import Checkpoint
from nnlm.data.dataset import Dataset
from nnlm.data.sources import SAMPLE, DataSource, load_dataset, located
from nnlm.errors import NnlmError
from nnlm.files.reading import PathLike
from nnlm.files.writing import check_not_input, check_writable
from nnlm.model.history import History
from nnlm.model.model import Model
from nnlm.options import checked, option_values
from nnlm.rng import fresh_seed
from nnlm.training.checkpoint import Checkpointer, keep_if_unfinished, try_checkpoint
from nnlm.training.run import Interrupted, Listener, Run
from nnlm.training.signals import deferred_signals

CHECKPOINT_SECONDS = 60.0


def train(
    data: DataSource = None,
    *,
    checkpoint: PathLike | None = None,
    checkpoint_every: float = CHECKPOINT_SECONDS,
    resume: PathLike | None = None,
    listeners: Sequence[Listener] = (),
    **options: Any,
) -> Model:
    """Train a model, quietly. Its `history` has the curves and the closing CEs.

    data: None for the course's, "sample", a file of Octave's, text, or lists of tokens.
    options: `arch`, `output_layer` and `trainer` (each a name or an object), `preset`, any field
        of `Settings`, and any option of the chosen plugins: `numhid1=8`, `negatives=10`.
    checkpoint: a file kept up to date after each epoch and every `checkpoint_every` seconds.
    resume: a checkpoint to carry on from; `epochs` is then the total.
    """
    return Training(data, options, resume).train(listeners, checkpoint, checkpoint_every)


class Training:
    """`train` in two steps, so that a caller can check its own plans before any data is read."""

    code: str | None = None  # whose functions compute the network, if not the plugins' own

    def __init__(
        self, data: DataSource, options: Mapping[str, Any], resume: PathLike | None = None
    ) -> None:
        self._options, self._resume = options, resume
        self._resumed = None if resume is None else Checkpoint(resume, options, self.code)
        self.recipe = self._resumed.recipe if self._resumed else plan(options)
        self.source = located(self._resumed.source(data) if self._resumed else data)
        self.data_path = None  # how a checkpoint finds the data again
        if isinstance(self.source, str | os.PathLike):
            self.data_path = SAMPLE if self.source == SAMPLE else os.path.abspath(self.source)

    def start(self) -> Run:
        dataset = dataset_for(self.source, self.recipe)
        if self._resumed:
            return self._resumed.restored_run(dataset, self.adapted(self.recipe))
        run = new_run(dataset, self.adapted(plan_for(dataset, self._options)))
        if self.code:
            run.model.data["code"] = self.code
        return run

    def adapted(self, recipe: Recipe) -> Recipe:
        """Where a subclass puts its `code` in."""
        return recipe

    def train(
        self,
        listeners: Sequence[Listener] = (),
        checkpoint: PathLike | None = None,
        checkpoint_every: float = CHECKPOINT_SECONDS,
    ) -> Model:
        checkpoint = checkpoint or self._resume
        if checkpoint is None:
            return self.start().train(listeners)
        interval = checked("checkpoint_every", checkpoint_every, "float", at_least=0)
        check_not_input(checkpoint, self.source)
        check_writable(checkpoint)
        run = self.start()
        if not (self._resume and os.path.realpath(self._resume) == os.path.realpath(checkpoint)):
            keep_if_unfinished(checkpoint)
        try:
            return run.train([*listeners, Checkpointer(checkpoint, interval, self.data_path)])
        except Interrupted as stop:
            with deferred_signals():
                if try_checkpoint(stop.run, checkpoint, self.data_path):
                    stop.checkpoint = checkpoint
            raise


def dataset_for(data: DataSource, recipe: Recipe) -> Dataset:
    return load_dataset(
        data,
        min_count=recipe.settings.min_count,
        tokeniser=recipe.settings.tokeniser,
        next_word=recipe.network.architecture.context_size is not None,
    )


def plan_for(dataset: Dataset, options: Mapping[str, Any]) -> Recipe:
    """A data set of n-grams sets the default context length."""
    return plan(options, {"context": dataset.ngram_size - 1} if dataset.ngram_size else {})


def new_run(dataset: Dataset, recipe: Recipe) -> Run:
    """A run whose model has its starting weights."""
    network = recipe.network
    if (n := dataset.ngram_size) and (network.architecture.context_size or 0) >= n:
        raise NnlmError(f"{dataset.name} holds {n}-grams, so the context is at most {n - 1} words.")
    seed = fresh_seed() if recipe.settings.seed is None else recipe.settings.seed
    settings = replace(recipe.settings, seed=seed)
    counts = network.target_counts(dataset.train, dataset.vocabulary.counts)
    model = Model(
        dataset.vocabulary,
        network.initialise(counts, seed, settings.dtype),
        network,
        recipe.plugins,
        option_values(settings),
        {"name": dataset.name, "fingerprint": dataset.fingerprint},
        History(network.loss_name),
    )
    return Run(model, dataset, recipe.trainer, settings)
