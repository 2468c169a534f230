"""The header and rows of a CSV or TSV file, as spreadsheets and scripts save them."""

import csv
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from statistics import multimode
from typing import NamedTuple

from nnlm.errors import NnlmError
from nnlm.files.folders import extension

MAX_FIELD_LENGTH = 100_000_000  # characters; bounds what a quote that never closes can cost
_LINES_TO_FIND_HEADER_IN = 200


def positions(names: list[str], column: str) -> list[int]:
    """Where the column is: as typed, or else in any case and with any spaces around it."""
    wanted = column.strip().casefold()
    alike = [i for i, name in enumerate(names) if name.strip().casefold() == wanted]
    return [i for i in alike if names[i] == column] or alike


class _Layout(NamedTuple):
    merit: tuple[bool, float]  # whether the header names the column; how well the separator fits
    separator: str
    header: list[str]
    header_ends: int  # a line number


class Delimited:
    """A table that is read once. `column` helps to tell its separator and its header."""

    def __init__(self, path: Path, lines: Iterator[str], column: str | None) -> None:
        # The limit is the whole process's, so it is only ever raised.
        csv.field_size_limit(max(csv.field_size_limit(), MAX_FIELD_LENGTH))
        start = list(islice(lines, _LINES_TO_FIND_HEADER_IN))
        separators = "\t,;|" if extension(path) == ".tsv" else ",;\t|"
        try:
            layouts = [_layout(start, separator, column) for separator in separators]
        except csv.Error as error:
            raise NnlmError(f"{path}: {error}.") from error
        _, self._separator, self.header, self._line = max(layouts, key=lambda one: one.merit)
        self._path, self._lines = path, chain(start[self._line :], lines)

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
            while True:
                line = again.popleft() if again else next(self._lines, None)
                if line is None:
                    return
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
                row, reader = taken[0].rstrip("\n").split("\t"), new_reader()
            yield self._line + 1, row
            self._line += len(taken)
            taken.clear()


def _layout(lines: list[str], separator: str, column: str | None) -> _Layout:
    """Titles are narrower than the table, so the header is at most its first full row."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = [(row, reader.line_num) for row in reader if _reach(row)]
    if not rows:
        return _Layout((False, 0), separator, [], 0)
    reaches = [_reach(row) for row, _ in rows]
    usual = max(multimode(reaches))
    if usual == 1 and any(len(row) > 1 for row, _ in rows[:1]):
        usual = min(2, max(reaches))  # a padded title, above a column that is mostly empty
    top = rows[: next(i for i, reach in enumerate(reaches) if reach >= usual) + 1]
    naming = [(row, line) for row, line in top if column and positions(row, column)]
    if not naming and column and rows[len(top) :]:
        # A title with a comma in it can be as wide as the table, but an empty row sets it apart.
        row, line = rows[len(top)]
        if line > top[-1][1] + 1 and not lines[top[-1][1]].strip(separator + " \n"):
            naming = [(row, line)] if positions(row, column) else []
    header, line = (naming or top)[-1]
    fit = sum(len(row) == len(header) for row, _ in rows) / len(rows) if len(header) > 1 else 0
    return _Layout((bool(naming), fit), separator, header, line)


def _reach(row: list[str]) -> int:
    """The number of fields, less the empty ones that a spreadsheet pads a row with."""
    return max((i for i, field in enumerate(row, 1) if field.strip()), default=0)
