"""A book as it was downloaded: with wrapped lines, and between Project Gutenberg's markers."""

import itertools
import re
from collections.abc import Iterable, Iterator

import numpy as np

from nnlm.files.reading import whole_lines

_MARKER = re.compile(r"(?im)^\s?\*{3} ?(START|END) OF (?:THE|THIS) PROJECT GUTENBERG E")
_CLOSING_MARK = re.compile(r"""[.!?:;]["'”’»)\]_]*$""")
_HEAD = 200_000  # characters, which decide
_WIDTHS = (50, 120)
_FEWEST_BREAKS = 10


def as_clean_copy(blocks: Iterator[str], always_join: bool, changes: set[str]) -> Iterator[str]:
    """The text with a paragraph on each line, and no licence. It adds what it did to `changes`."""
    head = []
    size = 0
    while size < _HEAD and (block := next(blocks, "")):
        head.append(block)
        size += len(block)
    before, *marked = _MARKER.split("".join(head)[:_HEAD], maxsplit=2)
    has_start = bool(marked) and marked[0].upper() == "START"
    joins = always_join or is_wrapped(marked[1] if has_start else before)
    blocks = itertools.chain(head, blocks)
    if not (marked or joins):
        yield from blocks
        return
    if joins:
        changes.add("joined wrapped lines into their paragraphs")
    is_inside = not has_start
    was_indented = True
    for lines in whole_lines(blocks):
        kept = []
        for line in lines:
            if marker := _MARKER.match(line):
                changes.add("read only what lies between Project Gutenberg's markers")
                is_inside = marker[1].upper() == "START"
                line = "\n"
            starts_paragraph = line[0].isspace() and not was_indented
            was_indented = line[0].isspace()
            if is_inside:
                kept.append("\n" if joins and starts_paragraph else "")
                kept.append(line.rstrip() + " " if joins and line.strip() else line)
        yield "".join(kept) or " "


def is_wrapped(text: str) -> bool:
    """Whether most lines stop without a closing mark, just where the next word would not fit."""
    lines = [line.rstrip() for line in text.split("\n")]
    breaks = [(line, after) for line, after in itertools.pairwise(lines) if line and after]
    if len(breaks) < _FEWEST_BREAKS:
        return False
    width = np.percentile([len(line) for line in lines if line], 95)
    is_full = (len(line) + 1 + len(after.split()[0]) > 0.9 * width for line, after in breaks)
    is_open = (not _CLOSING_MARK.search(line[-8:]) for line, _ in breaks)
    return _WIDTHS[0] <= width <= _WIDTHS[1] and _mostly(is_full) and _mostly(is_open)


def _mostly(truths: Iterable[bool]) -> bool:
    return bool(np.mean(list(truths)) > 0.6)
