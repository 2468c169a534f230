"""`nnlm.train`: data and keywords in, a trained model out."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from nnlm.api.recipe import Recipe, plan
from nnlm.api.resuming import Checkpoint
from nnlm.data.dataset import Dataset
from nnlm.data.sources import SAMPLE, DataSource, load_dataset, located, paths_of
from nnlm.errors import NnlmError
from nnlm.files.archive import ARCHIVE
from nnlm.files.reading import PathLike
from nnlm.files.writing import check_output, is_same_file
from nnlm.model.history import History
from nnlm.model.model import Model
from nnlm.options import checked, option_values
from nnlm.rng import fresh_seed
from nnlm.training.checkpoint import Checkpointer, DataPath, keep_if_unfinished, try_checkpoint
from nnlm.training.protocol import repeats_on_threads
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
    overwrite: bool = False,
    **options: Any,
) -> Model:
    """Train a model, quietly. Its `history` has the curves and the closing CEs.

    data: None for the course's, "sample", a file of Octave's, text, or lists of tokens.
    options: `arch`, `output_layer` and `trainer` (each a name or an object), `preset`, any field
        of `Settings`, and any option of the chosen plugins: `numhid1=8`, `negatives=10`.
    checkpoint: a file kept up to date after each epoch and every `checkpoint_every` seconds.
    resume: a checkpoint to carry on from; `epochs` is then the total.
    overwrite: let the checkpoint replace a file that is not a model.
    """
    return Training(data, options, resume).train(listeners, checkpoint, checkpoint_every, overwrite)


class Training:
    """`train` in two steps, so that a caller can check its own plans before any data is read."""

    code: str | None = None  # whose functions compute the network, if not the plugins' own

    def __init__(
        self, data: DataSource, options: Mapping[str, Any], resume: PathLike | None = None
    ) -> None:
        self._options, self.resume = options, resume
        self._resumed = None if resume is None else Checkpoint(resume, options, self.code)
        self.recipe = self._resumed.recipe if self._resumed else plan(options)
        self.source = located(self._resumed.source(data) if self._resumed else data)
        paths = [p if self.source == SAMPLE else os.path.abspath(p) for p in paths_of(self.source)]
        self.data_path: DataPath = paths[0] if len(paths) == 1 else paths or None

    def start(self) -> Run:
        if self._resumed and isinstance(self.source, Dataset):  # its fingerprint is the check
            return self._resumed.restored_run(self.source, self.adapted(self.recipe))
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
        overwrite: bool = False,
    ) -> Model:
        checkpoint = self.resume if checkpoint is None else checkpoint
        if checkpoint is None:
            return self.start().train(listeners)
        interval = checked("checkpoint_every", checkpoint_every, "float", at_least=0)
        check_output(checkpoint, ARCHIVE, overwrite, self.source)
        run = self.start()
        if not is_same_file(self.resume, checkpoint):
            keep_if_unfinished(checkpoint)
        try:
            return run.train(
                [*listeners, Checkpointer(checkpoint, interval, self.data_path, overwrite)]
            )
        except Interrupted as stop:
            with deferred_signals():
                if try_checkpoint(stop.run, checkpoint, self.data_path, overwrite):
                    stop.checkpoint = checkpoint
            raise


def dataset_for(data: DataSource, recipe: Recipe) -> Dataset:
    return load_dataset(
        data,
        **recipe.settings.reading,
        next_word=recipe.network.architecture.context_size is not None,
    )


def plan_for(dataset: Dataset, options: Mapping[str, Any]) -> Recipe:
    """A data set of n-grams sets the default context length. Text may be sorted, so is shuffled."""
    n = dataset.ngram_size
    return plan(options, {"context": n - 1} if n else {"shuffle": True})


def new_run(dataset: Dataset, recipe: Recipe) -> Run:
    """A run whose model has its starting weights."""
    network = recipe.network
    if (n := dataset.ngram_size) and (network.architecture.context_size or 0) >= n:
        raise NnlmError(f"{dataset.name} holds {n}-grams, so the context is at most {n - 1} words.")
    seed = fresh_seed() if recipe.settings.seed is None else recipe.settings.seed
    settings = replace(recipe.settings, seed=seed)
    if recipe.settings.seed is not None and not repeats_on_threads(recipe.trainer):
        settings = replace(settings, threads=settings.threads or 1)
    counts = network.target_counts(dataset.train, dataset.vocabulary.counts)
    model = Model(
        dataset.vocabulary,
        network.initialise(counts, seed, settings.dtype),
        network,
        recipe.plugins,
        option_values(settings),
        dataset.record(),
        History(network.loss_name),
    )
    return Run(model, dataset, recipe.trainer, settings)
