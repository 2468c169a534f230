"""Guarded access to HDF5 files, for every reader of them."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import h5py
import numpy as np

from nnlm.errors import NnlmError
from nnlm.matfile import values
from nnlm.matfile.detect import HEAD_SIZE, impostor
from nnlm.matfile.limits import MAX_DEPTH, MAX_DIMENSIONS, Budget, checked_size, too_deep
from nnlm.matfile.refusals import Refusal, blaming, cannot_hold, corrupt, cut_short
from nnlm.matfile.values import Shape

_H5PY_ERRORS = (OSError, RuntimeError, KeyError, ValueError, TypeError, OverflowError)
# Any other filter could make libhdf5 look for a plug-in to load.
_FILTERS = {h5py.h5z.FILTER_DEFLATE, h5py.h5z.FILTER_SHUFFLE, h5py.h5z.FILTER_FLETCHER32}
_MAX_DEFLATE_RATIO = 1032
_MAX_LINK_DEPTH = 2 * MAX_DEPTH + 2  # Octave takes two groups for each level


@contextmanager
def open_hdf5(path: str | os.PathLike[str]) -> Iterator[h5py.File]:
    """Open for reading. Errors of h5py and `read_typed` in the block become MatFileError.

    The links are checked first, so `file[name]` never leaves the file or goes in circles.
    """
    with blaming(path):
        checked_size(path)
        with open(path, "rb") as raw:
            if cause := impostor(raw.read(HEAD_SIZE)):
                raise Refusal(cause)
        with open_source(os.fspath(path)) as file:
            yield file


@contextmanager
def open_source(source: str | BinaryIO) -> Iterator[h5py.File]:
    try:
        with h5py.File(source, "r") as file:
            check_links(file["/"])
            yield file
    except NnlmError:
        raise
    except BlockingIOError as error:
        raise Refusal("another program is writing the file") from error
    except _H5PY_ERRORS as error:
        if "truncated file" in str(error):
            raise cut_short() from error
        if "file signature not found" in str(error):
            raise Refusal("this is not an HDF5 file, or it is cut short") from error
        detail = error.args[0] if isinstance(error, KeyError) else error  # without its quotes
        printable = "".join(filter(str.isprintable, str(detail)[:200]))
        raise corrupt(f"HDF5 says: {printable}") from error


def address(node: h5py.HLObject) -> int:
    return h5py.h5o.get_info(node.id).addr


def check_links(group: h5py.Group) -> None:
    """Demand a plain tree below `group`, as Octave and MATLAB write."""
    seen = {address(group)}

    def fault(path: bytes, link: Any) -> Refusal | None:
        if link.type != h5py.h5l.TYPE_HARD:
            return Refusal("the file has an external or soft link, and those are not followed")
        if link.u in seen:
            return corrupt("its links form a cycle, or reach one object twice")
        seen.add(link.u)
        return too_deep() if path.count(b"/") > _MAX_LINK_DEPTH else None

    if refusal := group.id.links.visit(fault, info=True):
        raise refusal


def read_typed(dataset: h5py.Dataset, kinds: str, budget: Budget | None = None) -> np.ndarray:
    """The whole dataset, once its declared size is known to be backed by the file.

    Its dtype must be of these NumPy kinds, such as "iu". Damaged strings can crash libhdf5.
    """
    if not isinstance(dataset, h5py.Dataset) or dataset.shape is None:
        raise corrupt("an array is missing")
    if dataset.dtype.kind not in kinds:
        raise corrupt("an array is not stored as its type requires")
    layout = dataset.id.get_create_plist()
    if layout.get_layout() == h5py.h5d.VIRTUAL or layout.get_external_count():
        raise Refusal("a dataset is virtual or has external storage, and other files are not read")
    filters = {layout.get_filter(index)[0] for index in range(layout.get_nfilters())}
    if filters - _FILTERS:
        raise Refusal("a dataset is compressed with something other than gzip")
    item_size = dataset.id.get_type().get_size()
    declared = math.prod(dataset.shape) * item_size
    file_size = h5py.h5i.get_file_id(dataset.id).get_filesize()
    stored = min(dataset.id.get_storage_size(), file_size)
    if declared > stored * (_MAX_DEFLATE_RATIO if filters else 1):
        raise cannot_hold(f"{declared:,} bytes")
    chunk = ()
    if declared and layout.get_layout() == h5py.h5d.CHUNKED:
        chunk = layout.get_chunk()
        across = (-(-size // step) for size, step in zip(dataset.shape, chunk, strict=True))
        if dataset.id.get_num_chunks() < math.prod(across):  # the rest would read as zeros
            raise cannot_hold(f"{declared:,} bytes")
    (budget or Budget(file_size)).expand(max(declared, math.prod(chunk) * item_size))
    return dataset[...]


def read_numbers(dataset: h5py.Dataset, dtype: np.dtype, budget: Budget) -> np.ndarray:
    """In Octave's orientation: HDF5 lists the axes of a column-major array in reverse."""
    return np.atleast_2d(values.as_class(read_typed(dataset, "biuf", budget), dtype)).T


def read_shape(dataset: h5py.Dataset, budget: Budget) -> Shape:
    return values.checked_shape(
        read_typed(dataset, "iu", budget).ravel()[: MAX_DIMENSIONS + 1].tolist()
    )


def empty_array(dataset: h5py.Dataset, dtype: np.dtype, budget: Budget) -> np.ndarray:
    """Both programs save an empty array as the list of its sizes."""
    shape = read_shape(dataset, budget)
    if 0 not in shape:
        raise corrupt("an array marked as empty has a size")
    return np.empty(shape, dtype)


def members(group: h5py.Group) -> list[str]:
    if not isinstance(group, h5py.Group):
        raise corrupt("a struct or cell is missing")
    names = list(group)
    if not all(isinstance(name, str) for name in names):
        raise corrupt("a name is not valid Unicode")
    return names
