"""Marking a class: one row a student."""

import os
import tempfile
import threading
from collections.abc import Generator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from nnlm.assignment.finding import NoWorkError, attempts_in
from nnlm.assignment.marking import mark
from nnlm.assignment.marks import BLANKS, Mark, Marks
from nnlm.assignment.submissions import students_in
from nnlm.assignment.unpacking import Part, gather
from nnlm.checks.diagnosis import NOT_REACHED
from nnlm.checks.processes import NoOctaveError, cancelled
from nnlm.cores import usable_cores
from nnlm.errors import NnlmError
from nnlm.files.reading import PathLike
from nnlm.files.tables import table_of, write_csv
from nnlm.options import checked

_HEADER = ["student", "blanks_right", *(blank.function for blank in BLANKS), "rest", "problems"]
TABLE = table_of("assignment grade", ",".join(_HEADER))
_MOST_ATTEMPTS = 4
_LONGEST_PROBLEM = 1_000  # characters; an error's text is the student's, and may be of any length


def grade(
    submissions: PathLike, timeout: float, jobs: int | None
) -> Generator[tuple[str, Marks], None, None]:
    """Each student's name and marks, in order of name."""
    timeout = checked("timeout", timeout, "float", above=0)
    jobs = checked("jobs", usable_cores() if jobs is None else jobs, "int", at_least=1)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        students = students_in(Path(submissions), Path(scratch))
        stop = threading.Event()
        # Each thread mostly waits for its process.
        pool = ThreadPoolExecutor(jobs, initializer=lambda: cancelled.set(stop))
        try:
            marks = pool.map(lambda parts: _mark_student(parts, timeout), students.values())
            yield from zip(students, marks, strict=True)
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)


def write_marks(path: PathLike, students: Mapping[str, Marks], overwrite: bool = False) -> None:
    rows: list[list[object]] = [list(_HEADER)]
    for name, marks in students.items():
        outcomes = [part.outcome for part in marks.parts]
        causes = sorted(marks.problems, key=lambda problem: problem.endswith(NOT_REACHED))
        rows.append([name, marks.right, *outcomes, " | ".join(causes)])
    write_csv(path, rows, TABLE, overwrite)


def _mark_student(parts: list[Part], timeout: float) -> Marks:
    """On a copy, so that nothing that their code writes lands among the submissions."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch).resolve() / "work"
        try:
            gather(parts, folder)
            marks = _mark_attempts(folder, timeout)
        except NoOctaveError:
            raise
        except NoWorkError:
            marks = Marks.not_checked("There is no Python file, notebook or Octave solution.")
        except (NnlmError, OSError) as error:
            marks = Marks.not_checked(str(error))
        except Exception as error:  # the other students still get their marks
            marks = Marks.not_checked(f"nnlm itself failed on this work, with {error!r}.")
    *blanks, rest = (_for_the_table(part, folder) for part in marks.parts)
    return Marks(blanks, rest)


def _mark_attempts(folder: Path, timeout: float) -> Marks:
    """Which of several attempts counts is the teacher's choice, unless their marks agree."""
    attempts = attempts_in(folder)
    if len(attempts) > _MOST_ATTEMPTS:
        return Marks.not_checked(
            f"There are {len(attempts)} attempts. Keep the one to mark. If they are those of "
            "several students, grade this folder by itself."
        )
    marked = {path: mark(path, timeout) for path in attempts}
    if len({tuple(part.outcome for part in marks.parts) for marks in marked.values()}) == 1:
        return marked[attempts[0]]
    listed = "; ".join(f"{path} ({marks.summary()})" for path, marks in marked.items())
    return Marks.not_checked(f"Several attempts differ: {listed}. Keep the one to mark.")


def _for_the_table(part: Mark, folder: Path) -> Mark:
    if part.problem is None:
        return part
    problem = part.problem.replace(f"{folder}{os.sep}", "").replace(str(folder), "the folder")
    return part._replace(problem=" ".join(problem[:_LONGEST_PROBLEM].split()))
