"""The rules by which a text was read. A model keeps them, and reads its text the same way again."""

from typing import NamedTuple

SENTENCES, NGRAMS = CASES = ("sentences", "ngrams")
LINES = ("keep", "join")

# The model format in which the rules last changed. Before 4, <s> was a word, and lines were kept.
EDITION = 4


class Reading(NamedTuple):
    """The options of `Settings` that apply to text. None stands for the default."""

    min_count: int | None = None
    tokeniser: str | None = None
    encoding: str | None = None
    column: str | None = None
    cases: str | None = None
    lines: str | None = None
    edition: int = EDITION
    hold_out: bool = False  # for word2vec; a next-word model always does


OPTIONS = Reading._fields[:-2]  # those that a data set refuses
