"""Finding every solution in a folder, and the one that a command was asked about."""

import re
from collections.abc import Iterator
from pathlib import Path

from nnlm.assignment.exercises import sheet_of
from nnlm.assignment.grouping import PythonFiles, octave_solutions, source_of
from nnlm.assignment.part_one import COURSES_NAMES
from nnlm.assignment.sheets import SHEETS, blanks_among
from nnlm.assignment.workspace import EXERCISES
from nnlm.checks.solutions.notebooks import is_notebook
from nnlm.checks.solutions.running import definitions
from nnlm.checks.solutions.working_copy import Solution, is_clutter
from nnlm.errors import NnlmError

_HOW_TO_START = "`nnlm assignment init` writes the exercises."
_COURSES_BLANKS = [quantity for quantity, *_ in COURSES_NAMES.values()]
_ANSWER = re.compile(rf"(?m)^[ \t]*({'|'.join(_COURSES_BLANKS)}) *=(?!=)(.*)")
_UNFILLED_BODY = re.compile(r'"""\s+raise NotImplementedError\s*(?=^\S|\Z)', re.MULTILINE)


class NotOneSolutionError(NnlmError):
    """A folder has several solutions, or code that is none. That is no fault of the code."""


def entries_of(folder: Path) -> list[Path]:
    """Links to folders are left out, as they may lead anywhere."""
    entries = (path for path in sorted(folder.iterdir()) if not is_clutter(path.name))
    return [path for path in entries if not (path.is_symlink() and path.is_dir())]


def language_of(path: Path) -> str | None:
    suffix = Path(path.name.lower().removesuffix(".txt")).suffix  # which a browser may add
    return "python" if is_notebook(path) else {".py": "python", ".m": "octave"}.get(suffix)


def solutions_in(folder: Path) -> list[Solution]:
    """Those whose main file lies in this very folder."""
    python, sources = _code_in(folder)
    exercises = [path for path in sources["python"] if _is_exercises(path, sources["python"][path])]
    found = [python.program(path, "exercises") for path in exercises]
    taken = {path for solution in found for path in solution.files.values()}
    ports = python.ports([path for path in sources["python"] if path not in taken])
    found += [port for port in ports if not set(exercises) & set(port.files.values())]
    return [*found, *octave_solutions(folder, sources["octave"])]


def sole_solution(path: Path) -> Solution:
    """That of a file or a folder. One in a subfolder counts only if the folder has none.

    A folder with both parts of the assignment stands for the second.
    """
    if not path.exists():
        raise NnlmError(f"{path}: there is no such file or folder. {_HOW_TO_START}")
    if path.is_file():
        return _solution_with(path)
    found = list(_solutions_below(path))
    found = [s for s in found if s.folder == path and part_of(s) == 2] or found
    begun = [solution for solution in found if not is_untouched(solution)] or found[:1]
    named = [solution for solution in begun if solution.folder == path] or begun
    distinct = list({tuple(map(source_of, s.files.values())): s for s in named}.values())
    if len(distinct) > 1:
        first, second, *_ = (solution.main.relative_to(path) for solution in distinct)
        raise NotOneSolutionError(f"{path} has both {first} and {second}. Name the one to check.")
    if distinct:
        return distinct[0]
    if any(map(language_of, entries_of(path))):
        raise NotOneSolutionError(f"No file in {path} defines a forward pass. Name the one to run.")
    raise NnlmError(f"There is no {path / EXERCISES}, and no other solution. {_HOW_TO_START}")


def part_of(solution: Solution) -> int:
    return sheet_of(solution.main).part if solution.kind == "exercises" else 1


def is_untouched(solution: Solution) -> bool:
    """Whether every blank is still as our starter or the course's has it."""
    source = "\n".join(map(source_of, solution.files.values()))
    if solution.kind == "exercises":
        blanks = sheet_of(solution.main).blanks
        defined = [name for name in definitions(source) if name in blanks]
        return len(_UNFILLED_BODY.findall(source)) == len(defined) == len(blanks)
    answers = [answer for _, answer in _ANSWER.findall(source)]
    return bool(answers) and all(re.match(r" *(\w+\.)?zeros\(", answer) for answer in answers)


def _solutions_below(folder: Path, taken: frozenset[Path] = frozenset()) -> Iterator[Solution]:
    found = [solution for solution in solutions_in(folder) if solution.main not in taken]
    yield from found
    taken |= {path for solution in found for path in solution.files.values()}
    for subfolder in filter(Path.is_dir, entries_of(folder)):
        yield from _solutions_below(subfolder, taken)


def _solution_with(file: Path) -> Solution:
    """A Python file is run itself, unless it is only a part of one larger program."""
    found = [s for s in solutions_in(file.parent) if file in s.files.values()]
    if own := [solution for solution in found if solution.main == file]:
        return own[0]
    if language_of(file) == "octave":
        if not found:
            raise NotOneSolutionError(f"There is no fprop.m or train.m beside {file}.")
        return found[0]
    if not language_of(file):
        raise NnlmError(f"{file} is no Python file, notebook or Octave file.")
    alone = _code_in(file.parent, file)[0].program(file)
    is_a_part = len(found) == 1 and not set(alone.files.values()) >= {found[0].main}
    return found[0] if is_a_part else alone


def _code_in(folder: Path, *more: Path) -> tuple[PythonFiles, dict[str, dict[Path, str]]]:
    sources: dict[str, dict[Path, str]] = {"python": {}, "octave": {}}
    for path in [*entries_of(folder), *more]:
        if (language := language_of(path)) and path.is_file():
            sources[language][path] = source_of(path)
    return PythonFiles(folder, sources["python"]), sources


def _is_exercises(path: Path, source: str) -> bool:
    """Known by their functions, whatever the file is called; or by name, if it cannot be read."""
    if not source:
        return "exercises" in path.name
    return any(blanks_among(definitions(source), sheet) > 1 for sheet in SHEETS.values())
