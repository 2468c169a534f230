"""Output that goes to a file or a pipe, alike on every system."""

import errno
import io
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from typing import Any

_CLOSED_PIPE = (errno.EPIPE, errno.EINVAL)  # Windows gives the second


class _Pipe(io.FileIO):
    """Once its reader has gone, as under `| head`, it drops all. The command keeps its status."""

    has_reader = True

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno not in _CLOSED_PIPE:
                raise
            self.has_reader = False
            return len(data)


@contextmanager
def portable_output() -> Iterator[None]:
    """It is UTF-8, which is what nnlm reads. A terminal shows what it lacks as an escape."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    with ExitStack() as undo:
        if (real := sys.__stdout__) and sys.stdout is real and not real.isatty():
            pipe = io.BufferedWriter(_Pipe(real.fileno(), "w", closefd=False))
            text = io.TextIOWrapper(pipe, "utf-8", "backslashreplace", line_buffering=True)
            undo.enter_context(redirect_stdout(text))
        yield


def has_reader() -> bool:
    raw = getattr(getattr(sys.stdout, "buffer", None), "raw", None)
    return not isinstance(raw, _Pipe) or raw.has_reader
