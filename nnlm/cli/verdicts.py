"""Printing what a check of the user's own code found, and the exit status that goes with it."""

import click

from nnlm.assignment.marks import NOT_CHECKED, Marks
from nnlm.checks.diagnosis import NOT_REACHED
from nnlm.checks.processes import TIME_LIMIT
from nnlm.checks.solutions.judge import Verdict
from nnlm.checks.solutions.steps import COURSE_SETTINGS
from nnlm.cli.common import flag
from nnlm.display import printable
from nnlm.options import checked

ADAPTER = """\
To check your network, fill in this adapter, save it beside your code, and run it with Python:

from nnlm.testing import check_port


def fprop(words, E, W1, W2, b1, b2):
    e, h, p = ...  # your forward pass: the embedding, hidden and output layers' states
    return e, h, p


def gradients(words, targets, E, W1, W2, b1, b2):
    dE, dW1, dW2, db1, db2 = ...  # your gradients, each summed over the batch
    return dE, dW1, dW2, db1, db2


# E is V x d, W1 is 3d x H and W2 is H x V. The other choices are index_base=1 and cases="rows".
check_port(fprop, gradients=gradients, index_base=0, cases="columns")
"""

timeout_flag = flag(
    "--timeout",
    "Stop a solution that has not ended after this long.",
    "SECONDS",
    type=float,
    callback=lambda _context, _option, value: checked("timeout", value, "float", above=0),
    default=TIME_LIMIT,
)
NOT_ALL_CHECKED = 3  # the exit status; 1 is for a fault


def print_verdict(verdict: Verdict) -> int:
    if verdict.settings:
        found = ", ".join(f"{name} {value:g}" for name, value in verdict.settings.items())
        click.echo(f"Settings: {found}")
    unusual = "; ".join(
        f"{name} is {value:g}, not {COURSE_SETTINGS[name]:g}"
        for name, value in verdict.settings.items()
        if value != COURSE_SETTINGS[name]
    )
    if verdict.settings:
        click.echo(f"Unlike the course's: {unusual}." if unusual else "These are the course's own.")
    for finding in verdict.findings:
        label = "FAIL" if finding.is_wrong else "ok" if finding.checked else "-"
        click.echo(printable(f"{label:<6}{finding if finding.problem else finding.quantity}"))
    if wrong := next((finding for finding in verdict.findings if finding.is_wrong), None):
        click.echo(printable(f"First fault: {wrong}"))
        return 1
    if unchecked := [finding for finding in verdict.findings if not finding.checked]:
        reason = min(unchecked, key=lambda finding: finding.problem == NOT_REACHED)
        if verdict.needs_adapter:
            click.echo(f"\n{ADAPTER}")
        click.echo(printable(f"Not checked: {reason}"))
        return NOT_ALL_CHECKED
    passed = f"All {len(verdict.findings)} stages match Octave{unusual and ', but ' + unusual}."
    click.echo(f"{passed} {_not_covered(verdict)}")
    return 0


def _not_covered(verdict: Verdict) -> str:
    gaps = ["the course's own data", "a long run" if verdict.settings else "a training loop"]
    if epochs := verdict.uncounted_epochs:
        gaps.append(f"how many epochs you meant (it ran {epochs})")
    if cells := verdict.failed_cells:
        gaps.append(f"{cells} other {'cells' if cells > 1 else 'cell'} that failed")
    return (
        f"This does not cover {', '.join(gaps[:-1])} or {gaps[-1]}. With the course's settings, "
        "one epoch on its data should give a validation cross entropy of about 3.3."
    )


def print_marks(marks: Marks) -> int:
    """Returns the exit status."""
    click.echo("\n".join(map(printable, marks.lines())))
    if any(mark.is_fault for mark in marks.parts):
        return 1
    return NOT_ALL_CHECKED if any(mark.outcome == NOT_CHECKED for mark in marks.parts) else 0


def print_row(student: str, marks: Marks) -> None:
    line = f"{student}: {marks.summary()}"
    (*blanks, rest) = marks.parts
    if marks.right is None:
        parts = [*(mark for mark in blanks if mark.outcome == NOT_CHECKED), rest]
        reasons = (m.problem for m in parts if m.problem and not m.problem.endswith(NOT_REACHED))
        line += f". {next(reasons, '')}"
    elif rest.is_fault:
        line += " (a fault outside the blanks)"
    elif rest.outcome == NOT_CHECKED:
        line += " (the rest was not all checked)"
    click.echo(printable(line))


def show_printed(text: str) -> None:
    for line in text.splitlines():
        click.echo(printable(line))
