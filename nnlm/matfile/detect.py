"""Tells formats apart by their first bytes."""

import codecs
import re
import struct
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
    """The cause, if these first bytes are a failed download, or a format that we refuse."""
    content = head.removeprefix(codecs.BOM_UTF8).lstrip()
    if not content and len(head) < HEAD_SIZE:
        return "the file is empty"
    if re.match(rb"(?is)(?:<[?!].*)?<(?:!doctype\s+html|html|head|body)[\s>]", content):
        return "this is a web page, not the file itself; download the raw file"
    if content.startswith(b"version https://git-lfs."):
        return "this is a Git LFS pointer, not the file itself; run `git lfs pull`"
    if any(_is_mat4(head, byte_order) for byte_order in "<>"):
        return "this is a MAT v4 file, which cannot hold a cell or a struct; use `save -v7`"
    return None


def _is_mat4(head: bytes, byte_order: str) -> bool:
    """It has no signature, but starts with five integers and a variable's name."""
    name = re.match(rb"(?s).{20}([A-Za-z_]\w*\0)", head)
    if not name:
        return False
    kind, _rows, _columns, is_complex, name_size = struct.unpack_from(byte_order + "5I", head)
    return kind < 5000 and is_complex < 2 and name_size == len(name[1])
