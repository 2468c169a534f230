"""The rules by which a text was read. A model keeps them, and reads its text the same way again."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from nnlm.data.tokenisers import OLD_TOKENISERS

SENTENCES, NGRAMS = CASES = ("sentences", "ngrams")
LINES = ("keep", "join")

# The model format in which the rules last changed. Before 4, <s> was a word, and lines were kept.
# Before 5, the end of a text was held out, and all outside a book's markers was a notice.
EDITION = 5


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


def recorded_reading(record: Mapping[str, str], settings: Mapping[str, Any]) -> Reading:
    """From a model's `data` and `settings`. The options are None where it had no text."""
    options: dict[str, Any] = {name: record.get(name) or settings.get(name) for name in OPTIONS}
    edition = int(record.get("edition", 2))
    tokeniser = options["tokeniser"]
    options["tokeniser"] = OLD_TOKENISERS.get(edition, {}).get(tokeniser, tokeniser)
    if edition < 4:
        options["lines"] = "keep"
    return Reading(**options, edition=edition, hold_out=settings.get("hold_out", False))
