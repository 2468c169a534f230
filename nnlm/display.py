"""Small tables, as text for a terminal and as HTML for a notebook."""

from collections.abc import Sequence
from html import escape
from typing import Any, NamedTuple, Self


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    text_columns: int = 1  # the first columns are text and go left; the rest go right
    title: str = ""
    notes: Sequence[str] = ()

    def text(self) -> str:
        cells = [[printable(value) for value in row] for row in [self.header, *self.rows] if row]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = [
            "  ".join(
                cell.ljust(width) if column < self.text_columns else cell.rjust(width)
                for column, (cell, width) in enumerate(zip(row, widths, strict=True))
            ).rstrip()
            for row in cells
        ]
        title = [self.title] if self.title else []
        return "\n".join([*title, *lines, *self.notes])

    def html(self) -> str:
        def line(tag: str, row: Sequence[object]) -> str:
            sides = ("left" if at < self.text_columns else "right" for at in range(len(row)))
            cells = (
                f'<{tag} style="text-align: {side}">{html_as_typed(printable(value))}</{tag}>'
                for value, side in zip(row, sides, strict=True)
            )
            return f"<tr>{''.join(cells)}</tr>"

        title = self.title and f"<p><b>{html_as_typed(self.title)}</b></p>"
        head = f"<thead>{line('th', self.header)}</thead>" if self.header else ""
        body = "".join(line("td", row) for row in self.rows)
        notes = "".join(f"<p>{html_as_typed(note)}</p>" for note in self.notes)
        return f"{title}<table>{head}<tbody>{body}</tbody></table>{notes}"


class Displayed:
    """Shows as its tables in a notebook, and at IPython's prompt."""

    def _tables(self) -> list[Table]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self._as_text()

    def _as_text(self) -> str:
        return "\n\n".join(table.text() for table in self._tables())

    def _repr_html_(self) -> str:
        return "".join(table.html() for table in self._tables())

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self._as_text())


def printable(value: object) -> str:
    """One line, with no control characters from a file's contents. A number gets three places."""
    text = "-" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)
    return "".join(character if character.isprintable() else " " for character in text)


def html_as_typed(text: str) -> str:
    """Neither HTML nor, between two dollar signs or in backslashed brackets, a formula."""
    return escape(text).replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")


class Ranking(list[tuple[str, float]]):
    """Words with a figure each. In a notebook it shows as a table that says what the figure is."""

    header: Sequence[str] = ("word", "cosine similarity")
    title = ""

    def labelled(self, title: str, *header: str) -> Self:
        self.title = title
        self.header = header
        return self

    def _table(self) -> Table:
        return Table(self.header, [[word, f"{x:#.3g}"] for word, x in self], 1, self.title)

    def _repr_html_(self) -> str:
        return self._table().html()
