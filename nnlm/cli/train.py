"""`nnlm train`, and the promise that a run always ends up in a file."""

import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

import click

from nnlm.api.training import CHECKPOINT_SECONDS, Training
from nnlm.cli.common import force_flag, note
from nnlm.cli.flags import given_options, stacked, training_flags
from nnlm.cli.shell import command_line
from nnlm.cores import usable_cores
from nnlm.data.sources import Address, DataSource
from nnlm.errors import NnlmError
from nnlm.files.archive import ARCHIVE
from nnlm.files.reading import PathLike
from nnlm.files.vector_files import labels_path
from nnlm.files.writing import Output, is_same_file, write_unused
from nnlm.model.formats import check_model_output, save_format
from nnlm.training.checkpoint import save_checkpoint
from nnlm.training.console import Console
from nnlm.training.run import Interrupted, Listener, Run
from nnlm.training.signals import deferred_signals

save_flag = stacked(
    click.option(
        "--save",
        metavar="FILE",
        help="Save the model to this file. Its name ends in .h5, in .mat for Octave, or in .vec, "
        ".bin, .txt or .tsv for the word vectors alone. "
        "Default: model.h5, or model-2.h5 if that exists, and so on.",
    ),
    force_flag,
)
resume_flag = click.option(
    "--resume",
    metavar="FILE",
    help="Carry on from this checkpoint, the file of a saved run. --epochs is then the total, "
    "with the epochs already done.",
)


@click.command()
@training_flags
@save_flag
@click.option(
    "--checkpoint",
    metavar="FILE",
    help="Save the whole state of the run to this file, after each epoch and at intervals, so "
    "that --resume can carry on from it.",
)
@click.option(
    "--checkpoint-every",
    metavar="SECONDS",
    type=float,
    default=CHECKPOINT_SECONDS,
    show_default=True,
    help="How many seconds pass between checkpoints within an epoch.",
)
@resume_flag
@click.option(
    "-q", "--quiet", is_flag=True, help="Print only the closing figures and the file's name."
)
def train(
    data: DataSource,
    save: str | None,
    force: bool,
    checkpoint: str | None,
    checkpoint_every: float,
    resume: str | None,
    quiet: bool,
    **flags: Any,
) -> None:
    """Train a model and save it.

    With no options this is the course's train(1): its network, ngram, learns to predict a word
    from the three before it, in one pass over the data (an epoch). The log shows the cross entropy
    (CE), which measures how badly it predicts, so lower is better. Ctrl-C saves a checkpoint, a
    file from which --resume carries on.

    \b
      nnlm train --epochs 10 --seed 42 --save model.h5
      nnlm train --init model.h5 --output-layer hs --save hs.h5
      nnlm train --data corpus.txt --arch skipgram --save vectors.h5
    """
    training = Training(data, given_options(flags), resume)
    train_and_save(training, save, force, checkpoint, checkpoint_every, quiet=quiet)


def train_and_save(
    training: Training,
    save: str | None,
    force: bool,
    checkpoint: str | None = None,
    every: float = CHECKPOINT_SECONDS,
    command: Sequence[str] = ("train",),
    quiet: bool = False,
) -> None:
    is_checkpoint_too = is_same_file(save, checkpoint or training.resume)
    checks: list[Listener] = []
    if save is None:
        Output(None, "model.h5", ARCHIVE, False)
    else:
        file_format = save_format(save, training.recipe.network)
        if is_checkpoint_too and file_format != "nnlm":
            raise NnlmError(f"Only an .h5 file can be both model and checkpoint, and not {save}.")
        if file_format == "projector" and is_same_file(labels_path(save), checkpoint):
            raise NnlmError(f"{checkpoint} cannot be both the checkpoint and the labels of {save}.")
        check_model_output(save, file_format, force, *training.inputs)
        checks.append(_WordsCheck(save, file_format, force))
    announcer = _Announcer(quiet)
    try:
        model = training.train([*checks, announcer, Console(quiet=quiet)], checkpoint, every, force)
    except Interrupted as stop:
        saving = ["--save", save] if save else []
        if save and force:
            saving.append("--force")
        _stop(stop, training.data_path, [*command, *saving])

    def write(path: PathLike) -> None:
        if is_checkpoint_too:  # a checkpoint is also a model, but not the reverse
            save_checkpoint(announcer.run, path, training.data_path, force)
        else:
            model.save(path, overwrite=force)

    with deferred_signals():
        path = _saved_somewhere(write, save, "model.h5")
    if not quiet:
        note(f"Training took {model.history.seconds:.2f} seconds")
    note(f"Saved {path}")
    if save is not None and path != Path(save):
        sys.exit(1)


class _WordsCheck(Listener):
    """Checks the output again before the first step, now that the words are known."""

    def __init__(self, path: str, file_format: str, force: bool) -> None:
        self._output = path, file_format, force

    def started(self, run: Run) -> None:
        check_model_output(*self._output, words=run.model.vocab)


class _Announcer(Listener):
    """Says what was chosen, the seed included, so that the run can be repeated."""

    def __init__(self, quiet: bool) -> None:
        self._quiet = quiet

    def started(self, run: Run) -> None:
        self.run, data, settings = run, run.dataset, run.settings
        if self._quiet:
            return
        label = "sample (synthetic)" if data.name == "sample" else data.name
        amount = f"{len(data.train):,} tokens"
        if data.ngram_size:
            amount = f"{len(data.train) // data.ngram_size:,} {data.ngram_size}-grams"
        note(f"Data: {label}, {len(data.vocabulary):,} words, {amount} for training")
        order = ", shuffled" if settings.shuffle else ""
        for plugin in run.model.plugins.values():
            note(f"Using {plugin.summary()}")
        plan = f"{settings.epochs}, {settings.dtype}{order}"
        if run.job.threads > 1 and not run.trainer_members.repeats_on_threads:
            note(f"Epochs {plan}")
            note(
                f"On {run.job.threads} threads, so this run cannot be repeated exactly. "
                "For one that can, give --seed without --threads."
            )
            return
        note(f"Seed {settings.seed}, epochs {plan}")
        if usable_cores() > 1 and not run.trainer_members.repeats_on_threads:
            note(
                "On one thread, so that the seed repeats this run. "
                f"--threads {usable_cores()} is faster, but differs each time."
            )


def _stop(stop: Interrupted, data_path: Address, command: list[str]) -> NoReturn:
    with deferred_signals():
        path = stop.checkpoint or _saved_somewhere(
            lambda path: save_checkpoint(stop.run, path, data_path), None, "checkpoint.h5"
        )
    again = command_line(["nnlm", *command, "--resume", str(path)])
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
