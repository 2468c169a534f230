"""`nnlm.train`: data and keywords in, a trained model out."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from nnlm.api.keywords import options_among, with_option_help
from nnlm.api.recipe import Options, Recipe, plan
from nnlm.api.registry import plugin_objects
from nnlm.api.resuming import Resumption
from nnlm.api.starting import Start, Transfer
from nnlm.data.dataset import Dataset
from nnlm.data.sources import (
    DataSource,
    Source,
    address_of,
    located,
    paths_of,
    read_dataset,
    source_at,
    with_splits,
)
from nnlm.data.text import TextSource
from nnlm.errors import NnlmError
from nnlm.files.archive import ARCHIVE
from nnlm.files.reading import PathLike
from nnlm.files.writing import check_output
from nnlm.model.history import History
from nnlm.model.members import members_of
from nnlm.model.model import Model
from nnlm.model.network import Network
from nnlm.model.protocols import Architecture, OutputLayer
from nnlm.options import checked, option_values
from nnlm.rng import fresh_seed
from nnlm.training.checkpoint import Checkpointer
from nnlm.training.pace import PaceWarning
from nnlm.training.progress import ProgressBar
from nnlm.training.protocol import Trainer
from nnlm.training.run import Interrupted, Listener, Run
from nnlm.training.settings import Settings
from nnlm.training.signals import deferred_signals

CHECKPOINT_SECONDS = 60.0


@with_option_help
def train(
    data: DataSource = None,
    *,
    valid: TextSource | None = None,
    test: TextSource | None = None,
    epochs: int | None = None,
    seed: int | None = None,
    numhid1: int | None = None,
    numhid2: int | None = None,
    batchsize: int | None = None,
    learning_rate: float | None = None,
    momentum: float | None = None,
    init_wt: float | None = None,
    arch: str | type | Architecture | None = None,
    output_layer: str | type | OutputLayer | None = None,
    trainer: str | type | Trainer | None = None,
    preset: str | None = None,
    init: PathLike | Model | None = None,
    freeze: str | Sequence[str] | None = None,
    context: int | None = None,
    activation: str | None = None,
    dropout: float | None = None,
    dtype: Any = None,
    threads: int | None = None,
    shuffle: bool | None = None,
    early_stop: bool | None = None,
    snapshots: bool | None = None,
    min_count: int | None = None,
    progress: bool = False,
    checkpoint: PathLike | None = None,
    checkpoint_every: float = CHECKPOINT_SECONDS,
    resume: PathLike | None = None,
    listeners: Sequence[Listener] = (),
    overwrite: bool = False,
    **options: Any,
) -> Model:
    """Train a model and return it. Its `history` has the curves and the closing cross entropies.

    An option that is left as None takes its default, or that of the preset or the `init` model.

    data: None for the course's data, "sample" for the bundled made-up data, the path of a data.mat,
        of text or of a folder, lists of tokens, or a `Dataset`.
    {options}
    progress: Show a progress bar, in a notebook or a terminal.
    checkpoint: A file to keep the whole run in. It is written after each epoch, and every
        `checkpoint_every` seconds.
    resume: A checkpoint to carry on from. `epochs` is then the total.
    listeners: Objects that are told of each event; see `Listener`.
    overwrite: Let the checkpoint replace whatever its file holds, and keep no copy.
    options: Any other field of `Settings`, or option of the plugins in use, such as `window=8` or
        `negatives=10`. The command `nnlm plugins` lists them.
    """
    options |= options_among(locals())
    if progress:
        listeners = [*listeners, ProgressBar()]
    return Training(data, options, resume).train(listeners, checkpoint, checkpoint_every, overwrite)


class OwnCode(NamedTuple):
    """Functions that compute the network in place of the plugins', such as a student's."""

    name: str
    wrap: Callable[[Network], Network]


class Training:
    """`train` in two steps, so that a caller can check its own plans before any data is read."""

    def __init__(
        self,
        data: DataSource,
        options: Options,
        resume: PathLike | None = None,
        code: OwnCode | None = None,
    ) -> None:
        options = dict(options)
        self.init, self.resume, self._code = options.pop("init", None), resume, code
        valid, test = options.pop("valid", None), options.pop("test", None)
        self._start = self._resumed = None
        if resume is None:
            self._start = None if self.init is None else Start(self.init, plugin_objects(options))
            self.recipe = self._start.plan(options, data) if self._start else plan(options)
            data = self._start.source(data) if self._start else data
        elif self.init is None:
            self._resumed = Resumption(resume, options, code.name if code else None)
            self.recipe, data = self._resumed.recipe, self._resumed.source(data)
        else:
            raise NnlmError("init begins a new run and resume carries one on. Give only one.")
        self.source = located(with_splits(data, valid, test))
        self.data_path = address_of(self.source)
        self.inputs = (*paths_of(self.source), self.init)  # which no output may replace

    def start(self) -> Run:
        if self._resumed is None:
            dataset = dataset_for(self.source, self.recipe, self._start)
            run = new_run(dataset, self.recipe, self._start, self._code)
        else:
            dataset, network = self._resumed.dataset(self.source), self.recipe.network
            network = self._code.wrap(network) if self._code else network
            run = self._resumed.restored_run(dataset, network)
        run.model.source = source_at(self.data_path)
        return run

    def train(
        self,
        listeners: Sequence[Listener] = (),
        checkpoint: PathLike | None = None,
        checkpoint_every: float = CHECKPOINT_SECONDS,
        overwrite: bool = False,
    ) -> Model:
        listeners = [*listeners, PaceWarning()]
        checkpoint = self.resume if checkpoint is None else checkpoint
        if checkpoint is None:
            return self.start().train(listeners)
        interval = checked("checkpoint_every", checkpoint_every, "float", at_least=0)
        check_output(checkpoint, ARCHIVE, overwrite, *self.inputs)
        checkpointer = Checkpointer(checkpoint, interval, self.data_path, overwrite)
        try:
            return self.start().train([*listeners, checkpointer])
        except Interrupted as stop:
            with deferred_signals():
                if checkpointer.save(stop.run):
                    stop.checkpoint = checkpoint
            raise


def dataset_for(source: Source, recipe: Recipe, start: Start | None) -> Dataset:
    reading = recipe.settings.reading
    if start:
        reading = reading._replace(edition=start.edition_for(source))
    return read_dataset(source, reading, recipe.network.is_next_word)


def new_run(
    dataset: Dataset,
    recipe: Recipe,
    start: Start | None = None,
    code: OwnCode | None = None,
    init_vectors: np.ndarray | None = None,
) -> Run:
    """A run whose model has its starting weights."""
    recipe = recipe.fitted_to(dataset)
    network, settings = recipe.network, _seeded(recipe)
    if (n := dataset.ngram_size) and network.is_next_word and network.ngram_size > n:
        raise NnlmError(f"{dataset.name} holds {n}-grams, so the context is at most {n - 1} words.")
    if network.is_next_word and dataset.repeated_splits:
        logging.getLogger("nnlm").warning(
            f"The {' and '.join(dataset.repeated_splits)} text mostly repeats the training text in "
            f"{dataset.name}, so the run has no test, and its cross entropy is marked as not "
            "held out."
        )
    elif network.is_next_word and dataset.test_repeats_validation:
        logging.getLogger("nnlm").warning(
            "The test text mostly repeats the validation text, so the run has no test."
        )
    recipe.advise_on(dataset)
    assert settings.seed is not None
    transfer = Transfer(start, dataset, recipe) if start else None
    lower, upper = network.initialise(
        dataset.vocabulary.words,
        network.target_counts(dataset.train, dataset.vocabulary.counts),
        settings.seed,
        settings.dtype,
        transfer.vectors() if transfer else init_vectors,
    )
    record = dataset.record() | (transfer.carry_over(lower, upper) if transfer else {})
    model = Model(
        dataset.vocabulary,
        lower | upper,
        code.wrap(network) if code else network,
        recipe.plugins,
        option_values(settings),
        record | ({"code": code.name} if code else {}),
        History(network.loss_name),
    )
    return Run(model, dataset, recipe.trainer, settings)


def _seeded(recipe: Recipe) -> Settings:
    """With a fresh seed; or, if one was named, with the threads that let it repeat the run."""
    settings = recipe.settings
    if settings.seed is None:
        return replace(settings, seed=fresh_seed())
    if members_of(recipe.trainer).repeats_on_threads:
        return settings
    return replace(settings, threads=settings.threads or 1)
