"""`nnlm train`, and the promise that a run always ends up in a file."""

import shlex
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

import click

from nnlm.api.training import CHECKPOINT_SECONDS, Training
from nnlm.cli.common import note
from nnlm.cli.flags import given_options, training_flags
from nnlm.errors import NnlmError
from nnlm.files.reading import PathLike
from nnlm.files.writing import check_not_input, check_writable, unused_name
from nnlm.model.formats import check_replaceable, save_format
from nnlm.training.checkpoint import save_checkpoint
from nnlm.training.console import Console
from nnlm.training.run import Interrupted, Listener, Run
from nnlm.training.signals import deferred_signals

save_flag = click.option(
    "--save",
    metavar="FILE",
    help=".h5, .mat (for Octave), or vectors alone as .vec, .bin, .txt or .tsv. "
    "Default: model.h5, or model-2.h5 if that exists, and so on.",
)
resume_flag = click.option(
    "--resume", metavar="FILE", help="Carry on from a checkpoint; --epochs is the total."
)


@click.command()
@training_flags
@save_flag
@click.option(
    "--checkpoint",
    metavar="FILE",
    help="Keep the whole run here, after each epoch and at intervals.",
)
@click.option(
    "--checkpoint-every",
    metavar="SECONDS",
    type=float,
    default=CHECKPOINT_SECONDS,
    show_default=True,
    help="That interval.",
)
@resume_flag
def train(
    data: str | None,
    save: str | None,
    checkpoint: str | None,
    checkpoint_every: float,
    resume: str | None,
    **flags: Any,
) -> None:
    """Train a model and save it.

    With no options this is the course's train(1). Ctrl-C saves a checkpoint.

    \b
      nnlm train --epochs 10 --seed 42 --save model.h5
      nnlm train --data corpus.txt --arch skipgram --save vectors.h5
    """
    train_and_save(Training(data, given_options(flags), resume), save, checkpoint, checkpoint_every)


def train_and_save(
    training: Training,
    save: str | None,
    checkpoint: str | None = None,
    every: float = CHECKPOINT_SECONDS,
    command: Sequence[str] = ("train",),
) -> None:
    if save is not None:
        check_not_input(save, training.source)
        check_replaceable(save, save_format(save, training.recipe.network))
        check_writable(save)
    else:
        with unused_name("model.h5") as path:
            path.unlink()  # only a test of the folder, for now
    try:
        model = training.train([_Announcer(), Console()], checkpoint, every)
    except Interrupted as stop:
        _stop(stop, training.data_path, [*command, *(["--save", save] if save else [])])
    with deferred_signals():
        path = _saved_somewhere(model.save, save, "model.h5")
    note(f"Training took {model.history.seconds:.2f} seconds")
    note(f"Saved {path}")
    if save is not None and path != Path(save):
        sys.exit(1)


class _Announcer(Listener):
    """Says what was chosen, the seed included, so that the run can be repeated."""

    def started(self, run: Run) -> None:
        data, settings = run.dataset, run.settings
        label = "sample (synthetic)" if data.name == "sample" else data.name
        amount = f"{len(data.train):,} tokens"
        if data.ngram_size:
            amount = f"{len(data.train) // data.ngram_size:,} {data.ngram_size}-grams"
        note(f"Data: {label}, {len(data.vocabulary):,} words, {amount} for training")
        order = ", shuffled" if settings.shuffle else ""
        for plugin in run.model.plugins.values():
            options = (
                f"{name}={value}" for name, value in plugin.options.items() if value is not None
            )
            note(f"Using {plugin.name} {' '.join(options)}".rstrip())
        note(f"Seed {settings.seed}, epochs {settings.epochs}, {settings.dtype}{order}")


def _stop(stop: Interrupted, data_path: str | None, command: list[str]) -> NoReturn:
    with deferred_signals():
        path = stop.checkpoint or _saved_somewhere(
            lambda path: save_checkpoint(stop.run, path, data_path), None, "checkpoint.h5"
        )
    again = shlex.join(["nnlm", *command, "--resume", str(path)])
    note(f"Stopped. The run so far is in {path}. To carry on:\n  {again}")
    sys.exit(128 + stop.signal_number)


def _saved_somewhere(write: Callable[[PathLike], None], wanted: str | None, default: str) -> Path:
    """Write where asked; failing that, to an unused name here, or in the temporary folder."""
    if wanted is not None:
        try:
            write(wanted)
            return Path(wanted)
        except NnlmError as error:
            note(f"Error: {error}")
    try:
        return _saved_unused(write, Path(default))
    except NnlmError as error:
        note(f"Error: {error}")
        return _saved_unused(write, Path(tempfile.mkdtemp(prefix="nnlm-"), default))


def _saved_unused(write: Callable[[PathLike], None], name: Path) -> Path:
    with unused_name(name) as path:
        write(path)
    return path
