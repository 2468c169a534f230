"""Which files of a folder are its corpus."""

import codecs
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from nnlm.errors import NnlmError

# What nnlm itself may leave in a corpus's folder.
_NOT_CORPUS = {".h5", ".hdf5", ".mat", ".bin", ".vec", ".glove"}
_NOT_CORPUS |= {".png", ".svg", ".gif", ".jpg", ".jpeg", ".pdf"}
_PACKED = {".gz", ".bz2", ".xz"}
# Formats whose first bytes can pass for text.
_SIGNATURES = (b"%PDF-", b"%!PS", b"PK\3\4", b"\xff\xd8\xff", b"\x89PNG", b"GIF87a", b"GIF89a")
_CONTROL = re.compile("[\0-\6\x0e-\x19\x1c-\x1f]")


def extension(path: Path) -> str:
    """`.csv` for `Reviews.CSV.gz`."""
    return (Path(path.stem) if path.suffix.lower() in _PACKED else path).suffix.lower()


def named_like_text(path: Path) -> bool:
    return extension(path) not in _NOT_CORPUS


def is_binary(head: bytes) -> bool:
    """Whether a file that starts so is text in no encoding. It says nothing of which one."""
    if head.startswith(_SIGNATURES):
        return True
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
        return False
    for wide in ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"):  # their text is full of NULs
        with suppress(UnicodeError):
            text = codecs.getincrementaldecoder(wide)().decode(head)
            if (" " in text or "\n" in text or text.isascii()) and not _CONTROL.search(text):
                return False
    return len(_CONTROL.findall(head.decode("latin-1"))) > len(head) / 50


def walk(folder: Path) -> Iterator[Path]:
    """All that is not hidden below `folder`, by name. Links are followed, but nothing repeats."""
    root = _real(folder)
    seen = set()
    waiting = [folder]
    while waiting:
        path = waiting.pop()
        real = _real(path)
        if real in seen or real in root.parents:  # a link upwards would take in the neighbours
            continue
        seen.add(real)
        yield path
        try:
            if path.is_dir():
                visible = (child for child in path.iterdir() if not child.name.startswith("."))
                waiting += sorted(visible, reverse=True)
        except OSError as error:
            raise NnlmError(f"{path}: {error.strerror or error}.") from error


def belongs_to_corpus(path: Path, folder: Path) -> bool:
    """Whether a file written at `path` may be read when `folder` is given as text."""
    target = _real(path)
    for entry in walk(folder):
        if (entry == folder or entry.is_symlink()) and target.is_relative_to(_real(entry)):
            inside = target.relative_to(_real(entry))
            if named_like_text(entry / inside) and not any(p[0] == "." for p in inside.parts):
                return True
    return False


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # `resolve` raises at a link to itself
