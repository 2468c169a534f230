"""A self-contained HTML page. Everything passed in is text, and is escaped here."""

import base64
from collections.abc import Sequence
from html import escape

from matplotlib.figure import Figure

from nnlm.display import Table
from nnlm.plots.drawing import rendered

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #26323c; max-width: 60rem; margin: 2rem auto;
       padding: 0 1rem }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #d5dde3 }
.table { display: inline-block; max-width: 100%; overflow-x: auto; margin: 0 2.5rem 1rem 0;
         vertical-align: top }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
.table p { margin: .2rem .7rem }
th, td { padding: .2rem .7rem; border-bottom: 1px solid #e6ebef }
th { font-weight: 500; color: #5b6b78 }
a { color: #1f5f99 }
li { margin-bottom: .6rem }
li a { font-weight: 600 }
li p { margin: 0 }
.question { color: #5b6b78 }
.answer { background: #eef4f8; border-left: 4px solid #7fa6c4; padding: .5rem .8rem }
img { display: block; max-width: 100% }
@media (max-width: 40rem) {
  body { padding: 0 .6rem }
  .table { display: block; margin-right: 0; font-size: .8rem }
  th, td { padding: .2rem .25rem }
}
"""


class Page:
    """A title, an introduction, the contents with each section's answer, and the sections."""

    def __init__(self, title: str, *introduction: str) -> None:
        self._contents: list[str] = []
        self._parts: list[str] = []
        self._opening = [
            '<!doctype html><html lang="en"><head><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"{_tag('title', title)}<style>{_STYLE}</style></head><body>{_tag('h1', title)}",
            *(_tag("p", text) for text in introduction),
        ]

    def section(self, title: str, question: str = "", answer: str = "") -> None:
        anchor = f"section-{len(self._contents) + 1}"
        link = _tag("a", title, f' href="#{anchor}"')
        self._parts.append(_tag("h2", f"{len(self._contents) + 1}. {title}", f' id="{anchor}"'))
        if question:
            link += " " + _tag("span", question, ' class="question"') + _tag("p", answer)
            self._parts += [_tag("p", question), _tag("p", answer, ' class="answer"')]
        self._contents.append(f"<li>{link}</li>")

    def paragraph(self, text: str) -> None:
        self._parts.append(_tag("p", text))

    def table(self, header: Sequence[str], rows: Sequence[Sequence], caption: str = "") -> None:
        if rows:
            self._parts.append(f'<div class="table">{Table(header, rows, 1, caption).html()}</div>')

    def figure(self, figure: Figure, description: str) -> None:
        image = "data:image/png;base64," + base64.b64encode(rendered(figure, "png")).decode()
        least = f"min-width: {0.7 * figure.bbox.width:.0f}px"  # it scrolls before its text is tiny
        picture = f'<img alt="{escape(description)}" style="{least}" src="{image}">'
        self._parts.append(f'<div style="overflow-x: auto">{picture}</div>')

    def html(self) -> str:
        contents = ["<nav><h2>Contents and answers</h2><ol>", *self._contents, "</ol></nav>"]
        return "\n".join([*self._opening, *contents, *self._parts, "</body></html>\n"])


def _tag(name: str, text: str, attributes: str = "") -> str:
    return f"<{name}{attributes}>{escape(text)}</{name}>"
