"""The process in which somebody's Python runs, on a copy, and leaves a record of each stage."""

import importlib
import json
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from nnlm.checks.processes import ends_in_time
from nnlm.checks.solutions.confinement import confined_to
from nnlm.checks.solutions.printed import Printed
from nnlm.checks.solutions.recordings import Recording, read_records, write_record
from nnlm.checks.solutions.working_copy import Solution, working_copy
from nnlm.errors import NnlmError

Recorder = Callable[..., None]  # takes a stage's name, and its record's fields as keywords
LOADING = "loading"  # the stage in which their program itself runs


def run_worker(
    job: Callable[..., None], solution: Solution, seconds: float, *given: Any
) -> Recording:
    """Have another process call `job(record, printed, files, seconds, *given)` in the copy."""
    with working_copy(solution) as copy:
        (records := copy.parents[1] / "records").mkdir()
        request = [job.__module__, job.__name__, str(records), solution.run, seconds, *given]
        # With -P, a file of theirs such as random.py cannot replace a module that nnlm imports.
        command = [sys.executable, "-B", "-P", "-m", __name__, json.dumps(request)]
        in_time = ends_in_time(command, copy, seconds)
        return Recording(read_records(records), in_time)


def _serve(module: str, name: str, records: str, files: list[str], *given: Any) -> None:
    job = getattr(importlib.import_module(module), name)
    record = partial(write_record, Path(records))
    printed = Printed(Path(records, "printed.txt"))
    sys.argv[:] = files[-1:]
    record("running", name=LOADING)
    try:
        with confined_to(Path(records).parent):
            job(record, printed, [Path(file).resolve() for file in files], *given)
    except NnlmError as refusal:
        record(LOADING, unfit=str(refusal))
    except Exception as error:  # theirs are caught stage by stage, so this one is nnlm's
        record(LOADING, unfit=f"nnlm itself failed on it, with {error!r}.")
    os._exit(0)  # a thread of theirs may never end


if __name__ == "__main__":
    _serve(*json.loads(sys.argv[1]))
