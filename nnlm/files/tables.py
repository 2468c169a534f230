"""CSV that a spreadsheet reads as it was meant."""

import codecs
import csv
import re
import shutil
import tempfile
from collections.abc import Iterable

from nnlm.files.reading import PathLike, first_bytes
from nnlm.files.writing import FileKind, atomic_write


def table_of(command: str, header: str) -> FileKind:
    """One command's table. `header` is a pattern that its first line matches."""
    pattern = re.compile(f"(?:\ufeff)?{header}\r?\n".encode())
    return FileKind(
        f"a table of `nnlm {command}` with these columns",
        lambda path: bool(pattern.match(first_bytes(path))),
    )


def write_csv(
    path: PathLike, rows: Iterable[Iterable[object]], kind: FileKind, overwrite: bool = False
) -> None:
    """Many rows wait on disk, since only the last can tell whether the first needs a mark."""
    with tempfile.SpooledTemporaryFile(1 << 24) as body:
        writer = csv.writer(codecs.getwriter("utf-8")(body, "backslashreplace"))
        is_ascii = True
        for row in rows:
            writer.writerow(cells := [_inert(cell) for cell in row])
            is_ascii = is_ascii and all(str(cell).isascii() for cell in cells)
        body.seek(0)
        with atomic_write(path, kind, overwrite) as file:
            # Without a byte order mark, Excel reads accents in the local code page.
            file.write(b"" if is_ascii else codecs.BOM_UTF8)
            shutil.copyfileobj(body, file)


def _inert(cell: object) -> object:
    """A leading apostrophe keeps text from being run as a formula. Numbers stay numbers."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell
