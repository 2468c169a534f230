"""The project's own HDF5 file: a JSON header and named arrays. See docs/model-files.md."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nnlm.errors import NnlmError
from nnlm.files import lineage
from nnlm.files.reading import PathLike
from nnlm.files.writing import FileKind, atomic_write

FORMAT_VERSION = 5
_VERSION_ATTRIBUTE = "nnlm_format_version"


@dataclass
class Archive:
    header: dict[str, Any]
    arrays: dict[str, np.ndarray]  # by path, such as "arrays/hid_bias"

    def group(self, name: str) -> dict[str, np.ndarray]:
        prefix = name + "/"
        return {k.removeprefix(prefix): v for k, v in self.arrays.items() if k.startswith(prefix)}

    def add_group(self, name: str, arrays: dict[str, np.ndarray]) -> None:
        self.arrays |= {f"{name}/{key}": array for key, array in arrays.items()}


def _is_archive(path: PathLike) -> bool:
    from nnlm.matfile.hdf5 import open_hdf5

    with open_hdf5(path) as file:
        return _VERSION_ATTRIBUTE in file.attrs


def _supersedes(new_file: Path, old_file: Path) -> bool:
    """Whether it is a later stage of the old one's run, or has its record and all its arrays."""
    new, old = (read_archive(file, with_arrays=False) for file in (new_file, old_file))
    with well_formed(old_file):
        if not (new and old and lineage.shares_record(new.header, old.header)):
            return False
        if lineage.carries_on(new.header, old.header):
            return True
    ours, theirs = (getattr(read_archive(file), "arrays", {}) for file in (new_file, old_file))
    return all(name in ours and np.array_equal(ours[name], theirs[name]) for name in theirs)


ARCHIVE = FileKind("a model or checkpoint of nnlm's", _is_archive, _supersedes)


def write_archive(path: PathLike, archive: Archive, overwrite: bool = False) -> None:
    import h5py

    header = np.frombuffer(json.dumps(archive.header, allow_nan=False).encode(), np.uint8)
    image = io.BytesIO()  # built in memory, so that HDF5 itself never meets a full disk
    with h5py.File(image, "w") as file:
        file.attrs[_VERSION_ATTRIBUTE] = FORMAT_VERSION
        for name, array in {"header": header, **archive.arrays}.items():
            checksummed = array.ndim > 0 and array.size > 0
            file.create_dataset(name, data=array, fletcher32=checksummed)
    with atomic_write(path, ARCHIVE, overwrite) as target:
        target.write(image.getbuffer())


def read_archive(path: PathLike, with_arrays: bool = True) -> Archive | None:
    """The file's contents, or None if it is not one of ours."""
    import h5py

    from nnlm.matfile.hdf5 import open_hdf5, read_typed

    if not h5py.is_hdf5(path):
        return None
    with open_hdf5(path) as file:
        if _VERSION_ATTRIBUTE not in file.attrs:
            return None
        version = int(file.attrs[_VERSION_ATTRIBUTE])
        arrays = {}

        def keep(name: str, item: Any) -> None:
            if isinstance(item, h5py.Dataset) and (with_arrays or name == "header"):
                arrays[name] = read_typed(item, "biuf")

        if version <= FORMAT_VERSION:
            file.visititems(keep)  # follows hard links only, each once
    if version > FORMAT_VERSION:
        raise NnlmError(
            f"{path}: the file has format version {version}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade nnlm to open it."
        )
    with well_formed(path):
        return Archive(json.loads(arrays.pop("header").tobytes()), arrays)


@contextmanager
def well_formed(path: PathLike) -> Iterator[None]:
    """Whatever goes wrong while interpreting an archive is the file's fault: name it."""
    try:
        yield
    except NnlmError as error:
        raise NnlmError(f"{path}: {error}") from error
    except KeyError as error:
        raise NnlmError(f"{path}: the model file is damaged: {error} is missing.") from error
    except (ValueError, TypeError, IndexError, AttributeError, RecursionError) as error:
        raise NnlmError(f"{path}: the model file is damaged: {error}") from error
