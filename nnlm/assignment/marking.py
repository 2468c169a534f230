"""One student's work, in Python or Octave, blank by blank."""

from collections.abc import Callable, Sequence
from pathlib import Path

from nnlm.assignment.apart import mark_apart
from nnlm.assignment.finding import find_work as find_work
from nnlm.assignment.finding import is_exercises as is_exercises
from nnlm.assignment.marks import NOT_CHECKED, RIGHT, Mark, Marks
from nnlm.checks.diagnosis import NOT_REACHED, Finding
from nnlm.checks.processes import TIME_LIMIT
from nnlm.checks.solutions.octave_solution import BLANK_QUANTITIES, blank_findings
from nnlm.checks.solutions.verdict import check_solution
from nnlm.options import checked


def mark(
    work: Path, timeout: float = TIME_LIMIT, show: Callable[[str], None] | None = None
) -> Marks:
    """`show` gets what the exercises print."""
    timeout = checked("timeout", timeout, "float", above=0)
    if is_exercises(work):
        return mark_apart(work, timeout, show)
    if work.suffix == ".m":
        return _marks_of(*blank_findings(work, timeout))
    found = {finding.quantity: finding for finding in check_solution(work, timeout).findings}
    blanks = [found.pop(name, Finding(name, NOT_REACHED, False)) for name in BLANK_QUANTITIES]
    return _marks_of(blanks, list(found.values()))


def _marks_of(blanks: Sequence[Finding], others: Sequence[Finding]) -> Marks:
    faults = [finding for finding in others if finding.is_wrong]
    unchecked = [finding for finding in others if not finding.checked]
    rest = next(map(_mark_of, faults + unchecked), Mark(RIGHT))
    return Marks([_mark_of(finding) for finding in blanks], rest)


def _mark_of(finding: Finding) -> Mark:
    if not finding.checked:
        return Mark(NOT_CHECKED, str(finding))
    return Mark.of(str(finding) if finding.problem else None)
