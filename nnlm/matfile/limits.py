"""What one file may cost. docs/octave-files.md states these limits."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager

from nnlm.matfile.refusals import Refusal

MAX_BYTES = 8 << 30
MAX_VALUES = 5_000_000
MAX_DEPTH = 64
MAX_DIMENSIONS = 32
MAX_EXPANSION_RATIO = 100
# Small files may exceed the ratio, as arrays of zeros compress a thousandfold.
EXPANSION_ALLOWANCE = 256 << 20


def checked_size(path: str | os.PathLike[str]) -> int:
    """Call before opening: opening a pipe could block, and a device may never end."""
    status = os.stat(path)
    if stat.S_ISDIR(status.st_mode):
        raise Refusal("this is a folder, not a file")
    if not stat.S_ISREG(status.st_mode):
        raise Refusal("this is not a regular file")
    if status.st_size > MAX_BYTES:
        raise Refusal(f"the file is larger than the limit of {MAX_BYTES >> 30} GiB")
    return status.st_size


def too_deep() -> Refusal:
    return Refusal(f"cells and structs nest deeper than the limit of {MAX_DEPTH} levels")


class Budget:
    """Running totals for one file, charged before the memory is taken."""

    def __init__(self, file_size: int) -> None:
        self._byte_limit = min(MAX_BYTES, max(EXPANSION_ALLOWANCE, MAX_EXPANSION_RATIO * file_size))
        self._bytes = self._values = self._depth = 0

    def expand(self, size: int) -> None:
        self._bytes += size
        if self._bytes > self._byte_limit:
            raise Refusal(
                f"the file expands past the limit of {self._byte_limit >> 20} MiB for its size;"
                " save it without compression"
            )

    def add_values(self, count: int) -> None:
        self._values += count
        if self._values > MAX_VALUES:
            raise Refusal(
                f"the file passes the limit of {MAX_VALUES:,} variables, fields and cells"
            )

    @contextmanager
    def container(self, count: int) -> Iterator[None]:
        """Enter a cell or struct that holds `count` values."""
        self.add_values(count)
        if self._depth >= MAX_DEPTH:
            raise too_deep()
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1
