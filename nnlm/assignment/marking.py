"""One solution's marks, blank by blank. It runs in another process, so a crash costs little."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from nnlm.assignment.checker import mark_part, parts_of
from nnlm.assignment.exercises import Exercises, beside_made_up_data, sheet_of
from nnlm.assignment.marks import NOT_CHECKED, RIGHT, Mark, Marks
from nnlm.checks.diagnosis import NOT_REACHED, Finding
from nnlm.checks.solutions.judge import too_slow
from nnlm.checks.solutions.octave_solution import BLANK_QUANTITIES, blank_findings
from nnlm.checks.solutions.printed import Printed
from nnlm.checks.solutions.recordings import text_in
from nnlm.checks.solutions.verdict import check_solution
from nnlm.checks.solutions.worker import LOADING, Recorder, run_worker
from nnlm.checks.solutions.working_copy import Solution

_MOST_FOR_LOADING = 0.75  # of the time; a part that had less than the rest is not called endless


def mark(solution: Solution, timeout: float, show: Callable[[str], Any] = str) -> Marks:
    """`show` gets what the exercises print."""
    if solution.kind == "exercises":
        return _mark_exercises(solution, timeout, show)
    if solution.kind == "octave":
        blanks, rest = blank_findings(solution, timeout)
        others = [f for f in rest.findings if f.is_wrong or f.quantity not in BLANK_QUANTITIES]
        return _marks_of(blanks, others)
    found = {finding.quantity: finding for finding in check_solution(solution, timeout).findings}
    blanks = [found.pop(name, Finding(name, NOT_REACHED, False)) for name in BLANK_QUANTITIES]
    return _marks_of(blanks, list(found.values()))


def _mark_exercises(solution: Solution, timeout: float, show: Callable[[str], Any]) -> Marks:
    """After a crash or an endless loop in one part, a second process takes the later parts."""
    sheet = sheet_of(solution.main)
    parts = parts_of(sheet)
    marks: list[Mark] = []
    for _ in range(2):
        records, in_time = run_worker(record_marks, solution, timeout, parts[len(marks) :])
        ending = "ended Python, by a crash or a lack of memory." if in_time else too_slow(timeout)
        show("".join(text_in(records.get(stage, {}), "printed") for stage in (LOADING, *parts)))
        done = [records[part] for part in parts if part in records]
        marks += [Mark(part["outcome"], text_in(part, "problem") or None) for part in done]
        if len(marks) == len(parts) or "printed" not in records.get(LOADING, ()):
            break
        if not in_time and records[LOADING]["seconds"].item() > _MOST_FOR_LOADING * timeout:
            break  # the time went to the code around the blanks
        marks.append(Mark(NOT_CHECKED, f"{parts[len(marks)]} {ending}"))
    reason = text_in(records.get(LOADING, {}), "unfit") or f"{solution.main.name} {ending}"
    return Marks(marks + [Mark(NOT_CHECKED, reason)] * (len(parts) - len(marks)), sheet)


def record_marks(
    record: Recorder, printed: Printed, files: list[Path], seconds: float, parts: list[str]
) -> None:
    """The worker's job."""
    began = time.monotonic()
    with beside_made_up_data(files[-1].parent):
        exercises = Exercises.load(files[-1], seconds)
        record(LOADING, printed=printed.take(), seconds=time.monotonic() - began)
        for part in parts:
            outcome, problem = mark_part(exercises, part)
            record(part, outcome=outcome, problem=problem or "", printed=printed.take())


def _marks_of(blanks: Sequence[Finding], others: Sequence[Finding]) -> Marks:
    faults = [finding for finding in others if finding.is_wrong]
    unchecked = [finding for finding in others if not finding.checked]
    rest = next(map(_mark_of, faults + unchecked), Mark(RIGHT))
    return Marks([*map(_mark_of, blanks), rest])


def _mark_of(finding: Finding) -> Mark:
    problem = finding.problem and str(finding)
    return Mark.of(problem) if finding.checked else Mark(NOT_CHECKED, problem)
