"""Working through the stages of a Python port. This runs in the worker's process."""

import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from nnlm.checks.blame import Unfollowable, is_python_2, python_fault, record_of
from nnlm.checks.solutions import material, passes, ports, stages, their_routines, toronto
from nnlm.checks.solutions.forward_pass import Forward, likeliest, states_left_by
from nnlm.checks.solutions.made_up_data import MadeUpData
from nnlm.checks.solutions.notebooks import is_notebook, read_cells
from nnlm.checks.solutions.printed import Printed
from nnlm.checks.solutions.recordings import Record
from nnlm.checks.solutions.running import (
    Enough,
    Program,
    given_half_until,
    modules_in,
    run_program,
)
from nnlm.checks.solutions.their_routines import Routine
from nnlm.checks.solutions.watching import Watcher
from nnlm.checks.solutions.worker import LOADING, Recorder

FORWARD = r"fprop|forward\w*"  # its name matters only if no training shows which function it is


def record_port(
    record: Recorder, printed: Printed, files: list[Path], seconds: float, full: list[int] | None
) -> None:
    """The worker's job. `full` has the sizes of the data, if that is not to be small."""
    folder = files[-1].parent
    sys.path.insert(0, str(folder))
    np.random.seed(0)  # noqa: NPY002 (the generator that their code is likely to use)
    sizes: Any = tuple(full) if full else material.small_sizes(material.PYTHON_BATCHSIZE)
    data = MadeUpData(folder, sizes, map(_source_of, dict.fromkeys([*files, *folder.glob("*.py")])))
    with data.in_place_of_any(), np.errstate(all="ignore"):
        _Port(record, printed, data, Watcher(folder, data, bool(full))).run(files, seconds)


def _source_of(file: Path) -> str:
    return "\n".join(read_cells(file)) if is_notebook(file) else file.read_text("utf-8", "replace")


class _Port:
    def __init__(
        self, record: Recorder, printed: Printed, data: MadeUpData, watcher: Watcher
    ) -> None:
        self._record = record
        self._printed = printed
        self._data = data
        self._watcher = watcher
        self._failure: Record = {}  # of the code that trained, or that tried to
        self._is_failure_final = False
        self._training: Record = {}  # what else is known of the training
        self._forward_calls = 0  # up to the last cell or file
        self._version = 0
        self._vocab: Any = material.WORDS  # as their own code holds it, once that is known

    @property
    def _seen(self) -> Forward | None:
        """As their own code called it."""
        return self._watcher.forward

    def run(self, files: list[Path], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        self._program = run_program(files, seconds, "__main__", self._ran, [self._watcher])
        modules = [self._program.names, *map(vars, modules_in(self._watcher.folder))]
        self._routines = their_routines.routines_in(modules)
        if failed := self._fatal_failure():
            self._record(LOADING, **failed)
            self._record_training()
            return
        self._record(LOADING, printed="")
        if names := toronto.edition_in(self._routines):
            self._toronto(names)
            return
        for name in ("load_data", *material.QUERIES):
            if not self._find(name):
                self._record(name, absent=True)
        self._train(deadline)
        self._routine_stage("load_data", self._batches)
        forward = self._seen or self._forward_alone()
        if forward:
            self._forward_stages(forward)
        for name in material.QUERIES:
            self._routine_stage(name, their_routines.answer_of, forward, self._vocab)

    def _ran(self, name: str, program: Program, error: BaseException | None) -> None:
        """Note how a file, a cell or a call of ours ended."""
        log = self._watcher.log
        has_run_network = self._watcher.forward_calls > self._forward_calls
        has_stepped = log.version > self._version
        if log.is_under_way or (has_stepped and log.has_trained):
            self._failure = self._failure if self._is_failure_final else {}
        if log.stray:
            self._training.setdefault("stray_in", name)
        self._watcher.end_training()
        self._forward_calls = self._watcher.forward_calls
        self._version = log.version
        if error is None or (isinstance(error, SystemExit) and not error.code):
            return
        if isinstance(error, Enough):
            failure: Record = {"stopped": True}
        else:
            failure = record_of(error, program, input_is_valid=has_run_network)
        if not (has_run_network or name == "train"):
            self._failed_elsewhere(program, error, failure)
        elif not self._is_failure_final:
            self._failure = failure
            # A demonstration that fails does not count, if a later cell goes on to train.
            self._is_failure_final = log.has_trained or not program.is_notebook

    def _failed_elsewhere(self, program: Program, error: BaseException, failure: Record) -> None:
        """A notebook goes on after a failed cell. A program does not."""
        self._training.setdefault("untried", f"{python_fault(error)}.")
        wants_arguments = isinstance(error, SystemExit) or "argv" in python_fault(error).code
        if program.is_notebook:
            self._training["failed_cells"] = self._training.get("failed_cells", 0) + 1
        elif not wants_arguments:
            self._record("program", **failure)

    def _find(self, pattern: str) -> Routine | None:
        return next((found for found in self._routines if re.fullmatch(pattern, found.name)), None)

    def _fatal_failure(self) -> Record | None:
        """Why nothing can be tried. A lesser failure of a file is recorded as a stage."""
        program = self._program
        errors = [error for _, error in program.failures if not isinstance(error, Enough)]
        needed = "|".join([FORWARD, "backprop|load_data|train|fit|Model", *material.QUERIES])
        lost = [f.error for name, f in program.undefined.items() if re.fullmatch(needed, name)]
        for error in lost if program.is_notebook else errors:
            if isinstance(error, SyntaxError) or is_python_2(error):
                return record_of(error, program)
            if isinstance(error, NameError | ImportError):
                self._record("program", **record_of(error, program))
        if self._seen or self._find(f"{FORWARD}|back_propagate|train|fit"):
            return None
        if len(errors) < len(program.failures):  # time ran out before it was defined
            return {"stopped": True}
        nothing = {"unfit": "it has no function named fprop, and no training that calls one."}
        return record_of((lost or errors)[0], program) if lost or errors else nothing

    def _toronto(self, names: dict[str, Any]) -> None:
        self._record("sizes", sizes=np.array(material.COURSE_SIZES))
        for number, case in enumerate(cases := stages.sized_cases(*material.COURSE_SIZES), 1):
            forward = self._stage(f"fprop_{number}", False, toronto.states, names, case)
        for number, case in enumerate(cases[:-1], 1):
            self._stage(f"backprop_{number}", "result_1" in forward, toronto.gradients, names, case)
        for stage in ("load_data", "train", *material.QUERIES):  # all supplied, with no blank
            self._record(stage, absent=True)

    def _train(self, deadline: float) -> None:
        """If their program has not trained by itself, call its routine for that."""
        self._record("running", name="train")
        by_epochs = [r for r in self._routines if r.takes_epochs]
        routine = self._find("train|fit") or [*by_epochs, None][0]
        if routine and not (self._watcher.log.has_trained or self._is_failure_final):
            self._failure = {}
            try:
                with given_half_until(deadline):
                    self._watcher.note_result(routine.call(sole=material.EPOCHS))
                self._ran("train", self._program, None)
            except (Exception, SystemExit, Enough, Unfollowable) as error:
                self._ran("train", self._program, error)
        elif not (self._failure or self._watcher.log.version):
            untried = self._training.get("untried")
            self._failure = {"unfit": untried} if untried else {"absent": True}
        self._record_training()

    def _record_training(self) -> None:
        watcher = self._watcher
        log = watcher.log
        watcher.is_done = True
        for number, call in enumerate(log.first_calls, 1):
            self._record(f"call_{number}", **call)
        self._record("passes", **passes.as_record(log.passes))
        self._record("last", **log.last)
        facts = {
            "result_1": log.last.get("model"),
            "stray": log.stray,
            "full_size": watcher.is_full_size,
            "has_read_data": watcher.has_read_data,
        }
        known = self._training | {name: value for name, value in facts.items() if value}
        self._record("train", printed=self._printed.take(), **known, **self._failure)

    def _batches(self, load_data: Routine) -> list[Any]:
        self._watcher.is_full_size = False
        self._data.resize(material.small_sizes(material.PYTHON_BATCHSIZE))
        results = load_data.call(sole=material.PYTHON_BATCHSIZE)
        if not isinstance(results, tuple | list) or len(results) != 7:
            return []
        model = self._watcher.log.last.get("model")
        self._vocab = model.get("vocab", results[6]) if isinstance(model, dict) else results[6]
        return list(results)

    def _forward_alone(self) -> Forward | None:
        self._record("running", name="fprop_1")
        try:
            if not (routine := self._find(FORWARD)):
                raise Unfollowable("no function was seen to take a batch of words and the weights.")
            if forward := likeliest(their_routines.made_up_calls(routine)):
                return forward
            raise Unfollowable(f"{routine.name} gives no score for each word from five weights.")
        except (Exception, Unfollowable) as error:
            self._record("fprop_1", **record_of(error, self._program))
        return None

    def _forward_stages(self, forward: Forward) -> None:
        self._record("sizes", sizes=np.array(forward.sizes))
        for number, (case, states) in enumerate(forward.tried, 1):
            if isinstance(states, BaseException):
                fields = record_of(states, self._program, input_is_valid=forward is self._seen)
                fields |= states_left_by(states, case)
            else:
                fields = {f"result_{i}": s for i, s in enumerate(states, 1) if s is not None}
            self._record(f"fprop_{number}", **fields)
        # A file with no training may still have `backprop`, as `nnlm.course` does.
        if not self._watcher.log.first_calls and (backprop := self._find("backprop")):
            for number, (case, _) in enumerate(forward.tried[:-1], 1):
                given = their_routines.gradients_of, backprop, forward, case
                self._stage(f"backprop_{number}", False, *given)

    def _routine_stage(self, name: str, run: Callable[..., Any], *given: Any) -> None:
        if routine := self._find(name):
            self._stage(name, False, run, routine, *given)

    def _stage(self, stage: str, is_valid: bool, run: Callable[..., Any], *given: Any) -> Record:
        """`is_valid` says whether their routine is known to get what it expects."""
        self._record("running", name=stage)
        self._printed.take()
        try:
            results = enumerate(map(ports.as_array, run(*given)), 1)
            fields = {f"result_{i}": r for i, r in results} | {"printed": self._printed.take()}
        except (Exception, SystemExit, Unfollowable) as error:
            fields = record_of(error, self._program, is_valid)
        self._record(stage, **fields)
        return fields
