"""Readers raise the cause alone; `blaming` adds the file's name."""

from collections.abc import Iterator
from contextlib import contextmanager

from nnlm.errors import NnlmError


class MatFileError(NnlmError):
    """A file cannot be read or written. One line: "{path}: {cause}"."""


class Refusal(NnlmError):
    """The cause, from code that does not know the file's name."""


def corrupt(detail: str) -> Refusal:
    return Refusal(f"the file is corrupt: {detail}")


def cut_short() -> Refusal:
    return Refusal("the file is cut short; save or download it again")


def cannot_hold(declared: str) -> Refusal:
    return Refusal(f"the file is cut short or corrupt: it declares {declared} that it cannot hold")


def quoted(text: str) -> str:
    """Text from a file, made safe for a one-line message."""
    return repr(text[:60])


@contextmanager
def blaming(path: object) -> Iterator[None]:
    try:
        yield
    except (Refusal, OSError, MemoryError) as error:
        raise MatFileError(" ".join(f"{path}: {_cause(error)}".splitlines())) from error


def _cause(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "there is not enough memory for it"
    if isinstance(error, FileNotFoundError):
        return "no such file"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    return str(error)
