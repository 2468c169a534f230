"""Running a folder of Octave files, on a copy."""

import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from nnlm import matfile
from nnlm.checks.installed_octave import octave_command
from nnlm.checks.processes import ends_in_time
from nnlm.checks.solutions import material
from nnlm.checks.solutions.full_size import MORE_TIME, needs_full_size
from nnlm.checks.solutions.material import COURSE_SIZES, fprop_arguments, write_material
from nnlm.checks.solutions.octave_source import code_at, repaired, statements
from nnlm.checks.solutions.recordings import Record, Recording, fault_in, read_records, write_record
from nnlm.checks.solutions.stages import sized_cases
from nnlm.checks.solutions.working_copy import Solution, working_copy
from nnlm.files.bundled import bundled
from nnlm.files.octave_arrays import MATRICES, as_cell

_OURS = Path(__file__).with_name("octave")
_DEEP = Path(*"_" * 16)  # where the copy lies in the scratch folder, so that `../..` is inside too
_FILE = r"(?:[^\n]*[/\\])?(?P<file>[^\n]*?\.m)\b"
_SYNTAX_ERRORS = (
    rf"parse error(?: near line (?P<line>\d+) of file |:\s*){_FILE}\s*(?P<detail>.*)",
    rf"(?P<detail>.*) near line (?P<line>\d+), column \d+ in file {_FILE}",  # Octave 10
)
# These errors may come from this computer or our caps, and so say nothing about their code.
_OF_THE_MACHINE = re.compile(
    r"package \S+ is not installed|belongs to the \S+ package|out of memory|unable to find file"
)


def run_octave(
    folder: Path, scratch: Path, seconds: float, repairs: Mapping[str, str] = {}
) -> Recording:
    """`folder` is a working copy. `repairs` are right-hand sides in place of theirs."""
    (scratch := scratch / _DEEP).mkdir(parents=True)
    takes_epochs = _takes_epochs(folder / "train.m")
    write_material(scratch, takes_epochs)
    for place in ("own", "shadowed"):
        _copy(folder, scratch / place, repairs)
        shutil.copyfile(scratch / "data.mat", scratch / place / "data.mat")
    reference = bundled("reference", "octave")
    shutil.copyfile(_OURS / "recording_fprop.m", scratch / "shadowed/fprop.m")
    shutil.copyfile(_OURS / "short_load_data.m", scratch / "shadowed/load_data.m")
    shutil.copyfile(reference / "load_data.m", scratch / "nnlm_right_load_data.m")
    shutil.copyfile(reference / "fprop.m", scratch / "nnlm_right_fprop.m")
    recording = _recorded("nnlm_run", folder, scratch, seconds)
    faults = list(filter(None, map(fault_in, recording.numbered("fprop"))))
    if recording.ended_in_time and any("parse error" not in fault.message for fault in faults):
        recording = _at_sizes(_own_sizes(recording), folder, scratch, seconds)
    if _has_read_data(scratch) and needs_full_size(recording):
        recording = _at_full_size(folder, scratch, MORE_TIME * seconds)
    if not takes_epochs:
        _excuse_other_train(recording)
    return recording


def _has_read_data(scratch: Path) -> bool:
    return (scratch / "records/read_data.mat").exists()


def _takes_epochs(file: Path) -> bool:
    source = file.read_text("latin-1") if file.exists() else ""
    parameters = next((text for _, text in statements(source) if text.startswith("function")), "")
    return bool(re.search(r"(?i)\( ?\w*epochs? ?\)", parameters))


def _excuse_other_train(recording: Recording) -> None:
    """A train that lacks the course's one parameter may mean something else by our 2."""
    train = recording.records.get("train", {})
    fault = fault_in(train)
    if fault and "parse error" not in fault.message and not recording.numbered("call"):
        train["unfit"] = f"it does not take the course's `epochs`, and given a number, {fault}."


def _at_full_size(folder: Path, scratch: Path, seconds: float) -> Recording:
    """Run train again, on as many cases as the course has. The other records stay."""
    for pattern in ("call_*.mat", "train.mat", "passes.mat", "last.mat"):
        for record in (scratch / "records").glob(pattern):
            record.unlink()
    for data in (scratch / "data.mat", scratch / "shadowed/data.mat"):
        material.write_made_up_data(data, material.FULL_SIZES)
    code = "material = load('nnlm_material.mat'); cd shadowed; addpath(genpath(pwd()));"
    code += f"nnlm_train(material, Inf, {material.FULL_SIZES[0]})"
    recording = _recorded(code, folder, scratch, seconds)
    if not recording.ended_in_time:
        recording.records["train"] = {"stopped": True}
    if "train" in recording.records:
        recording.records["train"]["full_size"] = True
    return recording


def _own_sizes(recording: Recording) -> list[int]:
    """For `sized_cases`: the sizes at which their own code calls fprop, or else the course's."""
    calls = recording.numbered("call")
    vocabulary, embedding, hidden, batch = COURSE_SIZES
    if not calls or any(np.ndim(calls[0][name]) != 2 for name in MATRICES):
        return [vocabulary, embedding, hidden, batch, 1]
    embedding, hidden = (calls[0][name].shape[1] or 1 for name in MATRICES[:2])
    seen = dict.fromkeys(np.size(call["input_batch"]) // 3 or 1 for call in calls)
    batches = list(seen)[:2]  # a second one is enough to show that the size is not fixed
    if "absent" not in recording.records.get("predict_next_word", ()):
        batches.append(1)
    return [vocabulary, embedding, hidden, *batches]


def _at_sizes(sizes: list[int], folder: Path, scratch: Path, seconds: float) -> Recording:
    """Try fprop again. One that fixes its sizes fails on the tiny dumps, and may yet be right."""
    for record in (scratch / "records").glob("fprop_*.mat"):
        record.unlink()
    write_record(scratch / "records", "sizes", sizes=np.array(sizes))
    with open(scratch / "nnlm_sized.mat", "wb") as file:
        matfile.write(file, {"cases": fprop_arguments(sized_cases(*sizes))})
    code = "load nnlm_sized.mat; cd own; addpath(genpath(pwd())); nnlm_fprop_stages(cases)"
    return _recorded(code, folder, scratch, seconds)


def call_octave(file: Path, results: int, given: list[Any], seed: int, seconds: float) -> Record:
    """One call of the function in a file, after `rand('state', seed)`; see `Recording`."""
    with working_copy(Solution("octave", file.parent, {file.name: file}, (file.name,))) as folder:
        scratch = folder.parents[1] / _DEEP
        _copy(folder, scratch / "own", {})
        with open(scratch / "call.mat", "wb") as call:
            matfile.write(call, {"routine": file.stem, "given": as_cell(given)})
        code = f"load call.mat; cd own; rand('state', {seed});"
        code += f"nnlm_stage('call', routine, {results}, given)"
        return _recorded(code, folder, scratch, seconds).records.get("call", {})


def _copy(folder: Path, target: Path, repairs: Mapping[str, str]) -> None:
    shutil.copytree(folder, target)
    for path in target.rglob("*.m"):  # Latin-1 keeps every byte, whatever their comments are in
        path.write_text(repaired(path.read_text("latin-1"), repairs), "latin-1")


def _recorded(code: str, folder: Path, scratch: Path, seconds: float) -> Recording:
    # Seeded, so that two runs of one solution can be compared.
    start = "addpath(pwd()); nnlm_stand_ins(); rand('state', 1); randn('state', 1);"
    command = octave_command(start + code)
    scratch = scratch.resolve()
    for script in _OURS.glob("nnlm_*.m"):
        shutil.copyfile(script, scratch / script.name)
    (kept := scratch / "records").mkdir(exist_ok=True)
    places = {
        "NNLM_RECORDS": kept,
        "NNLM_DATA": scratch / "data.mat",
        "NNLM_SCRATCH": scratch.parents[len(_DEEP.parts) - 1],
        "TMPDIR": scratch.parent,
    }
    in_time = ends_in_time(command, scratch, seconds, {k: str(v) for k, v in places.items()})
    records = read_records(kept)
    shallowest_last = sorted(folder.rglob("*.m"), key=lambda path: -len(path.parts))
    for record in records.values():
        _locate(record, {path.name: path for path in shallowest_last})
        if (fault := fault_in(record)) and _OF_THE_MACHINE.search(fault.message):
            record["unfit"] = f"{str(fault).rstrip('.')}. It may run where it was written."
    return Recording(records, in_time)


def syntax_error_in(message: str) -> tuple[str, int, str] | None:
    """The file, the line (or 0) and what is wrong, however Octave words it."""
    for wording in _SYNTAX_ERRORS:
        if found := re.match(wording, message):
            return found["file"], int(found["line"] or 0), found["detail"]
    return None


def _locate(record: Record, sources: Mapping[str, Path]) -> None:
    """Give an error their file's name in place of the copy's, and the statement at its line."""
    if not (fault := fault_in(record)):
        return
    file, line = fault.file, fault.line
    if found := syntax_error_in(str(record["message"])):
        file = found[0]
        line = found[1]
        record["message"] = f"parse error: {found[2]}"
    if file in sources and line:
        record["code"] = code_at(sources[file].read_text("utf-8", "replace"), line)
    record["message"] = re.sub(r"\S*[/\\](?:own|shadowed)[/\\]", "", str(record["message"]))
    record["file"] = file
    record["line"][...] = line
