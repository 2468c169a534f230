"""A self-contained HTML page. Everything passed in is text, and is escaped here."""

import base64
from collections.abc import Iterable, Sequence
from html import escape

from matplotlib.figure import Figure

from nnlm.plots.figures import rendered

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #26323c; max-width: 60rem; margin: 2rem auto;
       padding: 0 1rem }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #d5dde3 }
table { border-collapse: collapse; margin: 0 2.5rem 1rem 0; display: inline-table;
        vertical-align: top; font-variant-numeric: tabular-nums }
caption { text-align: left; font-weight: 600; padding: .2rem .7rem }
th, td { padding: .2rem .7rem; text-align: right; border-bottom: 1px solid #e6ebef }
th:first-child, td:first-child { text-align: left }
th { font-weight: 500; color: #5b6b78 }
img { display: block; max-width: 100% }
"""


class Page:
    def __init__(self, title: str) -> None:
        self._parts = [
            '<!doctype html><html lang="en"><head><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"{_tag('title', title)}<style>{_STYLE}</style></head><body>{_tag('h1', title)}",
        ]

    def heading(self, text: str) -> None:
        self._parts.append(_tag("h2", text))

    def paragraph(self, text: str) -> None:
        self._parts.append(_tag("p", text))

    def table(
        self, header: Sequence[str], rows: Iterable[Sequence[object]], caption: str = ""
    ) -> None:
        lines = ["".join(_tag("th", cell) for cell in header)]
        lines += ["".join(_tag("td", cell) for cell in row) for row in rows]
        body = "".join(f"<tr>{line}</tr>" for line in lines)
        self._parts.append(f"<table>{caption and _tag('caption', caption)}{body}</table>")

    def figure(self, figure: Figure, description: str) -> None:
        image = base64.b64encode(rendered(figure, "png")).decode()
        self._parts.append(f'<img alt="{escape(description)}" src="data:image/png;base64,{image}">')

    def html(self) -> str:
        return "\n".join([*self._parts, "</body></html>\n"])


def _tag(name: str, content: object) -> str:
    text = f"{content:.3f}" if isinstance(content, float) else str(content)
    return f"<{name}>{escape(text)}</{name}>"
