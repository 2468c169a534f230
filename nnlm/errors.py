"""The errors and notes that users see. No traceback is shown for an error."""

import logging
from collections.abc import Callable
from functools import cached_property

log = logging.getLogger("nnlm")  # the command line shows its notes too, and Python its warnings


class NnlmError(ValueError):
    """Bad input: a file, a setting or a query that cannot be used."""

    def _render_traceback_(self) -> list[str]:
        """IPython shows these lines in place of the traceback."""
        return [str(self)]


class UnknownWordError(NnlmError, KeyError):
    """A word is not in the vocabulary. Also a KeyError, as gensim's users expect.

    `close_matches` may be a function, so that a caught error does not pay for the search.
    """

    def __init__(self, word: str, close_matches: list[str] | Callable[[], list[str]]) -> None:
        super().__init__(word)
        self.sentence = f"Word '{word}' not in vocabulary."  # the course's own
        self._source = close_matches

    @cached_property
    def _close_matches(self) -> list[str]:
        return self._source() if callable(self._source) else self._source

    @property
    def hint(self) -> str:
        return f"Close matches: {', '.join(self._close_matches)}" if self._close_matches else ""

    def __reduce__(self) -> tuple[type, tuple[str, list[str]]]:
        """Another process gets the matches, not the vocabulary that they come from."""
        return type(self), (self.args[0], self._close_matches)

    def __str__(self) -> str:
        return f"{self.sentence} {self.hint}".rstrip()


class DivergedError(NnlmError):
    """Training blew up, so there are no weights worth keeping."""


class CompilerOffError(NnlmError):
    """The work needs Numba's compiler, which is turned off."""
