"""Opens a file, unpacks it, and hands the content to the reader of its format."""

import io
import os
from typing import BinaryIO

from nnlm.matfile import mat5, octave_binary, octave_text
from nnlm.matfile.detect import HEAD_SIZE, Format, format_of, impostor
from nnlm.matfile.limits import Budget, checked_size
from nnlm.matfile.refusals import Refusal, blaming, corrupt, cut_short
from nnlm.matfile.values import Value
from nnlm.packing import DamagedPackingError, unpacked

_UNPACKING_STEP = 1 << 20
_IN_MEMORY_READERS = {
    Format.MAT5: mat5.read,
    Format.OCTAVE_BINARY: octave_binary.read,
    Format.OCTAVE_TEXT: octave_text.read,
}


def read(path: str | os.PathLike[str]) -> dict[str, Value]:
    """All top-level variables of a file saved by Octave or MATLAB, or MatFileError."""
    with blaming(path):
        size = checked_size(path)
        with open(path, "rb") as file:
            return read_stream(file, size)


def read_stream(file: BinaryIO, size: int) -> dict[str, Value]:
    budget = Budget(size)
    try:
        with unpacked(buffered := io.BufferedReader(file)) as stream:  # type: ignore[type-var, arg-type]
            found = _identify(head := stream.read(HEAD_SIZE))
            content = None if stream is buffered else _expanded(head, stream, budget)
    except DamagedPackingError as error:
        is_cut = isinstance(error.__cause__, EOFError)
        raise cut_short() if is_cut else corrupt("its compressed data is damaged") from error
    finally:
        buffered.detach()
    file.seek(0)
    if found not in _IN_MEMORY_READERS:
        source = getattr(file, "name", file) if content is None else io.BytesIO(content)
        variables = _read_hdf5(found, source, budget)
    else:
        if content is None:
            content = bytearray(size)  # writable, as the arrays will be views of it
            del content[file.readinto(content) :]  # type: ignore[attr-defined]
        variables = _IN_MEMORY_READERS[found](content, budget)
    if not variables:
        raise Refusal("the file holds no variables; it may be cut short")
    return variables


def _identify(head: bytes) -> Format:
    if found := format_of(head):
        return found
    unknown = "this is not in a known Octave or MATLAB format, or is MAT v4, which has no structs"
    raise Refusal(impostor(head) or f"{unknown}; save it with `save -v7`")


def _expanded(head: bytes, stream: BinaryIO, budget: Budget) -> bytearray:
    content = bytearray(head)
    while piece := stream.read(_UNPACKING_STEP):
        budget.expand(len(piece))
        content += piece
    return content


def _read_hdf5(found: Format, source: str | BinaryIO, budget: Budget) -> dict[str, Value]:
    from nnlm.matfile import hdf5, mat73, octave_hdf5  # h5py is slow to import

    with hdf5.open_source(source) as file:
        return (mat73.read if found is Format.MAT73 else octave_hdf5.read)(file, budget)
