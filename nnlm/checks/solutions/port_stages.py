"""Working through the stages of a Python port. This runs in the worker's process."""

import io
import re
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np

from nnlm.checks.blame import Unfollowable, is_python_2, python_fault, record_of
from nnlm.checks.solutions import material, ports, stages, their_routines, toronto
from nnlm.checks.solutions.forward_pass import Forward, likeliest, states_left_by
from nnlm.checks.solutions.recordings import Record
from nnlm.checks.solutions.running import Enough, Program, modules_in, run_program
from nnlm.checks.solutions.their_routines import Routine
from nnlm.checks.solutions.watching import Watcher
from nnlm.checks.solutions.worker import LOADING, Printed, Recorder

FORWARD = r"fprop|forward\w*"  # its name matters only if no training shows which function it is


def record_port(record: Recorder, files: list[Path], seconds: float, is_full_size: bool) -> None:
    """The worker's job."""
    sys.path.insert(0, str(files[-1].parent))
    np.random.seed(0)  # noqa: NPY002 (the generator that their code is likely to use)
    with redirect_stdout(Printed()) as printed, np.errstate(all="ignore"):
        _Port(record, Watcher(files[-1].parent, is_full_size), printed).run(files, seconds)


class _Port:
    def __init__(self, record: Recorder, watcher: Watcher, printed: io.StringIO) -> None:
        self._record = record
        self._watcher = watcher
        self._printed = printed
        self._seen: Forward | None = None  # as their own code called it
        self._ending: Record = {"absent": True}  # of the code that trained, or that tried to
        self._vocab: Any = material.WORDS  # as their own code holds it, once that is known

    def run(self, files: list[Path], seconds: float) -> None:
        self._program = run_program(files, seconds, "__main__", self._ran, [self._watcher])
        modules = [self._program.names, *map(vars, modules_in(self._watcher.folder))]
        self._routines = their_routines.routines_in(modules)
        if failed := self._fatal_failure():
            self._record(LOADING, **failed)
            return
        self._record(LOADING, printed="")
        if names := toronto.edition_in(self._routines):
            self._toronto(names)
            return
        self._train()
        self._routine_stage("load_data", self._batches)
        forward = self._watcher.forward = self._seen or self._forward_alone()
        if forward:
            self._forward_stages(forward)
        for name in material.QUERIES:
            self._routine_stage(name, their_routines.answer_of, forward, self._vocab)

    def _ran(self, name: str, program: Program, error: BaseException | None) -> None:
        """Note what a file, a cell or a call did. The first one that trains is the one judged."""
        watcher = self._watcher
        if "printed" in self._ending and watcher.is_done:
            return
        self._seen = watcher.forward or self._seen
        # Past its training, a program may well ask about words that the made-up data lacks.
        is_script = not watcher.training["epochs"]
        is_past = watcher.is_done or (is_script and watcher.steps >= material.BATCHES - 1)
        if isinstance(error, Enough) and not watcher.is_done:
            self._ending = {"stopped": True}
        elif error and not is_past and (watcher.forward or name == "train"):
            self._ending = record_of(error, program, input_is_valid=bool(watcher.forward))
        elif watcher.forward or name == "train":
            self._ending = {}
        elif error and "absent" in self._ending:
            self._ending = {"unfit": f"{python_fault(error)}."}
        if is_past or name == "train":
            self._ending["printed"] = self._printed.getvalue()
            watcher.is_done = True
        else:  # a demonstration, or a first attempt that a later cell may replace
            watcher.forward = None
            watcher.calls = []
            watcher.steps = 0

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

    def _train(self) -> None:
        """If their program has not trained by itself, call its routine for that."""
        self._record("running", name="train")
        watcher = self._watcher
        by_epochs = [r for r in self._routines if r.takes_epochs]
        if not watcher.is_done and (routine := self._find("train|fit") or [*by_epochs, None][0]):
            try:
                watcher.training["result_1"] = routine.call(sole=material.EPOCHS)
                self._ran("train", self._program, None)
            except (Exception, SystemExit, Enough, Unfollowable) as error:
                self._ran("train", self._program, error)
        watcher.is_done = True
        watcher.is_full_size = False
        for number, call in enumerate(watcher.calls, 1):
            self._record(f"call_{number}", **call)
        self._record("train", **watcher.training, **self._ending)

    def _batches(self, load_data: Routine) -> list[Any]:
        self._watcher.write_data(material.PYTHON_BATCHSIZE)
        results = load_data.call(sole=material.PYTHON_BATCHSIZE)
        if not isinstance(results, tuple | list) or len(results) != 7:
            return []
        model = self._watcher.training.get("result_1")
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
        if not self._watcher.calls and (backprop := self._find("backprop")):
            for number, (case, _) in enumerate(forward.tried[:-1], 1):
                given = their_routines.gradients_of, backprop, forward, case
                self._stage(f"backprop_{number}", False, *given)

    def _routine_stage(self, name: str, run: Callable[..., Any], *given: Any) -> None:
        if routine := self._find(name):
            self._stage(name, False, run, routine, *given)
        else:
            self._record(name, absent=True)

    def _stage(self, stage: str, is_valid: bool, run: Callable[..., Any], *given: Any) -> Record:
        """`is_valid` says whether their routine is known to get what it expects."""
        self._record("running", name=stage)
        try:
            with redirect_stdout(Printed()) as printed:
                results = enumerate(map(ports.as_array, run(*given)), 1)
            fields = {f"result_{i}": r for i, r in results} | {"printed": printed.getvalue()}
        except (Exception, SystemExit, Unfollowable) as error:
            fields = record_of(error, self._program, is_valid)
        self._record(stage, **fields)
        return fields
