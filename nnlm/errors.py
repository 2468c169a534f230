"""The errors that users see. The command line prints each as one line, without a traceback."""


class NnlmError(ValueError):
    """Bad input: a file, a setting or a query that cannot be used."""


class UnknownWordError(NnlmError, KeyError):
    """A word is not in the vocabulary. Also a KeyError, as gensim's users expect."""

    def __init__(self, word: str, close_matches: list[str]) -> None:
        super().__init__(word, close_matches)
        self.sentence = f"Word '{word}' not in vocabulary."  # the course's own
        self.hint = f"Close matches: {', '.join(close_matches)}" if close_matches else ""

    def __str__(self) -> str:
        return f"{self.sentence} {self.hint}".rstrip()


class DivergedError(NnlmError):
    """Training blew up, so there are no weights worth keeping."""
