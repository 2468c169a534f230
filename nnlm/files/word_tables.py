"""Small tables of words as people save them: lines, cells, and a header that names columns."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from nnlm.errors import NnlmError
from nnlm.files.reading import PathLike, open_text

Columns = Sequence[int]
SEPARATORS = "\t;,| "
TOP_LINES = 50  # these decide the separator and the columns
_MAX_LINE = 10_000


class Line(NamedTuple):
    number: int
    text: str

    def cells(self, separator: str) -> list[str]:
        """Each line is parsed alone, so that a stray quotation mark cannot swallow the next."""
        text = self.text.replace("\t", " ").strip(" ") if separator == " " else self.text
        row = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
        return [cell.strip() for cell in row]


class WordTable(NamedTuple):
    """The lines below any header that names the columns."""

    lines: list[Line]
    separator: str
    width: int
    names: Sequence[str] = ()

    def rows(self, most: int | None = None) -> Iterator[tuple[Line, list[str]]]:
        """Those that hold more than a row number."""
        for line in self.lines[:most]:
            cells = line.cells(self.separator)
            filled = non_empty(cells)
            if filled and not (len(cells) > 1 and filled == cells[:1] and cells[0].isdecimal()):
                # Gaps in a full row only line it up. In a short row they are missing values.
                yield line, filled if len(filled) >= self.width else cells


def named_table(
    lines: list[Line], wanted: Sequence[str], is_data: Callable[[list[str]], object]
) -> WordTable | None:
    """A header may have titles above it, but no row that `is_data`."""
    for at, line in enumerate(lines[:TOP_LINES]):
        for separator in SEPARATORS:
            names = [re.sub(r"[\W_]", "", cell.lower()) for cell in line.cells(separator)]
            if all(column_named(names, name) is not None for name in wanted):
                if any(is_data(non_empty(above.cells(separator))) for above in lines[:at]):
                    return None
                below = lines[at + 1 :]
                if _has_unnamed_row_numbers(below, separator, len(names)):
                    names.insert(0, "")
                return WordTable(below, separator, len(names), names)
    return None


def _has_unnamed_row_numbers(lines: list[Line], separator: str, width: int) -> bool:
    """R's write.table gives them no cell in the header."""
    rows = (non_empty(line.cells(separator)) for line in lines[:TOP_LINES])
    return all(len(row) == width + 1 and row[0].isdecimal() for row in rows)


def column_named(names: Sequence[str], pattern: str) -> int | None:
    return next((at for at, name in enumerate(names) if re.fullmatch(pattern, name)), None)


def picked(cells: list[str], columns: Columns) -> list[str]:
    return [cells[at] if at < len(cells) else "" for at in columns]


def non_empty(cells: Iterable[str]) -> list[str]:
    return [cell for cell in cells if cell]


def faulty_line(path: PathLike, line: Line, expected: str) -> NnlmError:
    return NnlmError(
        f"{path}: line {line.number} is not {expected}: {line.text[:60]!r}. "
        "Mend it or, if it is a title, start it with #."
    )


def read_lines(path: PathLike, encoding: str | None) -> list[Line]:
    """Those that are neither blank nor a comment."""
    lines = []
    with open_text(path, encoding) as file:
        for number, text in enumerate(iter(lambda: file.readline(_MAX_LINE + 1), ""), 1):
            if len(text := text.rstrip("\n")) > _MAX_LINE:
                raise NnlmError(f"{path}: line {number} has over {_MAX_LINE:,} characters.")
            if text.strip() and not text.lstrip().startswith("#"):
                lines.append(Line(number, text))
    return lines
