"""The one place that tells a compressed file by its content, and unpacks it."""

import importlib
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

# Each group is named after the module that unpacks it.
_PACKING = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<bz2>BZh[1-9](?:1AY&SY|\x17rE8P\x90))|(?P<lzma>\xfd7zXZ\0)"
)


class DamagedPackingError(Exception):
    """The compressed data is corrupt or, if the cause is an EOFError, cut short."""


@contextmanager
def unpacked(file: io.BufferedReader) -> Iterator[BinaryIO]:
    """The content of a gzip, bzip2 or xz file; for any other, the file itself."""
    if not (packing := _PACKING.match(file.peek(10))):
        yield file
        return
    module = importlib.import_module(str(packing.lastgroup))
    try:
        with module.open(file) as content:
            yield content
    except (EOFError, zlib.error, getattr(module, "LZMAError", OSError)) as error:
        raise DamagedPackingError from error
