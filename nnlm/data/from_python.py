"""Text as people hold it in Python: strings, or lists of tokens."""

import itertools
import sys
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any

from nnlm.errors import NnlmError

_NO_SENTENCE = (bytes, dict, set, frozenset)
_ENOUGH_TO_TELL = 10_000  # strings


class Sentences:
    """An iterable, which may be one that can be read only once. Its first item tells its kind."""

    def __init__(self, items: Iterable[Any]) -> None:
        if isinstance(items, Mapping):
            raise NnlmError(
                "The text must be strings or lists of tokens; got a dict. Pass its values."
            )
        if hasattr(items, "columns"):
            raise NnlmError('The text must be one column of this table, such as table["text"].')
        if isinstance(items, Set):  # its own order differs from run to run
            items = sorted(items, key=str)
        present = itertools.filterfalse(_is_missing, items)
        self._head = list(itertools.islice(present, 1))
        self.are_strings = any(isinstance(item, str) for item in self._head)
        if self.are_strings:
            self._head += itertools.islice(present, _ENOUGH_TO_TELL)
        self._items = itertools.chain(self._head, present)

    def refuse_single_words(self) -> None:
        """Each would be a sentence, and no word would have a neighbour."""
        strings = [item for item in self._head if isinstance(item, str)]
        if self.are_strings and all(len(string.split()) < 2 for string in strings):
            raise NnlmError(
                "A sentence must be a string of several words, or a list of tokens, like "
                f"line.split(); got only single words, such as {strings[0]!r:.60}. For one long "
                "sentence, pass [words]. For files, pass Path objects. For names, or a script "
                'without spaces, add tokeniser="letters".'
            )

    def lines(self) -> Iterator[str]:
        """Each string as one line, as a record of a table is."""
        for item in self._items:
            if not isinstance(item, str):
                raise _unlike("a string", item)
            yield item.replace("\n", " ").replace("\0", " ") + "\n"

    def token_lists(self) -> Iterator[Iterable[str]]:
        for item in self._items:
            if isinstance(item, (str, *_NO_SENTENCE)) or not hasattr(item, "__iter__"):
                raise _unlike("a list of tokens, like line.split()", item)
            yield item


def _is_missing(item: object) -> bool:
    """As an empty cell of a pandas column is."""
    if isinstance(item, str | list):
        return False
    is_nan = isinstance(item, float) and item != item
    return item is None or is_nan or item is getattr(sys.modules.get("pandas"), "NA", None)


def _unlike(kind: str, item: object) -> NnlmError:
    return NnlmError(f"A sentence must be {kind}; got the {type(item).__name__} {item!r:.60}.")
