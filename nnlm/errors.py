"""The errors that users see. The command line prints each as one line, without a traceback."""


class NnlmError(ValueError):
    """Bad input: a file, a setting or a query that cannot be used."""


class UnknownWordError(NnlmError, KeyError):
    """A word is not in the vocabulary. Also a KeyError, as gensim's users expect."""

    __str__ = ValueError.__str__  # KeyError would put the message in quotes


class DivergedError(NnlmError):
    """Training blew up, so there are no weights worth keeping."""
