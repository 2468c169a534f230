"""What their code prints. Its standard output stays a real stream, on a real file."""

import functools
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import TextIO

_MOST = 100_000  # bytes of each end; a loop could print without end
_streams: list[TextIO] = []  # one that was dropped would close its buffer, which they may still use


class Printed:
    """It takes over this process's standard output for good."""

    def __init__(self, path: Path) -> None:
        self._file = os.open(
            path, os.O_RDWR | os.O_CREAT | os.O_APPEND | getattr(os, "O_BINARY", 0)
        )
        self._renew()

    def take(self) -> str:
        """All since the last call; or, if that is long, its start and its end."""
        with suppress(OSError, ValueError, AttributeError):  # they may have closed it
            sys.stdout.flush()
        size = os.lseek(self._file, 0, os.SEEK_END)
        parts = []
        for start in (0, max(_MOST, size - _MOST)):
            os.lseek(self._file, start, os.SEEK_SET)
            parts.append(os.read(self._file, _MOST))
        os.ftruncate(self._file, 0)
        self._renew()
        return b"".join(parts).decode(errors="replace")

    def _renew(self) -> None:
        os.dup2(self._file, 1)
        sys.stdout = _stream(1)


def _stream(descriptor: int) -> TextIO:
    _streams.append(open(descriptor, "w", 1, "utf-8", "backslashreplace", closefd=False))  # noqa: SIM115
    return _streams[-1]


@contextmanager
def unprinted() -> Iterator[None]:
    """What is printed meanwhile is dropped."""
    nowhere = _nowhere()
    with redirect_stdout(_stream(nowhere)), redirect_stderr(_stream(nowhere)):
        yield


@functools.cache
def _nowhere() -> int:
    """It stays open, as their code may keep the stream."""
    return os.open(os.devnull, os.O_WRONLY)
