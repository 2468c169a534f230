"""`nnlm train`, and the promise that a run always ends up in a file."""

import functools
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

import click
import oslex

from nnlm.api.training import CHECKPOINT_SECONDS, Training
from nnlm.cli.common import flag, force_flag, note, stacked, switch
from nnlm.cli.flags import SectionedCommand, given_options, training_flags
from nnlm.cores import usable_cores
from nnlm.data.sources import DataSource
from nnlm.errors import NnlmError
from nnlm.files.archive import ARCHIVE
from nnlm.files.reading import PathLike
from nnlm.files.vector_labels import labels_path
from nnlm.files.writing import Output, is_same_file, write_unused
from nnlm.model.formats import check_model_output, save_format
from nnlm.training.checkpoint import save_checkpoint
from nnlm.training.console import Console
from nnlm.training.run import Interrupted, Listener, Run
from nnlm.training.signals import deferred_signals

save_flag = stacked(
    flag(
        "--save",
        "Save the model to this file. Its name ends in .h5, in .mat for Octave, or in .vec, "
        ".bin, .txt or .tsv for the word vectors alone. "
        "Default: model.h5, or model-2.h5 if that exists, and so on.",
        "FILE",
    ),
    force_flag,
)
resume_flag = flag(
    "--resume",
    "Carry on from this checkpoint, the file of a saved run. --epochs is then the total, "
    "with the epochs already done.",
    "FILE",
)


@click.command(cls=SectionedCommand)
@training_flags
@save_flag
@flag(
    "--checkpoint",
    "Save the whole state of the run to this file, after each epoch and at intervals, so "
    "that --resume can carry on from it.",
    "FILE",
)
@flag(
    "--checkpoint-every",
    "How many seconds pass between checkpoints within an epoch.",
    "SECONDS",
    type=float,
    default=CHECKPOINT_SECONDS,
)
@resume_flag
@switch("-q --quiet", "Print only the closing figures and the file's name.")
def train(data: DataSource, resume: str | None, **flags: Any) -> None:
    """Train a model and save it.

    With no options this is the course's train(1): a network learns to predict a word from the three
    before it, in one pass over the data (an epoch). On a text, the default is --preset text. The
    log shows the cross entropy (CE), which measures how badly it predicts, so lower is better.
    Ctrl-C saves a checkpoint, a file from which --resume carries on.

    \b
      nnlm train --epochs 10 --seed 42 --save model.h5
      nnlm train --init model.h5 --output-layer hs --save hs.h5
      nnlm train --data book.txt
      nnlm train --data book.txt --arch skipgram --save vectors.h5
    """
    names = ("save", "force", "checkpoint", "checkpoint_every", "quiet")
    saving = {name: flags.pop(name) for name in names}
    train_and_save(Training(data, given_options(flags), resume), **saving)


def train_and_save(
    training: Training,
    save: str | None,
    force: bool,
    checkpoint: str | None = None,
    checkpoint_every: float = CHECKPOINT_SECONDS,
    command: Sequence[str] = ("train",),
    quiet: bool = False,
) -> None:
    is_checkpoint_too = is_same_file(save, checkpoint or training.resume)
    if save is None:
        Output(None, "model.h5", ARCHIVE, False)
    else:
        file_format = save_format(save, training.request.draft.network)
        if is_checkpoint_too and file_format != "nnlm":
            raise NnlmError(f"Only an .h5 file can be both model and checkpoint, and not {save}.")
        if file_format == "projector" and is_same_file(labels_path(save), checkpoint):
            raise NnlmError(f"{checkpoint} cannot be both the checkpoint and the labels of {save}.")
        check_model_output(save, file_format, force, *training.inputs)
    listeners = [Console(quiet=quiet), *training.checkpointers(checkpoint, checkpoint_every, force)]
    if training.request.has_defaults_for_text and not quiet:
        note("Using --preset text, the default on text. --preset course is the course's network.")
    run = training.start()
    if save is not None:  # again, now that the words are known
        check_model_output(save, file_format, force, words=run.model.vocab)
    try:
        model = run.train(listeners if quiet else [_Announcer(), *listeners])
    except Interrupted as stop:
        saving = ["--save", save, *["--force"] * force] if save else []
        files = {plugin.file for plugin in training.request.plugins.values()} - {None}
        _stop(stop, [*command, *(f"--plugin={file}" for file in files), *saving])

    def write(path: PathLike) -> None:
        if is_checkpoint_too:  # a checkpoint is also a model, but not the reverse
            save_checkpoint(run, path, force)
        else:
            model.save(path, overwrite=force)

    with deferred_signals():
        path = _saved_somewhere(write, save, "model.h5")
    if not quiet:
        note(f"Training took {model.history.seconds:.2f} seconds")
    note(f"Saved {path}")
    if save is not None and path != Path(save):
        sys.exit(1)


class _Announcer(Listener):
    """Says what was chosen, the seed included, so that the run can be repeated."""

    def started(self, run: Run) -> None:
        for plugin in run.model.plugins.values():
            note(f"Using {plugin.summary()}")
        data, settings = run.dataset, run.settings
        label = "sample (synthetic)" if data.name == "sample" else data.name
        n = data.ngram_size
        tokens = len(data.train)
        amount = f"{tokens // n:,} {n}-grams" if n else f"{tokens:,} tokens"
        note(f"Data: {label}, {len(data.vocabulary):,} words, {amount} for training")
        epochs = f"{settings.epochs}, {settings.dtype}{', shuffled' if settings.shuffle else ''}"
        if run.job.threads > 1 and not run.trainer_members.repeats_on_threads:
            note(f"Epochs {epochs}")
            note(
                f"On {run.job.threads} threads, so this run cannot be repeated exactly. "
                "For one that can, give --seed without --threads."
            )
            return
        note(f"Seed {settings.seed}, epochs {epochs}")
        if usable_cores() > 1 and not run.trainer_members.repeats_on_threads:
            note(
                "On one thread, so that the seed repeats this run. "
                f"--threads {usable_cores()} is faster, but differs each time."
            )


def _stop(stop: Interrupted, command: list[str]) -> NoReturn:
    with deferred_signals():
        write = functools.partial(save_checkpoint, stop.run)
        path = stop.checkpoint or _saved_somewhere(write, None, "checkpoint.h5")
    again = oslex.join(["nnlm", *command, "--resume", str(path)])
    note(f"Stopped. The run so far is in {path}. To carry on:\n  {again}")
    sys.exit(128 + stop.signal_number)


def _saved_somewhere(write: Callable[[PathLike], object], wanted: str | None, default: str) -> Path:
    """Write where asked; failing that, to an unused name here, or in the temporary folder."""
    if wanted is not None:
        try:
            write(wanted)
            return Path(wanted)
        except NnlmError as error:
            note(f"Error: {error}")
    try:
        return write_unused(default, write)
    except NnlmError as error:
        note(f"Error: {error}")
        return write_unused(Path(tempfile.mkdtemp(prefix="nnlm-"), default), write)
