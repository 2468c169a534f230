"""The files that real Octave wrote, and how a Python value is compared with one."""

import hashlib
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from nnlm import matfile
from nnlm.checks.installed_octave import octave_command
from nnlm.errors import NnlmError
from nnlm.files.bundled import bundled
from nnlm.files.octave_arrays import as_matrix
from nnlm.files.reading import PathLike
from nnlm.files.writing import FileKind, atomic_write, check_output

ONE_PASS = 1e-12
WHOLE_RUN = 1e-10
_DATED_HEADER = 116  # bytes of text at the start of a .mat file


class Comparison(NamedTuple):
    name: str
    error: float  # the worst absolute difference; inf for another shape or other text
    tolerance: float

    @property
    def passed(self) -> bool:
        return self.error <= self.tolerance  # false for NaN


def compare(name: str, ours: ArrayLike, octave: ArrayLike, tolerance: float) -> Comparison:
    if isinstance(ours, str):
        return Comparison(name, 0.0 if ours == octave else np.inf, tolerance)
    ours, octave = np.asarray(ours, float), np.asarray(octave, float)
    if ours.shape != octave.shape:
        return Comparison(name, np.inf, tolerance)
    return Comparison(name, float(np.abs(ours - octave).max()), tolerance)


def compare_arrays(
    stage: str, ours: Mapping[str, np.ndarray], octave: Mapping[str, Any], tolerance: float
) -> Iterator[Comparison]:
    """Each matrix of Octave's struct with our array of that name."""
    for name, theirs in octave.items():
        if name != "vocab":
            yield compare(f"{stage}: {name}", as_matrix(ours[name]), theirs, tolerance)


def scalars(struct: dict[str, Any]) -> dict[str, Any]:
    return {name: np.squeeze(value).tolist() for name, value in struct.items()}


class Dumps:
    def __init__(self, folder: PathLike | None = None) -> None:
        self._folder = Path(folder or bundled("reference", "dumps"))
        manifest = self._variable("manifest", "manifest")
        self.names: list[str] = list(manifest["dumps"].flat)
        self.octave_version: str = manifest["octave_version"]
        self.are_stale = manifest["sources_sha256"] != sources_hash()

    def __getitem__(self, name: str) -> dict[str, Any]:
        return self._variable(name, "dump")

    def _variable(self, file: str, name: str) -> Any:
        variables = matfile.read(path := self._folder / f"{file}.mat")
        if not isinstance(variables.get(name), dict):
            raise NnlmError(f"{path}: it has no struct named {name}, so it is not a dump.")
        return variables[name]


def sources_hash() -> str:
    """As `sources_hash.m` computes it."""
    folders = [bundled("reference", "octave", name) for name in ("", "dumping", "plugins")]
    paths = [path for folder in folders for path in sorted(folder.glob("*.m"))]
    return hashlib.sha256(b"".join(p.read_bytes().replace(b"\r", b"") for p in paths)).hexdigest()


_DUMP = FileKind(
    "a dump",
    lambda path: set(matfile.read(path)) in ({"dump"}, {"manifest"}),
    lambda new, old: new.read_bytes()[_DATED_HEADER:] == old.read_bytes()[_DATED_HEADER:],
)


def write_dumps(folder: PathLike, overwrite: bool = False) -> None:
    """Have the installed Octave write fresh dumps. If one name is refused, none is written."""
    with tempfile.TemporaryDirectory() as scratch:
        quoted = str(Path(scratch).resolve()).replace("'", "''")
        command = octave_command(f"write_dumps('{quoted}')")
        result = subprocess.run(command, cwd=bundled("reference", "octave"), capture_output=True)
        if result.returncode:
            said = result.stderr.decode(errors="replace") or f"exit {result.returncode}"
            raise NnlmError(f"Octave could not write the dumps: {said.splitlines()[0]}")
        Path(folder).mkdir(parents=True, exist_ok=True)
        places = {dump: Path(folder, dump.name) for dump in sorted(Path(scratch).iterdir())}
        for place in places.values():
            check_output(place, _DUMP, overwrite)
        for dump, place in places.items():
            with atomic_write(place, _DUMP, overwrite) as file:
                file.write(dump.read_bytes())
