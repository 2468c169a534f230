"""CSV that a spreadsheet reads as it was meant."""

import csv
import io
import re
from collections.abc import Iterable

from nnlm.files.reading import PathLike, first_bytes
from nnlm.files.writing import FileKind, atomic_write


def table_of(command: str, header: str) -> FileKind:
    """One command's table. `header` is a pattern that its first line matches."""
    pattern = re.compile(f"(?:\ufeff)?{header}\r?\n".encode())
    return FileKind(
        f"a table of `nnlm {command}`", lambda path: bool(pattern.match(first_bytes(path)))
    )


def write_csv(
    path: PathLike, rows: Iterable[Iterable[object]], kind: FileKind, overwrite: bool = False
) -> None:
    text = io.StringIO()
    csv.writer(text).writerows([_inert(cell) for cell in row] for row in rows)
    # Without a byte order mark, Excel reads accents in the local code page.
    encoding = "ascii" if text.getvalue().isascii() else "utf-8-sig"
    with atomic_write(path, kind, overwrite) as file:
        file.write(text.getvalue().encode(encoding, errors="backslashreplace"))


def _inert(cell: object) -> object:
    """A leading apostrophe keeps text from being run as a formula. Numbers stay numbers."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell
