"""Printing students' marks."""

import click

from nnlm.assignment.marks import NOT_CHECKED, Marks
from nnlm.checks.diagnosis import NOT_REACHED
from nnlm.cli.common import printable

NOT_ALL_CHECKED = 3  # the exit status; 1 is for a fault


def print_marks(marks: Marks) -> int:
    """Returns the exit status."""
    click.echo("\n".join(map(printable, marks.lines())))
    if any(mark.is_fault for mark in marks.parts):
        return 1
    return NOT_ALL_CHECKED if any(mark.outcome == NOT_CHECKED for mark in marks.parts) else 0


def print_row(student: str, marks: Marks) -> None:
    line = f"{student}: {marks.summary()}"
    if marks.right is None:
        parts = [
            *(mark for mark in marks.parts[:-1] if mark.outcome == NOT_CHECKED),
            marks.parts[-1],
        ]
        reasons = (m.problem for m in parts if m.problem and not m.problem.endswith(NOT_REACHED))
        line += f". {next(reasons, '')}"
    elif marks.parts[-1].is_fault:
        line += " (a fault outside the blanks)"
    elif marks.parts[-1].outcome == NOT_CHECKED:
        line += " (the rest was not all checked)"
    click.echo(printable(line))


def show_printed(text: str) -> None:
    for line in text.splitlines():
        click.echo(printable(line))
