"""CSV that a spreadsheet reads as it was meant."""

import csv
import io
from collections.abc import Iterable

from nnlm.files.reading import PathLike
from nnlm.files.writing import atomic_write


def write_csv(path: PathLike, rows: Iterable[Iterable[object]]) -> None:
    text = io.StringIO()
    csv.writer(text).writerows([_inert(cell) for cell in row] for row in rows)
    with atomic_write(path) as file:
        file.write(text.getvalue().encode())


def _inert(cell: object) -> object:
    """A leading apostrophe keeps text from being run as a formula. Numbers stay numbers."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell
