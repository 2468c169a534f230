"""Noticing lines that were wrapped at some width, and joining them into their paragraphs."""

import itertools
import re
from collections.abc import Iterable, Iterator

import numpy as np

from nnlm.files.reading import whole_lines

HEAD = 200_000  # characters, which decide
_CLOSING_MARK = re.compile(r"""[.!?:;]["'”’»)\]_]*$""")
_WIDTHS = (50, 120)
_FEWEST_BREAKS = 10
_LONGEST_PARAGRAPHS = 100  # lines, on average


def is_wrapped(text: str) -> bool:
    """Whether the text stops at a width, and has paragraphs for its lines to be joined into."""
    if not stops_at_a_width(text, by_length=True):
        return False
    paragraphs = sum(bool(line.strip()) for line in "".join(joined([text])).split("\n"))
    lines = sum(bool(line.strip()) for line in text.split("\n"))
    return paragraphs > 1 and lines <= _LONGEST_PARAGRAPHS * paragraphs


def stops_at_a_width(text: str, by_length: bool) -> bool:
    """Whether most lines stop without a closing mark, just where the next word would not fit.

    `by_length` lets a line count by its length, so that some verse does not outvote the prose.
    """
    lines = [line.rstrip() for line in text.split("\n")]
    breaks = [(line, after) for line, after in itertools.pairwise(lines) if line and after]
    if len(breaks) < _FEWEST_BREAKS:
        return False
    width = np.percentile([len(line) for line in lines if line], 95)
    if not _WIDTHS[0] <= width <= _WIDTHS[1]:
        return False
    is_full = [len(line) + 1 + len(after.split()[0]) > 0.9 * width for line, after in breaks]
    is_open = [not _CLOSING_MARK.search(line[-8:]) for line, _ in breaks]
    weights = [len(line) for line, _ in breaks] if by_length else None
    return all(np.average(truths, weights=weights) > 0.6 for truths in (is_full, is_open))


def joined(blocks: Iterable[str]) -> Iterator[str]:
    """A paragraph ends at a blank line, or before an indented line below one that is not."""
    was_indented = True
    for lines in whole_lines(iter(blocks)):
        kept = []
        for line in lines:
            is_indented = line[0].isspace()
            if is_indented and not was_indented:
                kept.append("\n")
            was_indented = is_indented
            kept.append(line.rstrip() + " " if line.strip() else line)
        yield "".join(kept)


def head_of(blocks: Iterator[str]) -> str:
    """Whole blocks from the start, until there are `HEAD` characters."""
    head = []
    size = 0
    while size < HEAD and (block := next(blocks, None)) is not None:
        head.append(block)
        size += len(block)
    return "".join(head)
