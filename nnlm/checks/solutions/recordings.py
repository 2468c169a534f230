"""What a runner leaves behind: one small file for each stage, written when the stage ends."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nnlm import matfile
from nnlm.checks.blame import Fault
from nnlm.files.octave_arrays import WEIGHTS

Record = dict[str, Any]


class Recording(NamedTuple):
    """Records by stage: `load_data`, `fprop_1`..., each query, `call_1`..., `passes` and `train`.

    A record with `message` is an error. One with `absent` is a routine that is not there, and
    one with `unfit` is a routine that could not be tried. `stopped` marks a train that ran out
    of time. A stage with no record never ended.
    """

    records: dict[str, Record]
    ended_in_time: bool

    def numbered(self, prefix: str) -> list[Record]:
        found: list[Record] = []
        while (name := f"{prefix}_{len(found) + 1}") in self.records:
            found.append(self.records[name])
        return found


def read_records(folder: Path) -> dict[str, Record]:
    records: dict[str, Record] = {}
    for path in folder.glob("*.mat"):
        try:
            records[path.stem] = matfile.read(path)
        except matfile.MatFileError:  # cut short by the time limit
            continue
    return records


def write_record(folder: Path, stage: str, **fields: Any) -> None:
    """As the Octave runner writes them. A value that is no array is replaced by its type's name."""
    with open(folder / f"{stage}.mat", "wb") as file:
        matfile.write(file, {name: _saveable(value) for name, value in fields.items()})


def fault_in(record: Record) -> Fault | None:
    if "message" not in record:
        return None
    message, file, code = (text_in(record, name) for name in ("message", "file", "code"))
    return Fault(" ".join(message.split())[:300], file, int(record["line"].item()), code)


def text_in(record: Record, name: str) -> str:
    return value if isinstance(value := record.get(name), str) else ""


def words_in(value: Any) -> list[str]:
    """The strings in lists and arrays, however they are nested."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "OU":
        value = value.ravel().tolist()
    if isinstance(value, list | tuple):
        return [word for item in value for word in words_in(item)]
    return [value] if isinstance(value, str) else []


def _saveable(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _saveable(value[name]) for name in (*WEIGHTS, "vocab") if name in value}
    if (words := words_in(value)) or isinstance(value, str):
        return " ".join(words).encode(errors="replace").decode()
    is_array = isinstance(value, int | float | np.ndarray | np.generic)
    if is_array and (array := np.asarray(value)).dtype.kind in "fiub":
        return array.reshape(-1, 1) if array.ndim < 2 else array
    return type(value).__name__
