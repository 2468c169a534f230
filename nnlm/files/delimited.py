"""The separator, header and rows of a table, as spreadsheets and scripts save them."""

import csv
from collections import deque
from collections.abc import Callable, Iterator
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import NamedTuple

from nnlm.errors import NnlmError
from nnlm.files.folders import extension

MAX_FIELD_LENGTH = 100_000_000  # characters; bounds what a quote that never closes can cost
TOP_LINES = 200  # these decide the separator and the header


def positions(names: list[str], column: str) -> list[int]:
    """Where the column is: as typed, or else in any case and with any spaces around it."""
    wanted = column.strip().casefold()
    alike = [i for i, name in enumerate(names) if name.strip().casefold() == wanted]
    return [i for i in alike if names[i] == column] or alike


class Header(NamedTuple):
    separator: str
    names: list[str]
    line: int  # on which it ends


def find_header(
    lines: list[str], separators: str, names_columns: Callable[[list[str]], object]
) -> Header | None:
    """The row near the top that names the columns, under the separator that fits most rows.

    Rows above it are titles. So a row just below one of its own width is data, and no header.
    """
    best = None
    best_fit = (0.0, 0)
    for separator in separators:
        reader = csv.reader(lines[:TOP_LINES], delimiter=separator, skipinitialspace=True)
        rows = [(row, reader.line_num) for row in reader]
        widths = [len(row) for row, _ in rows if _reach(row)]
        for (above, _), (row, line) in pairwise([([], 0), *rows]):
            if _reach(row) and names_columns(row) and not 1 < _reach(row) == _reach(above):
                share = widths.count(len(row)) / len(widths) if len(row) > 1 else 0.5
                if (fit := (share, _reach(row))) > best_fit:
                    best = Header(separator, row, line)
                    best_fit = fit
    return best


class Delimited:
    """A table that is read once. `column` helps to tell its separator and its header."""

    def __init__(self, path: Path, lines: Iterator[str], column: str | None) -> None:
        # The limit is the whole process's, so it is only ever raised.
        csv.field_size_limit(max(csv.field_size_limit(), MAX_FIELD_LENGTH))
        start = list(islice(lines, TOP_LINES))
        separators = "\t,;|" if extension(path) == ".tsv" else ",;\t|"
        try:
            found = find_header(start, separators, lambda row: column and positions(row, column))
            found = found or find_header(start, separators, any) or Header(",", [], 0)
        except csv.Error as error:
            raise NnlmError(f"{path}: {error}.") from error
        self._separator, self.header, self._line = found
        self._path = path
        self._lines = chain(start[self._line :], lines)

    def rows(self) -> Iterator[list[str]]:
        width = len(self.header)
        for line, row in self._numbered_rows():
            if width == 1:  # nothing to separate, so its commas are often left unquoted
                yield [self._separator.join(row)]
            elif len(row) > width and _reach(row) > width:
                raise NnlmError(
                    f"{self._path}: line {line} has {_reach(row)} fields, but the header has "
                    f"{width}. Text with {self._separator!r} in it must be in double quotes."
                )
            elif row != self.header:  # files that were joined repeat it
                yield row

    def _numbered_rows(self) -> Iterator[tuple[int, list[str]]]:
        again: deque[str] = deque()
        taken: list[str] = []  # the lines of the row being read

        def feed() -> Iterator[str]:
            while line := again.popleft() if again else next(self._lines, ""):
                taken.append(line)
                yield line

        def new_reader() -> Iterator[list[str]]:
            trim = len(self.header) > 1  # a lone column's pieces are joined again as they were
            return csv.reader(feed(), delimiter=self._separator, skipinitialspace=trim, strict=True)

        # Much TSV knows no quoting: a quotation mark there is part of the text.
        tabs = len(self.header) - 1 if self._separator == "\t" else None
        reader = new_reader()
        while True:
            try:
                row = next(reader)
                literal = len(taken) > 1 and tabs and all(t.count("\t") == tabs for t in taken)
            except StopIteration:
                return
            except csv.Error as error:
                if tabs is None:
                    raise NnlmError(
                        f"{self._path}: the row at line {self._line + 1} has a stray or unclosed "
                        f'quotation mark ({error}). Inside quotes, write " as "".'
                    ) from error
                literal = True
            if literal:
                again.extendleft(reversed(taken[1:]))
                del taken[1:]
                row = taken[0].rstrip("\n").split("\t")
                reader = new_reader()
            yield self._line + 1, row
            self._line += len(taken)
            taken.clear()


def _reach(row: list[str]) -> int:
    """The number of fields, less the empty ones that a spreadsheet pads a row with."""
    return max((i for i, field in enumerate(row, 1) if field.strip()), default=0)
