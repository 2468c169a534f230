"""`nnlm assignment`."""

import sys
from typing import Any

import click

from nnlm.assignment import checker, workspace
from nnlm.assignment.training import StudentTraining
from nnlm.cli.flags import COURSE, data_flag, given_options, option_flags
from nnlm.cli.shell import command_line
from nnlm.cli.train import resume_flag, save_flag, train_and_save
from nnlm.data.sources import DataSource

_folder = click.argument("folder", metavar="DIR")


@click.group()
def assignment() -> None:
    """Do the course's five exercises in NumPy."""


@assignment.command()
@_folder
def init(folder: str) -> None:
    """Write the starter and its instructions. Never overwrites."""
    for path, written in workspace.create(folder).items():
        click.echo(f"Wrote {path}" if written else f"Kept your {path}, which already exists")
    click.echo(f"Fill in the five blanks, then run: nnlm assignment check {command_line([folder])}")


@assignment.command()
@_folder
def check(folder: str) -> None:
    """Test each blank on its own against Octave's numbers."""
    right = 0
    for number, (blank, problem) in enumerate(checker.check(folder), 1):
        click.echo(f"{'FAIL' if problem else 'ok':<6}{number}. {blank.function}")
        if problem:
            click.echo(f"         {problem}")
        right += problem is None
    click.echo(f"{right} of {len(checker.BLANKS)} blanks are right.")
    sys.exit(int(right < len(checker.BLANKS)))


@assignment.command()
@_folder
@data_flag
@option_flags(COURSE)
@save_flag
@resume_flag
def train(
    folder: str, data: DataSource, save: str | None, force: bool, resume: str | None, **flags: Any
) -> None:
    """Train with your own functions."""
    training = StudentTraining(folder, data, given_options(flags), resume)
    train_and_save(training, save, force, command=["assignment", "train", folder])
