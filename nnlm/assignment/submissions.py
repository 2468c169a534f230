"""Who handed in what, in a class as a learning platform exports it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from nnlm.assignment.finding import is_clutter, is_untouched
from nnlm.assignment.unpacking import CLASS_LIMITS, Copier, Part, is_zip
from nnlm.errors import NnlmError

# A student's name and number, and then the name that they gave the file.
_MOODLE = re.compile(r"(.+_\d+)_assignsubmission_[a-z]+_?(.*)")
_CANVAS = re.compile(r"(.+?)(?:_LATE|_late)?(_\d+)_\d+_(.+)")
_COURSE_FILE = re.compile(r"(exercises|fprop|train|load_data|language_model)\b.*\.(py|m|ipynb).*")
_NOBODYS = re.compile(r"index\.html|desktop\.ini|Thumbs\.db|README(\.\w+)?|.*\.(csv|xlsx|mat|h5)")
_DEEPEST = 5  # folders and zips around a class

Unpack = Callable[[Path], Path]


def students_in(submissions: Path, scratch: Path) -> dict[str, list[Part]]:
    """Each student's folders and files, in order of name. A zipped class goes into `scratch`."""
    if not submissions.is_dir() and not is_zip(submissions):
        raise NnlmError(f"{submissions} is not a folder or a zip file.")

    def opened(path: Path) -> Path:
        if path.is_dir():
            return path
        folder = scratch / str(len(list(scratch.iterdir())))
        Copier(CLASS_LIMITS).unzip(path, folder)
        return folder

    if any((submissions / name).exists() for name in ("fprop.m", "fprop.py")) and not any(
        path.is_dir() or is_zip(path) or _platforms_names(path) for path in _listed(submissions)
    ):
        raise NnlmError(f"{submissions} is one student's work. Use `nnlm assignment check`.")
    students = defaultdict(list)
    for entry in _entries(_unwrapped(opened(submissions), opened)):
        student, name = _platforms_names(entry) or (entry.name, entry.name)
        students[unicodedata.normalize("NFC", student)].append(Part(entry, name))
    if not students:
        raise NnlmError(f"{submissions} holds no student's folder, file or zip.")
    return dict(sorted(students.items()))


def _unwrapped(root: Path, opened: Unpack) -> Path:
    """The folder that holds the students, which may lie inside others that hold nothing else."""
    folder = root
    for _ in range(_DEEPEST):
        only, *others = _listed(folder) or [root]
        if others or _platforms_names(only):
            return folder
        if only == root or not (only.is_dir() or is_zip(only)):
            break
        try:
            folder = opened(only)
            if _is_one_students(folder):
                break
        except (NnlmError, OSError):  # its row will say why
            break
    return root  # a class of one


def _is_one_students(folder: Path) -> bool:
    """It has the course's files, unless they are the teacher's starter among students' folders."""
    entries = _listed(folder)
    files = [path for path in entries if _COURSE_FILE.fullmatch(path.name) and path.is_file()]
    if sum(path.is_dir() or is_zip(path) for path in entries) > 1:
        files = [path for path in files if not is_untouched(path)]
    return bool(files) and not _is_export(folder)


def _entries(folder: Path) -> Iterator[Path]:
    for entry in _listed(folder):
        if entry.is_dir() and not _platforms_names(entry) and _is_export(entry):
            yield from _listed(entry)
        else:
            yield entry


def _is_export(folder: Path) -> bool:
    """Whether a platform has named what is in it after several students."""
    try:
        return len({names[0] for path in _listed(folder) if (names := _platforms_names(path))}) > 1
    except OSError:
        return False


def _listed(folder: Path) -> list[Path]:
    return [
        path
        for path in sorted(folder.iterdir())
        if not is_clutter(path.name)
        and (path.is_dir() or _platforms_names(path) or not _NOBODYS.fullmatch(path.name))
    ]


def _platforms_names(entry: Path) -> tuple[str, str] | None:
    if match := _MOODLE.fullmatch(entry.name):
        return match[1], match[2]
    if not entry.is_dir() and (match := _CANVAS.fullmatch(entry.name)):
        return match[1] + match[2], match[3]
    return None
