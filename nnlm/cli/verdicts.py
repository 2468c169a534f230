"""Printing what a check of the user's own code found. Each function returns the exit status."""

import click

from nnlm.checks.processes import TIME_LIMIT
from nnlm.checks.solutions.judge import Verdict
from nnlm.checks.solutions.steps import COURSE_SETTINGS
from nnlm.cli.common import printable
from nnlm.cli.marks import NOT_ALL_CHECKED

timeout_flag = click.option(
    "--timeout",
    metavar="SECONDS",
    type=float,
    default=TIME_LIMIT,
    show_default=True,
    help="Stop a solution that has not ended after this long.",
)


def print_verdict(verdict: Verdict) -> int:
    if verdict.settings:
        found = ", ".join(f"{name} {value:g}" for name, value in verdict.settings.items())
        click.echo(f"Settings: {found}")
    unusual = "; ".join(
        f"{name} is {value:g}, not {COURSE_SETTINGS[name]:g}"
        for name, value in verdict.unusual_settings.items()
    )
    if verdict.settings:
        click.echo(f"Unlike the course's: {unusual}." if unusual else "These are the course's own.")
    for finding in verdict.findings:
        label = "FAIL" if finding.is_wrong else "ok" if finding.checked else "-"
        click.echo(printable(f"{label:<6}{finding if finding.problem else finding.quantity}"))
    if wrong := verdict.first_wrong:
        click.echo(printable(f"First fault: {wrong}"))
        return 1
    if unchecked := verdict.first_unchecked:
        if verdict.advice:
            click.echo(f"\n{verdict.advice}")
        click.echo(printable(f"Not checked: {unchecked}"))
        return NOT_ALL_CHECKED
    click.echo(f"All {len(verdict.findings)} stages match Octave{unusual and ', but ' + unusual}.")
    return 0
