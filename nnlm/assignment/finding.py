"""Finding a student's work among whatever else is in their folder."""

import re
from pathlib import Path

from nnlm.assignment.exercises import is_notebook
from nnlm.assignment.marks import BLANKS
from nnlm.assignment.workspace import EXERCISES
from nnlm.checks.solutions.cells import read_cells
from nnlm.errors import NnlmError
from nnlm.files.reading import PathLike

_BLANK = re.compile(rf"def +({'|'.join(blank.function for blank in BLANKS)})\b")
_FORWARD = re.compile(r"def +(fprop|compute_activations)\b")  # Coursera's, and Toronto's
_ANSWER = re.compile(rf"(?m)^[ \t]*({'|'.join(blank.quantity for blank in BLANKS)}) *=(?!=)(.*)")
_UNFILLED_BODY = re.compile(r'"""\s+raise NotImplementedError\s*(?:^\S|\Z)', re.MULTILINE)


class NoWorkError(NnlmError):
    """There is nothing in the folder to check."""


def find_work(folder: PathLike) -> Path:
    """The exercises, or one file of a solution in Octave or Python."""
    first, *others = attempts_in(Path(folder))
    if others:
        names = " and ".join(str(path.relative_to(folder)) for path in (first, others[0]))
        raise NnlmError(f"{folder} has both {names}. Name the one to check.")
    return first


def attempts_in(folder: Path) -> list[Path]:
    """The topmost pieces of work that differ. An untouched starter counts only if it is alone."""
    if folder.is_file():
        return [folder]
    code = [
        path
        for path in sorted(folder.rglob("*"))
        if (path.suffix.lower() in (".py", ".m") or is_notebook(path))
        and not any(is_clutter(part) for part in path.relative_to(folder).parts)
        and path.is_file()
    ]
    works = (
        [path for path in code if _is_work(path)]
        or [path for path in code if path.stem == "train"]
        or [path for path in code if path.suffix != ".m"]  # a port may use names of its own
    )
    if not works:
        raise NoWorkError(
            f"There is no {folder / EXERCISES}, and no solution in Octave or Python. "
            "`nnlm assignment init` writes the exercises."
        )

    def rank(path: Path) -> tuple[bool, int, bool]:
        is_port = path.suffix != ".m" and not is_exercises(path)
        return _is_starter(path), len(path.parts), is_port

    ranks = {path: rank(path) for path in works}
    best = min(ranks.values())
    top = [path for path in works if ranks[path] == best]
    distinct = {_whole_source(path): path for path in reversed(top)}
    return top[:1] if best[0] else sorted(distinct.values())


def is_clutter(name: str) -> bool:
    """What editors, archivers and installers leave behind."""
    return name.startswith(".") or name in ("__MACOSX", "__pycache__", "site-packages")


def is_exercises(work: Path) -> bool:
    """Ours, and not a port: known by its functions, whatever the file is called."""
    if work.suffix == ".m" or not work.is_file():
        return False
    source = _source(work)
    if len(set(_BLANK.findall(source))) > 1:
        return True
    is_port = _FORWARD.search(source) and "hidden_state(" not in source
    return work.name.startswith("exercises.") and not is_port


def is_untouched(path: Path) -> bool:
    """Whether every blank in this file is still as our starter or the course's has it."""
    source = _source(path)
    if is_exercises(path):
        return len(_UNFILLED_BODY.findall(source)) == len(_BLANK.findall(source)) == len(BLANKS)
    return _has_only_zeros(source)


def _is_starter(work: Path) -> bool:
    return is_untouched(work) if is_exercises(work) else _has_only_zeros(_whole_source(work))


def _has_only_zeros(source: str) -> bool:
    answers = [answer for _, answer in _ANSWER.findall(source)]
    return bool(answers) and all(re.match(r" *(\w+\.)?zeros\(", answer) for answer in answers)


def _is_work(path: Path) -> bool:
    if path.suffix == ".m":
        return path.name == "fprop.m"
    return is_exercises(path) or bool(_FORWARD.search(_source(path)))


def _whole_source(work: Path) -> str:
    """With the `train` beside it, in which a solution has three of its blanks."""
    train = work.with_name(f"train{work.suffix}")
    return _source(work) + (_source(train) if train.is_file() and train != work else "")


def _source(path: Path) -> str:
    if not is_notebook(path):
        return path.read_text("utf-8", errors="replace")
    try:
        return "\n".join(cell.source for cell in read_cells(path))
    except NnlmError:  # it is reported if this file is chosen
        return ""
