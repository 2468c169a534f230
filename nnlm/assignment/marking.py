"""One student's work, in Python or Octave, blank by blank."""

import json
import sys
import tempfile
from pathlib import Path

from nnlm.assignment.checker import BLANKS, NOT_CHECKED, RIGHT, Mark, Marks, marks_of
from nnlm.assignment.workspace import EXERCISES, NOTEBOOK, Exercises
from nnlm.checks.diagnosis import UNEXPLAINED, Finding
from nnlm.checks.processes import TIME_LIMIT, NoOctaveError, ends_in_time
from nnlm.checks.solutions.octave_solution import BLANK_QUANTITIES, has_blank
from nnlm.checks.solutions.verdict import check_solution
from nnlm.errors import NnlmError
from nnlm.files.reading import PathLike


def find_work(folder: PathLike) -> Path:
    """The exercises, an Octave solution's fprop.m, or a lone Python file: whichever is topmost."""
    folder = Path(folder)
    if folder.is_file():
        return folder
    for patterns in [(EXERCISES, "*.ipynb", "fprop.m", "train.m"), ("*.py",)]:
        found = [
            path
            for pattern in patterns
            for path in sorted(folder.rglob(pattern))
            if not any(part.startswith((".", "__")) for part in path.relative_to(folder).parts)
            and (path.suffix != ".ipynb" or path.name == NOTEBOOK or _has_blanks(path))
        ]
        top = [path for path in found if len(path.parts) == min(len(p.parts) for p in found)]
        top = [path for path in top if not _is_untouched(path)] or top[:1]
        if len({path.with_name("fprop.m") if path.suffix == ".m" else path for path in top}) > 1:
            names = " and ".join(str(path.relative_to(folder)) for path in top[:2])
            raise NnlmError(f"{folder} has both {names}. Name the one to check.")
        if top:
            return top[0]
    raise NnlmError(
        f"There is no {folder / EXERCISES}, and no Octave solution. `nnlm assignment init` "
        "writes the exercises."
    )


def is_exercises(work: Path) -> bool:
    return work.suffix == ".ipynb" or work.name == EXERCISES or _has_blanks(work)


def _has_blanks(path: Path) -> bool:
    return b"def hidden_state(" in path.read_bytes()


def _is_untouched(path: Path) -> bool:
    return _has_blanks(path) and path.read_bytes().count(b"    raise NotImpl") == len(BLANKS)


def mark(work: Path, timeout: float = TIME_LIMIT) -> Marks:
    """The exercises run in this process, so that their prints and breakpoints work."""
    if not is_exercises(work):
        return _of_solution(work, timeout)
    return marks_of(Exercises(work))


def mark_apart(folder: Path, timeout: float) -> Marks:
    """In another process, so that a crash or a loop costs only these marks."""
    try:
        if not is_exercises(work := find_work(folder)):
            return mark(work, timeout)
    except NoOctaveError:
        raise
    except (NnlmError, OSError) as error:
        return Marks.of_failure(str(error))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        command = [sys.executable, "-B", "-m", __name__, str(work.resolve())]
        in_time = ends_in_time(command, scratch, timeout)
        try:
            blanks, rest = json.loads(Path(scratch, "marks.json").read_text())
        except (OSError, ValueError):
            late = f"did not end within {timeout:g} s: an endless loop, or a prompt for input?"
            return Marks.of_failure(f"{work.name} {'crashed Python.' if in_time else late}")
    return Marks([Mark(*blank) for blank in blanks], Mark(*rest))


def _of_solution(work: Path, timeout: float) -> Marks:
    found = {finding.quantity: finding for finding in check_solution(work, timeout).findings}
    blanks = [
        found.pop(name, Finding(name, "was not reached.", False)) for name in BLANK_QUANTITIES
    ]
    rest, marks = list(found.values()), [_mark_of(finding) for finding in blanks]
    doubtful = [i for i, f in enumerate(blanks) if f.is_wrong and has_blank(work, f.quantity)]
    if doubtful:  # a fault that stays when the blanks are right lies outside them
        filled = check_solution(work, timeout, fill_blanks=True).findings
        rest += filled
        for i in doubtful:
            if blanks[i] in filled:
                marks[i] = Mark(NOT_CHECKED if blanks[i].problem == UNEXPLAINED else RIGHT)
    return Marks(marks, next((_mark_of(f) for f in rest if f.is_wrong), Mark(RIGHT)))


def _mark_of(finding: Finding) -> Mark:
    if not finding.checked:
        return Mark(NOT_CHECKED)
    return Mark.of(str(finding) if finding.problem else None)


if __name__ == "__main__":
    target = Path("marks.json").resolve()  # their code may change the folder
    try:
        result = mark(Path(sys.argv[1]))
    except NnlmError as failure:
        result = Marks.of_failure(str(failure))
    target.write_text(json.dumps(result))
