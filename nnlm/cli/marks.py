"""Printing a student's marks."""

import click

from nnlm.assignment.checker import RIGHT, Marks
from nnlm.cli.common import printable


def print_marks(marks: Marks) -> int:
    """Returns the exit status."""
    click.echo("\n".join(map(printable, marks.lines())))
    return int(any(mark.outcome != RIGHT for mark in [*marks.blanks, marks.rest]))
