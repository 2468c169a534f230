"""The rows of a class's table: one for each solution, and one for work that cannot be marked."""

import lzma
import re
import tempfile
import unicodedata
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePath
from typing import NamedTuple

from nnlm.assignment.finding import entries_of, is_untouched, language_of, solutions_in
from nnlm.assignment.grouping import source_of
from nnlm.checks.solutions.working_copy import Solution, is_clutter
from nnlm.errors import NnlmError

STUDENT_LIMITS, CLASS_LIMITS = (200, 2_000), (5_000, 50_000)  # of a zip: megabytes, and files
_DEEPEST_ZIP = 4
_HANDED_OUT = ("exercises", "fprop")  # a file that is still so named lies in its owner's folder
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, UnicodeError)
_ARCHIVE = re.compile(r"(?i).*\.(tar(\.\w+)?|tgz|rar|7z)")
_NO_WORK = re.compile(  # receipts, metadata, data and plots
    r"(?i)README|LICENSE$|.*\.(txt|md|html?|ya?ml|xml|json|ini|db|log|csv|xlsx|mat|h5|npz|png|jpe?g|svg|gif)$"
)
# What Moodle and Canvas add to a name. This only shortens labels, and never joins two rows.
_ADDED = re.compile(r"(.+_\d+)_assignsubmission_.*|(.+?)(?:_LATE|_late)?(_\d+)_\d+_.+")
_NOTHING = "There is no Python file, notebook or Octave solution of the assignment in it."


class Row(NamedTuple):
    files: list[PurePath]  # as they lie in the export, with the main one first
    work: Solution | str  # or why there is nothing to mark


def rows_of(submissions: Path, scratch: Path) -> dict[str, Row]:
    """By a short name, in the order of their paths. Zips are unpacked into `scratch`."""
    if submissions.is_dir():
        folder = submissions
    elif submissions.suffix.lower() == ".zip" and submissions.is_file():
        folder = _unzipped(submissions, scratch, CLASS_LIMITS)
    else:
        raise NnlmError(f"{submissions} is not a folder or a zip file.")
    rows = sorted(_Walk(scratch).rows(folder, PurePath(), True), key=lambda row: row.files[0].parts)
    if not rows:
        raise NnlmError(f"{submissions} holds no student's folder, file or zip.")
    solutions = [row.work for row in rows if isinstance(row.work, Solution)]
    taken = {path for s in solutions for path in (s.folder, *s.folder.parents, *s.files.values())}
    for number, (files, work) in enumerate(rows):
        if isinstance(work, Solution):
            rows[number] = Row(files, work._replace(others=taken))
    return dict(zip(_short_names([row.files[0].parts for row in rows]), rows, strict=True))


class _Walk:
    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._taken: set[Path] = set()  # the files of the solutions so far

    def rows(self, folder: Path, place: PurePath, is_top: bool) -> Iterator[Row]:
        """`is_top` holds for the export itself, and for a folder or zip that is alone in it."""
        found = [s for s in solutions_in(folder) if s.main not in self._taken]
        self._taken |= {path for solution in found for path in solution.files.values()}
        begun = [s for s in found if not (s.main.stem in _HANDED_OUT and is_untouched(s))]
        for solution in begun or found:
            paths = dict.fromkeys([solution.main, *solution.files.values()])
            yield Row([place / path.relative_to(folder) for path in paths], solution)
        entries = [p for p in entries_of(folder) if p not in self._taken and _may_be_work(p)]
        is_ones_own = bool(place.parts) and any(s.main.stem in _HANDED_OUT for s in found)
        for entry in entries:
            here = place / entry.name
            is_wrapper = is_top and not found and len(entries) == 1
            try:
                rows = self._inside(entry, here, is_wrapper)
            except (NnlmError, OSError) as error:
                rows = [Row([here], str(error))]
            is_extra = found and (entry.is_dir() or is_ones_own)  # such as plots, or a report
            yield from rows or ([] if is_extra else [Row([here], _NOTHING)])

    def _inside(self, entry: Path, place: PurePath, is_wrapper: bool) -> list[Row]:
        if entry.is_dir():
            return list(self.rows(entry, place, is_wrapper))
        if _ARCHIVE.fullmatch(entry.name):
            raise NnlmError("Only .zip archives are opened. Unpack this one, and grade again.")
        if entry.suffix.lower() != ".zip":
            return []
        if sum(part.lower().endswith(".zip") for part in place.parts) > _DEEPEST_ZIP:
            raise NnlmError(f"Zips are opened only {_DEEPEST_ZIP} deep.")
        folder = _unzipped(entry, self._scratch, CLASS_LIMITS if is_wrapper else STUDENT_LIMITS)
        return list(self.rows(folder, place, is_wrapper))


def _may_be_work(path: Path) -> bool:
    is_saved_code = path.suffix in (".txt", ".html") and "hidden_layer_state" in source_of(path)
    return (
        is_saved_code or path.is_dir() or bool(language_of(path)) or not _NO_WORK.match(path.name)
    )


def _unzipped(path: Path, scratch: Path, limits: tuple[int, int]) -> Path:
    """zipfile keeps each file inside the folder, and to the size that it declares."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    (megabytes, files) = limits
    try:
        with zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if _is_wanted(member)]
            if len(members) > files or sum(m.file_size for m in members) > megabytes * 10**6:
                size = f"Unpacked, {path.name} is more than {megabytes:,} MB or {files:,} files."
                raise NnlmError(f"{size} Take out the code by hand, and mark that.")
            archive.extractall(folder, members)
    except _DAMAGE as error:
        raise NnlmError(f"{path.name} is damaged or has a password.") from error
    return folder


def _is_wanted(member: zipfile.ZipInfo) -> bool:
    """This also mends its name: a Mac does not declare UTF-8, and Windows may use backslashes."""
    if not member.flag_bits & 0x800:
        with suppress(UnicodeError):
            member.filename = member.filename.encode("cp437").decode("utf-8")
    member.filename = member.filename.replace("\\", "/")
    names = [name for name in member.filename.split("/") if name.strip(".")]
    return not any(is_clutter(name) or name == "data.mat" for name in names)


def _short_names(paths: list[tuple[str, ...]]) -> list[str]:
    """The shortest start of each path that no other has, without the folders that all share."""
    while len(paths) > 1 and all(path[1:] and path[0] == paths[0][0] for path in paths):
        paths = [path[1:] for path in paths]
    choices = []
    for path in paths:
        added = _ADDED.fullmatch(path[0])
        starts = ["/".join(path[:length]) for length in range(1, len(path) + 1)]
        names = ["".join(filter(None, added.groups())), *starts] if added else starts
        choices.append([unicodedata.normalize("NFC", name) for name in names])
    counts = Counter(name for names in choices for name in names)
    return [
        next((name for name in names if counts[name] == 1), f"{names[-1]} ({number})")
        for number, names in enumerate(choices, 1)
    ]
