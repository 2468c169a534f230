"""`nnlm.train`: data and keywords in, a trained model out."""

from __future__ import annotations  # so that help() shows the types by their names

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from nnlm.api.keywords import options_among, with_option_help
from nnlm.api.offers import Options
from nnlm.api.recipe import Recipe
from nnlm.api.registry import plugin_objects
from nnlm.api.request import Request
from nnlm.api.resuming import Resumption
from nnlm.api.starting import Start, Transfer
from nnlm.data import sources
from nnlm.data.dataset import Dataset
from nnlm.data.reading import EDITION
from nnlm.data.sources import DataSource
from nnlm.data.splitting import Texts
from nnlm.data.text import TextSource
from nnlm.errors import NnlmError, log
from nnlm.files.archive import ARCHIVE
from nnlm.files.reading import PathLike
from nnlm.files.writing import check_output
from nnlm.model.history import History
from nnlm.model.model import Model
from nnlm.model.network import Network
from nnlm.model.protocols import Architecture, OutputLayer
from nnlm.options import checked, option_values
from nnlm.rng import fresh_seed
from nnlm.training.checkpoint import Checkpointer
from nnlm.training.progress import ProgressBar
from nnlm.training.protocol import Trainer
from nnlm.training.run import Listener, Run
from nnlm.training.settings import Settings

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
        of text or of a folder, strings with a line each, lists of tokens, or a `Dataset`.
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
    options |= options_among(locals())  # the keywords above that were given
    training = Training(data, options, resume)
    bars = [ProgressBar()] if progress else []
    checkpointers = training.checkpointers(checkpoint, checkpoint_every, overwrite)
    return training.start().train([*listeners, *bars, *checkpointers])


class OwnCode(NamedTuple):
    """Functions that compute the network in place of the plugins', such as a student's."""

    name: str
    wrap: Callable[[Network], Network]


class Training:
    """A request, and where its data is. No data is read until `start`.

    Unless `strict`, an option that applies to none of the run's plugins is passed over.
    """

    def __init__(
        self,
        data: DataSource,
        options: Options,
        resume: PathLike | None = None,
        code: OwnCode | None = None,
        strict: bool = True,
    ) -> None:
        options = dict(options)
        init, valid, test = (options.pop(name, None) for name in ("init", "valid", "test"))
        if resume is not None and init is not None:
            raise NnlmError("init begins a new run and resume carries one on. Give only one.")
        if code and options.get("preset") is None:  # their functions compute the course's network
            options["preset"] = "course"
        self.resume = resume
        self._code = code
        self.init: Start | None = None
        self._resumed: Resumption | None = None
        if resume is not None:
            self._resumed = Resumption(resume, options, code.name if code else None)
            self.request = self._resumed.request
            source = sources.located(self._resumed.source(data))
        elif init is not None:
            self.init = init if isinstance(init, Start) else Start(init, plugin_objects(options))
            source = sources.located(self.init.source(data))
            inherited = self.init.options_for(options.get("arch"), data)
            self.request = Request(options, sources.is_running_text(source), inherited)
            self.init.check_sizes(self.request.draft.network.architecture)
        else:
            source = sources.located(data)
            self.request = Request(options, sources.is_running_text(source))
        if strict:
            self.request.refuse_unused()
        self.source = sources.located(sources.with_splits(source, valid, test))
        self.inputs = (*sources.paths_of(self.source), init)  # which no output may replace
        edition = self.init.edition_for(self.source) if self.init else EDITION
        self.reading = self.request.draft.settings.reading._replace(edition=edition)

    def dataset(self) -> Dataset:
        is_next_word = self.request.draft.network.is_next_word
        encode = self.init.encoded if self.init else Texts.dataset
        return sources.read_dataset(self.source, self.reading, is_next_word, encode)

    def start(self) -> Run:
        if self._resumed:
            network = self.request.draft.network
            network = self._code.wrap(network) if self._code else network
            run = self._resumed.restored_run(self.source, network)
        else:
            dataset = self.dataset()
            run = new_run(dataset, self.request.recipe(dataset), self.init, self._code)
        run.data_path = sources.address_of(self.source)
        run.model.source = sources.source_at(run.data_path)
        return run

    def checkpointers(self, path: PathLike | None, every: float, overwrite: bool) -> list[Listener]:
        """One, or none. A resumed run keeps to its own file unless it is given another."""
        if (path := self.resume if path is None else path) is None:
            return []
        every = checked("checkpoint_every", every, "float", at_least=0)
        check_output(path, ARCHIVE, overwrite, *self.inputs)
        return [Checkpointer(path, every, overwrite)]


def new_run(
    dataset: Dataset,
    recipe: Recipe,
    start: Start | None = None,
    code: OwnCode | None = None,
    init_vectors: np.ndarray | None = None,
) -> Run:
    """A run whose model has its starting weights."""
    network = recipe.network
    settings = _seeded(recipe)
    if (n := dataset.ngram_size) and network.is_next_word and network.ngram_size > n:
        raise NnlmError(f"{dataset.name} holds {n}-grams, so the context is at most {n - 1} words.")
    if dataset.repeated_splits:
        log.warning(
            f"The {' and '.join(dataset.repeated_splits)} text mostly repeats the training text in "
            f"{dataset.name}, so the run has no test, and its cross entropy is marked as not "
            "held out."
        )
    elif dataset.test_repeats_validation:
        log.warning("The test text mostly repeats the validation text, so the run has no test.")
    assert settings.seed is not None
    transfer = Transfer(start, dataset, recipe) if start else None
    counts = network.target_counts(dataset.train, dataset.own_counts)
    if dataset.earlier_counts is not None:
        counts = counts + dataset.earlier_counts
    lower, upper = network.initialise(
        dataset.vocabulary.words,
        counts,
        settings.seed,
        settings.dtype,
        transfer.vectors() if transfer else init_vectors,
        dataset.train,
    )
    record = dataset.record() | (transfer.carry_over(lower, upper, counts) if transfer else {})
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
    if recipe.trainer_members.repeats_on_threads:
        return settings
    return replace(settings, threads=settings.threads or 1)
