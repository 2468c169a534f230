"""Marking a class: one folder and one row a student."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from nnlm.assignment.checker import BLANKS, Marks
from nnlm.assignment.marking import mark_apart
from nnlm.errors import NnlmError
from nnlm.files.reading import PathLike
from nnlm.files.tables import table_of, write_csv
from nnlm.options import checked
from nnlm.training.threads import usable_cores

_HEADER = ["student", "blanks_right", *(blank.function for blank in BLANKS), "rest", "problems"]
TABLE = table_of("assignment grade", ",".join(_HEADER))


def grade(submissions: PathLike, timeout: float, jobs: int | None) -> Iterator[tuple[str, Marks]]:
    """Each subfolder's name and marks, in order of name."""
    timeout = checked("timeout", timeout, "float", above=0)
    jobs = checked("jobs", usable_cores() if jobs is None else jobs, "int", at_least=1)
    if not Path(submissions).is_dir():
        raise NnlmError(f"{submissions} is not a folder.")
    folders = sorted(
        path
        for path in Path(submissions).iterdir()
        if path.is_dir() and not path.name.startswith((".", "__"))
    )
    if not folders:
        raise NnlmError(f"{submissions} has no subfolders. Give each student's work its own.")
    pool = ThreadPoolExecutor(jobs)  # each thread only waits for its process
    try:
        marks = pool.map(lambda folder: mark_apart(folder, timeout), folders)
        yield from zip((folder.name for folder in folders), marks, strict=True)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def write_marks(path: PathLike, students: Mapping[str, Marks], overwrite: bool = False) -> None:
    rows: list[list[object]] = [list(_HEADER)]
    for name, marks in students.items():
        parts = [*marks.blanks, marks.rest]
        problems = " | ".join(part.problem for part in parts if part.problem)
        rows.append([name, marks.right, *(part.outcome for part in parts), problems])
    write_csv(path, rows, TABLE, overwrite)
