"""Arrays that grow in the temporary folder instead of in memory."""

import tempfile
from contextlib import suppress
from typing import Self

import numpy as np

from nnlm.errors import NnlmError


class Spool:
    """Only its own failures are blamed on the folder, not those of the code that feeds it."""

    def __init__(self, dtype: type) -> None:
        self.dtype = dtype
        self.length = 0

    def __enter__(self) -> Self:
        try:
            self._file = tempfile.TemporaryFile()
        except OSError as error:
            raise _no_room(error) from error
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):  # closing tries a failed write again
            self._file.close()

    def append(self, values: np.ndarray) -> None:
        try:
            self._file.write(values.data)
        except OSError as error:
            raise _no_room(error) from error
        self.length += len(values)

    def mapped(self) -> np.ndarray:
        """What was appended, as an array that outlives the nameless file's handle."""
        if not self.length:
            return np.empty(0, self.dtype)
        try:
            self._file.flush()
            # A view of the bytes alone: joblib would send a memmap to workers by its file's name.
            return np.asarray(np.memmap(self._file, self.dtype, "r+").data)
        except OSError as error:
            raise _no_room(error) from error


def _no_room(error: OSError) -> NnlmError:
    folder = f" {tempfile.tempdir}" if tempfile.tempdir else ""  # unset if none is usable
    return NnlmError(
        f"Cannot keep the text in the temporary folder{folder}: {error.strerror or error}. "
        "Make room there, or set TMPDIR to another folder."
    )
