"""Small tables of words as people save them: lines, cells, and a header that names columns."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from nnlm.errors import NnlmError
from nnlm.files.delimited import TOP_LINES, find_header
from nnlm.files.reading import PathLike, text_lines

Columns = Sequence[int]
SEPARATORS = "\t;,| "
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


def named_table(lines: list[Line], wanted: Sequence[str]) -> WordTable | None:
    """The table below a header that has a column for each of these patterns."""

    def names_all(row: list[str]) -> bool:
        return all(column_named(_plain(row), name) is not None for name in wanted)

    top = {line.number: line.text for line in lines[:TOP_LINES]}
    spaced = [top.get(number, "") for number in range(1, TOP_LINES)]
    if not (header := find_header(spaced, SEPARATORS, names_all)):
        return None
    below = [line for line in lines if line.number > header.line]
    names = _plain(header.names)
    rows = (non_empty(line.cells(header.separator)) for line in below[:TOP_LINES])
    if all(len(row) == len(names) + 1 and row[0].isdecimal() for row in rows):
        names.insert(0, "")  # R's write.table gives its row numbers no cell in the header
    return WordTable(below, header.separator, len(names), names)


def _plain(names: list[str]) -> list[str]:
    return [re.sub(r"[\W_]", "", name.lower()) for name in names]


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
    for number, text in enumerate(text_lines(path, encoding), 1):
        if len(text := text.rstrip("\n")) > _MAX_LINE:
            raise NnlmError(f"{path}: line {number} has over {_MAX_LINE:,} characters.")
        if text.strip() and not text.lstrip().startswith("#"):
            lines.append(Line(number, text))
    return lines
