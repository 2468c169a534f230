"""The text of an HTML file, as a reader sees it."""

import itertools
import re
from collections.abc import Iterator
from html.parser import HTMLParser
from pathlib import Path

from nnlm.files.folders import extension

_EXTENSIONS = (".html", ".htm", ".xhtml")
_BEGINNING = re.compile(r"(?i)\s*(<\?xml[^>]*>\s*)?<(!doctype html|html)\b")
_UNSEEN = {"script", "style", "title", "template", "noscript", "rt"}
_OWN_LINE = re.compile(
    "p|div|h[1-6]|li|d[dlt]|[ou]l|t[dhr]|table|(fig)?caption|blockquote|pre|hr|body|"
    "section|article|aside|header|footer|nav|address|option|button"
)


def without_markup(path: Path, blocks: Iterator[str]) -> Iterator[str]:
    """A web page is known by its name or its first tag. Any other text stays as it is."""
    first = next(blocks, "")
    blocks = itertools.chain([first], blocks)
    if extension(path) in _EXTENSIONS or _BEGINNING.match(first):
        blocks = _Page().text_of(blocks)
    return blocks


class _Page(HTMLParser):
    """Each paragraph, heading, item or cell becomes a line."""

    def __init__(self) -> None:
        super().__init__()
        self._parts: list[str] = []
        self._open_tags: set[str] = set()

    def text_of(self, blocks: Iterator[str]) -> Iterator[str]:
        for block in blocks:
            self.feed(block)
            yield "".join(self._parts)
            self._parts.clear()
        self.close()
        yield "".join(self._parts)

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._open_tags.add(tag)
        self._parts.append("\n" if tag == "br" or _OWN_LINE.fullmatch(tag) else "")

    def handle_endtag(self, tag: str) -> None:
        self._open_tags.discard(tag)
        self._parts.append("\n" if _OWN_LINE.fullmatch(tag) else "")

    def handle_data(self, data: str) -> None:
        if not self._open_tags & _UNSEEN:
            self._parts.append(data if "pre" in self._open_tags else data.replace("\n", " "))
