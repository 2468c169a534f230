"""From the records of a run to a finding for each stage."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from nnlm.checks.blame import Fault
from nnlm.checks.diagnosis import CHECK_SHAPES, UNFILLED, Finding, tolerance_for
from nnlm.checks.solutions import material
from nnlm.checks.solutions.ending import ending_findings
from nnlm.checks.solutions.recordings import Record, Recording, fault_in, text_in
from nnlm.checks.solutions.routines import load_data_problem, query_problem
from nnlm.checks.solutions.stages import (
    GRADIENTS,
    STATES,
    first_wrong,
    fprop_cases,
    judge,
    judge_states,
    octave_cases,
)
from nnlm.checks.solutions.steps import COURSE_SETTINGS, UPDATE, TrainingTrace
from nnlm.errors import NnlmError
from nnlm.files.octave_arrays import WEIGHTS

# The course's variables, and the quantity in which a fault in each one shows.
_QUANTITY_OF = {
    **{name: name for name in (*STATES, *GRADIENTS)},
    **{f"{name}{suffix}": f"{name}_gradient" for name in WEIGHTS for suffix in ("", "_delta")},
    "inputs_to_hidden_units": STATES[1],
    "inputs_to_softmax": STATES[2],
    "back_propagated_deriv_1": GRADIENTS[2],
    "back_propagated_deriv_2": GRADIENTS[4],
}


class Verdict(NamedTuple):
    findings: list[Finding]  # in the order in which the solution computes them
    settings: dict[str, float]  # those that could be found

    @property
    def first_wrong(self) -> Finding | None:
        return next((finding for finding in self.findings if finding.is_wrong), None)

    @property
    def unusual_settings(self) -> dict[str, float]:
        return {name: v for name, v in self.settings.items() if v != COURSE_SETTINGS[name]}


class Judge:
    def __init__(self, recording: Recording, timeout: float, is_python: bool) -> None:
        self._recording, self._timeout, self._is_python = recording, timeout, is_python
        self._settings: dict[str, float] = {}
        self._has_stopped = False
        self.crashes: dict[str, Finding] = {}  # by the quantity that an error was traced to

    def verdict(self, path: Path) -> Verdict:
        records = self._recording.records
        if self._is_python and (failed := self._failure("import", str(path.name))):
            return Verdict([failed], {})
        if all("absent" in records.get(stage, ()) for stage in ("fprop_1", "train")):
            raise NnlmError(
                f"{path} has no function named fprop or train. For code that is laid out another "
                "way, use nnlm.testing.check_port."
            )
        loading = self._routine("load_data", lambda r: load_data_problem(r, self._is_python))
        states = self._states()
        queries = [
            self._routine(name, lambda record, name=name: query_problem(name, record))  # type: ignore[misc]
            for name in material.QUERIES
            if "absent" not in records.get(name, ())
        ]
        return Verdict([loading, *states, *self._training(), *queries], self._settings)

    def _routine(self, name: str, problem: Callable[[Record], str | None]) -> Finding:
        return self._failure(name, name) or Finding(name, problem(self._recording.records[name]))

    def _states(self) -> list[Finding]:
        results: list[list[Finding]] = []
        for number, case in enumerate(fprop_cases(), 1):
            if failed := self._failure(f"fprop_{number}", "fprop"):
                return self._around(failed, STATES, first_wrong(results))
            record = self._recording.records[f"fprop_{number}"]
            results.append(judge_states(case, [record.get(f"result_{i}") for i in (1, 2, 3)]))
        return first_wrong(results)

    def _training(self) -> list[Finding]:
        backprops = self._recording.numbered("backprop")
        if backprops and "absent" not in backprops[0]:
            return self._backprop()
        calls = self._recording.numbered("call")
        trace = TrainingTrace(calls)
        self._settings = trace.settings
        failed = None if len(calls) == material.CALLS else self._failure("train", "train")
        if not failed and not trace.findings:
            failed = Finding("train", "never called fprop.m twice, so no step could be watched.")
        if failed:
            return self._around(failed, [*GRADIENTS, UPDATE], trace.findings)
        if any(finding.is_wrong for finding in trace.findings):
            return trace.findings
        return trace.findings + ending_findings(calls, self._recording.records.get("train", {}))

    def _backprop(self) -> list[Finding]:
        """A file with no train may still have `backprop`, as `nnlm.course` does."""
        results: list[list[Finding]] = []
        for number, case in enumerate(octave_cases(), 1):
            if failed := self._failure(f"backprop_{number}", "backprop"):
                return self._around(failed, GRADIENTS, first_wrong(results))
            record = self._recording.records[f"backprop_{number}"]
            got = {f"{n}_gradient": record.get(f"result_{i}") for i, n in enumerate(WEIGHTS, 1)}
            tolerance = tolerance_for(*got.values())
            results.append([Finding(g, judge(g, got[g], case, tolerance)) for g in GRADIENTS])
        return first_wrong(results)

    def _around(self, failed: Finding, names: tuple | list, known: list[Finding]) -> list[Finding]:
        """The findings of a routine that failed, with what was learned before it did."""
        if any(finding.is_wrong for finding in known):
            return known  # the failure follows from that fault
        findings = known or [Finding(name, "was not reached.", False) for name in names]
        if failed.quantity not in names:
            return [failed, *findings]
        self.crashes[failed.quantity] = failed
        return [failed if finding.quantity == failed.quantity else finding for finding in findings]

    def _failure(self, stage: str, routine: str) -> Finding | None:
        """Why a stage gave no result, if it gave none."""
        record = self._recording.records.get(stage)
        if record is None:
            running = text_in(self._recording.records.get("running", {}), "name") or stage
            if self._has_stopped or running != stage:
                return Finding(routine, "was not reached.", False)
            self._has_stopped = True
            if self._recording.ended_in_time:
                return Finding(routine, "ended the whole program: look for a call of exit or quit.")
            return Finding(
                routine,
                f"did not end within {self._timeout:g} s: look for an endless loop, or a prompt "
                "for input.",
            )
        if "absent" in record:
            return Finding(routine, "is not there.", checked=False)
        if "unfit" in record:
            return Finding(routine, f"could not be tried: {record['unfit']}", checked=False)
        return _traced(fault, routine) if (fault := fault_in(record)) else None


def _traced(fault: Fault, routine: str) -> Finding:
    """An error, under the quantity that its statement computes if that has the course's name."""
    assigned = re.match(r"\w+(?=\s*[-+]?=)", fault.code)
    in_network = routine in ("fprop", "backprop", "train")
    quantity = _QUANTITY_OF.get(assigned[0], routine) if assigned and in_network else routine
    if "NotImplementedError" in fault.message:
        return Finding(quantity, f"stops at {fault.place}: {UNFILLED}")
    is_about_shapes = re.search("nonconformant|out of bound|shape|mismatch", fault.message)
    advice = f" {CHECK_SHAPES}" if is_about_shapes and quantity != routine else ""
    stop = "" if fault.message.endswith((".", "?")) else "."
    return Finding(quantity, f"fails: {fault}{stop}{advice}")
