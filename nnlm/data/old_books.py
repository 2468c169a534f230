"""Books as models of format 4 read them. Such a model must find its own text unchanged."""

import itertools
import re
from collections.abc import Iterator

from nnlm.data.books import Cleaner
from nnlm.data.wrapping import HEAD, head_of, joined, stops_at_a_width
from nnlm.files.reading import whole_lines

_MARKER = re.compile(r"(?im)^\s?\*{3} ?(START|END) OF (?:THE|THIS) PROJECT GUTENBERG E")


class OldCleaner(Cleaner):
    """All that lies outside the markers is left out, and the first book decides on joining."""

    def clean(self, blocks: Iterator[str]) -> Iterator[str]:
        head = head_of(blocks)
        before, *marked = _MARKER.split(head[:HEAD], maxsplit=2)
        has_start = bool(marked) and marked[0].upper() == "START"
        first_book = marked[1] if has_start else before
        joins = self.always_join or stops_at_a_width(first_book, by_length=False)
        self.has_joined |= joins
        text: Iterator[str] = itertools.chain([head], blocks)
        if marked or joins:
            text = self._inside_markers(text, is_inside=not has_start)
        return joined(text) if joins else text

    def _inside_markers(self, blocks: Iterator[str], is_inside: bool) -> Iterator[str]:
        for lines in whole_lines(blocks):
            kept = []
            for line in lines:
                if marker := _MARKER.match(line):
                    is_inside = marker[1].upper() == "START"
                    line = "\n"
                if is_inside:
                    kept.append(line)
                else:
                    self.words_left_out += len(line.split())
            yield "".join(kept)
