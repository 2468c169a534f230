"""Books as they were downloaded: with wrapped lines, and between Project Gutenberg's notices."""

import itertools
import re
from collections.abc import Iterator

from nnlm.data.wrapping import HEAD, head_of, is_wrapped, joined
from nnlm.errors import log

LONGEST_NOTICE = 4000  # words; the licence has about 3,000
_LONGEST_MARKER = 200  # characters
# After `cat`, a file's first line may follow a byte order mark, at the end of another line.
_MARKER = re.compile(
    rf"""(?imx) (?:^|\ufeff) [ \t]* (?:
        (?P<opening> \*{{3}} [ ]? START [ ] OF [ ] TH(?:E|IS) [ ] PROJECT [ ] GUTENBERG [ ] E
                   | \*+ END [* ] THE [ ] SMALL [ ] PRINT )
      | \*{{3}} [ ]? END [ ] OF [ ] TH(?:E|IS) [ ] PROJECT [ ] GUTENBERG [ ] E
      | END [ ] OF [ ] (?:TH(?:E|IS) [ ])? PROJECT [ ] GUTENBERG
    ) .{{0,{_LONGEST_MARKER}}} $"""
)


class Cleaner:
    """Gives each file as a clean copy, with a paragraph on each line. It says what it did."""

    def __init__(self, always_join: bool) -> None:
        self.always_join = always_join
        self.has_joined = False
        self.words_left_out = 0

    def clean(self, blocks: Iterator[str]) -> Iterator[str]:
        """Markers cut a file into stretches. A notice is a short one that lies outside a book."""
        markers: list[re.Match[str]] = []
        for number, group in itertools.groupby(_stretches(blocks, markers), lambda pair: pair[0]):
            stretch = (block for _, block in group)
            head = head_of(stretch)
            if len(head) < HEAD and _is_outside(number, markers):
                words = len(head.split())
                if words <= LONGEST_NOTICE:
                    self.words_left_out += words
                    continue
            text = itertools.chain([head], stretch)
            if self.always_join or is_wrapped(head[:HEAD]):
                self.has_joined = True
                yield from joined(text)
            else:
                yield from text
            yield "\n"
        self.words_left_out += sum(len(marker[0].split()) for marker in markers)

    def report(self, name: object) -> None:
        changes = ["joined wrapped lines into their paragraphs"] if self.has_joined else []
        if self.words_left_out:
            changes.append(f"left out {self.words_left_out:,} words as Project Gutenberg's notices")
        if changes:
            say = log.warning if self.words_left_out else log.info  # a warning shows in Python
            advice = '`--lines keep` (lines="keep" in Python) reads it as it is.'
            say(f"{name}: {' and '.join(changes)}. {advice}")


def _is_outside(stretch: int, markers: list[re.Match[str]]) -> bool:
    """After a book's end; or, for the start of a file, before a book's beginning."""
    if stretch:
        return not markers[stretch - 1]["opening"]
    return bool(markers and markers[0]["opening"])


def _stretches(blocks: Iterator[str], markers: list[re.Match[str]]) -> Iterator[tuple[int, str]]:
    """Each block with the number of markers before it. The markers are added to the list."""
    for block in _with_short_lines_whole(blocks):
        start = 0
        lower = block.lower()
        if "gutenberg" in lower or "small print" in lower:  # far quicker than the pattern
            for marker in _MARKER.finditer(block):
                yield len(markers), block[start : marker.start()]
                markers.append(marker)
                start = marker.end()
        yield len(markers), block[start:]


def _with_short_lines_whole(blocks: Iterator[str]) -> Iterator[str]:
    """So that no marker lies across two blocks. A long line is not waited for."""
    waiting = ""
    for block in blocks:
        text = waiting + block
        cut = text.rfind("\n") + 1
        if len(text) - cut > 2 * _LONGEST_MARKER:
            cut = len(text)
        yield text[:cut]
        waiting = text[cut:]
    yield waiting
