"""Running a folder of Octave files, on a copy."""

import itertools
import re
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nnlm import matfile
from nnlm.checks.processes import ends_in_time, octave_command
from nnlm.checks.solutions.material import write_material
from nnlm.checks.solutions.recordings import Record, Recording, fault_in, read_records
from nnlm.errors import NnlmError
from nnlm.files.bundled import bundled
from nnlm.files.octave_arrays import as_cell

_OURS = Path(__file__).with_name("octave")
_MOST_FILES = 2000
_LINE = r"(?:[^\n%#]*\.\.\.[^\n]*\n)*[^\n]*"  # with its continuations


def run_octave(
    folder: Path, scratch: Path, seconds: float, repairs: Mapping[str, str] = {}
) -> Recording:
    """`repairs` are right-hand sides that replace theirs in the copy, by variable."""
    sources = _sources(folder, "**/*.m")
    write_material(scratch)
    for place in ("own", "shadowed"):
        _copy(sources, scratch / place, repairs)
        shutil.copyfile(scratch / "data.mat", scratch / place / "data.mat")
    reference = bundled("reference", "octave")
    shutil.copyfile(_OURS / "recording_fprop.m", scratch / "shadowed/fprop.m")
    shutil.copyfile(_OURS / "short_load_data.m", scratch / "shadowed/load_data.m")
    shutil.copyfile(reference / "load_data.m", scratch / "nnlm_right_load_data.m")
    shutil.copyfile(reference / "fprop.m", scratch / "nnlm_right_fprop.m")
    return _recorded("nnlm_run", sources, scratch, seconds)


def call_octave(file: Path, results: int, given: list[Any], seed: int, seconds: float) -> Record:
    """One call of the function in a file, after `rand('state', seed)`; see `Recording`."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        scratch, sources = Path(folder), _sources(file.parent, "*.m")
        _copy(sources, scratch / "own", {})
        with open(scratch / "call.mat", "wb") as call:
            matfile.write(call, {"routine": file.stem, "given": as_cell(given)})
        code = f"load call.mat; cd own; rand('state', {seed});"
        code += f"nnlm_stage('call', routine, {results}, given)"
        return _recorded(code, sources, scratch, seconds).records.get("call", {})


def _sources(folder: Path, pattern: str) -> dict[Path, Path]:
    paths = list(itertools.islice(filter(Path.is_file, folder.glob(pattern)), _MOST_FILES + 1))
    if len(paths) > _MOST_FILES:
        raise NnlmError(f"{folder} has over {_MOST_FILES:,} .m files. Name a smaller folder.")
    return {path.relative_to(folder): path for path in paths}


def _copy(sources: Mapping[Path, Path], target: Path, repairs: Mapping[str, str]) -> None:
    for name, path in sources.items():
        (copy := target / name).parent.mkdir(parents=True, exist_ok=True)
        # Latin-1 keeps every byte, whatever their comments are written in.
        copy.write_text(_repaired(path.read_text("latin-1"), repairs), "latin-1")


def _recorded(code: str, sources: Mapping[Path, Path], scratch: Path, seconds: float) -> Recording:
    command = octave_command(f"addpath(pwd()); {code}")
    for script in _OURS.glob("nnlm_*.m"):
        shutil.copyfile(script, scratch / script.name)
    (kept := scratch / "records").mkdir()
    in_time = ends_in_time(command, scratch, seconds, {"NNLM_RECORDS": str(kept)})
    records = read_records(kept)
    shallowest_last = sorted(sources, key=lambda name: -len(name.parts))
    for record in records.values():
        _locate(record, {name.name: sources[name] for name in shallowest_last})
    return Recording(records, in_time)


def assigns(folder: Path, variable: str) -> bool:
    """Whether the solution has a statement that a repair of this variable would replace."""
    sources = (path.read_text("latin-1") for path in _sources(folder, "*.m").values())
    return any(_repaired(source, {variable: "[]"}) != source for source in sources)


def _repaired(source: str, repairs: Mapping[str, str]) -> str:
    for variable, value in repairs.items():
        source = re.sub(
            rf"(?m)^[ \t]*{variable}[ \t]*=(?![\s.]*{variable}\b){_LINE}",
            lambda old, new=f"{variable} = {value};": new + "\n" * old[0].count("\n"),  # type: ignore[misc]
            source,
        )
    return source


def _locate(record: Record, sources: Mapping[str, Path]) -> None:
    """Give an error their file's name in place of the copy's, and the statement at its line."""
    if not (fault := fault_in(record)):
        return
    file, line = fault.file, fault.line
    parsing = r"parse error(?: near line (\d+) of file |:\s*)(?:[^\n]*[/\\])?([^\n]*?\.m)\s*(.*)"
    if found := re.match(parsing, str(record["message"])):
        file, line, record["message"] = found[2], int(found[1] or 0), f"parse error: {found[3]}"
    if file in sources and line:
        lines = sources[file].read_text("utf-8", "replace").splitlines()
        first = min(line, len(lines)) - 1
        while first > 0 and re.match(r"[^%#]*\.\.\.", lines[first - 1]):
            first -= 1
        statement = re.findall(_LINE, "\n".join(lines[first:]))[0]
        record["code"] = " ".join(re.sub(r"\.\.\..*", "", statement).split())
    record["message"] = re.sub(r"\S*[/\\](?:own|shadowed)[/\\]", "", str(record["message"]))
    record["file"], record["line"][...] = file, line
