"""Marking a class: one row for each solution."""

import tempfile
import threading
import unicodedata
from collections.abc import Generator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from nnlm.assignment.finding import part_of
from nnlm.assignment.marking import mark
from nnlm.assignment.marks import Mark, Marks
from nnlm.assignment.sheets import PART_ONE, SHEETS, Sheet
from nnlm.assignment.submissions import Row, rows_of
from nnlm.checks.diagnosis import NOT_REACHED
from nnlm.checks.processes import NoOctaveError, cancelled
from nnlm.cores import usable_cores
from nnlm.errors import NnlmError
from nnlm.files.reading import PathLike
from nnlm.files.tables import table_of, write_csv
from nnlm.options import checked

_BLANKS = "".join(f"({','.join(sheet.blanks)},)?" for sheet in SHEETS.values())
TABLE = table_of("assignment grade", f"student,blanks_right,{_BLANKS}rest,problems(,files)?")
_LONGEST_PROBLEM = 1_000  # characters; an error's text is the student's, and may be of any length


class Marked(NamedTuple):
    marks: Marks
    files: list[str]


def grade(
    submissions: PathLike, timeout: float, jobs: int | None
) -> Generator[tuple[str, Marked], None, None]:
    """Each solution's name and marks, in the order of their paths."""
    jobs = checked("jobs", usable_cores() if jobs is None else jobs, "int", at_least=1)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        rows = rows_of(Path(submissions), Path(scratch))
        parts = [part_of(row.work) for row in rows.values() if not isinstance(row.work, str)]
        usual = SHEETS[max(parts, default=1)]  # for work that cannot be read
        stop = threading.Event()
        # Each thread mostly waits for its process.
        pool = ThreadPoolExecutor(jobs, initializer=lambda: cancelled.set(stop))
        try:
            marked = pool.map(lambda row: _marked(row, timeout, usual), rows.values())
            yield from zip(rows, marked, strict=True)
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)


def write_marks(path: PathLike, table: Mapping[str, Marked], overwrite: bool = False) -> None:
    """Each part that was handed in has a column for each of its blanks."""
    sheets = sorted({marked.marks.sheet for marked in table.values()}) or [PART_ONE]
    blanks = [blank for sheet in sheets for blank in sheet.blanks]
    rows: list[list[object]] = [["student", "blanks_right", *blanks, "rest", "problems", "files"]]
    for name, (marks, files) in table.items():
        own = dict(zip([*marks.sheet.blanks, "rest"], marks.parts, strict=True))
        outcomes = [own[column].outcome if column in own else "" for column in (*blanks, "rest")]
        causes = sorted(marks.problems, key=lambda problem: problem.endswith(NOT_REACHED))
        rows.append([name, marks.right, *outcomes, " | ".join(causes), " | ".join(files)])
    write_csv(path, rows, TABLE, overwrite)


def _marked(row: Row, timeout: float, usual: Sheet) -> Marked:
    work = row.work
    sheet = usual if isinstance(work, str) else SHEETS[part_of(work)]
    try:
        marks = Marks.not_checked(work, sheet) if isinstance(work, str) else mark(work, timeout)
    except NoOctaveError:
        raise
    except (NnlmError, OSError) as error:
        marks = Marks.not_checked(str(error), sheet)
    except Exception as error:  # the other rows still get their marks
        marks = Marks.not_checked(f"nnlm itself failed on this work, with {error!r}.", sheet)
    brief = [Mark(o, p and " ".join(p[:_LONGEST_PROBLEM].split())) for o, p in marks.parts]
    return Marked(
        Marks(brief, sheet), [unicodedata.normalize("NFC", f.as_posix()) for f in row.files]
    )
