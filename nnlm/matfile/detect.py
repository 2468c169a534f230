"""Tells formats apart by their first bytes."""

import codecs
import re
from enum import Enum

HEAD_SIZE = 1024


class Format(Enum):
    MAT5 = rb"\AMATLAB 5\.0"
    MAT73 = rb"\AMATLAB 7\.[03]"  # the first releases with -v7.3 wrote 7.0
    OCTAVE_BINARY = rb"\AOctave-1-[LB]"
    OCTAVE_HDF5 = rb"\A\x89HDF"
    # Users can change or drop the header, so comments and then a variable will do.
    OCTAVE_TEXT = (
        rb"\A(?:\xef\xbb\xbf)?(?:\s*# Created by Octave \d"
        rb"|(?:#.*\n|[ \t\r]*\n)*# name: .*\n# type: )"
    )


def format_of(head: bytes) -> Format | None:
    return next((known for known in Format if re.match(known.value, head)), None)


def recognises(head: bytes) -> bool:
    """Whether these first bytes of a file, already unpacked, start a format that `read` knows."""
    return format_of(head) is not None


def impostor(head: bytes) -> str | None:
    """The cause, if these first bytes are a failed download."""
    content = head.removeprefix(codecs.BOM_UTF8).lstrip()
    if not content and len(head) < HEAD_SIZE:
        return "the file is empty"
    if re.match(rb"(?is)(?:<[?!].*)?<(?:!doctype\s+html|html|head|body)[\s>]", content):
        return "this is a web page, not the file itself; download the raw file"
    if content.startswith(b"version https://git-lfs."):
        return "this is a Git LFS pointer, not the file itself; run `git lfs pull`"
    return None
