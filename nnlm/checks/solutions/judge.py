"""From the records of a run to a finding for each stage."""

import re
from pathlib import Path
from typing import NamedTuple

from nnlm.checks.blame import Fault
from nnlm.checks.diagnosis import CHECK_SHAPES, NOT_REACHED, UNFILLED, Finding, tolerance_for
from nnlm.checks.solutions import material
from nnlm.checks.solutions.adapter import ADAPTER
from nnlm.checks.solutions.ending import ending_findings
from nnlm.checks.solutions.evidence import PYTHON_2
from nnlm.checks.solutions.recordings import Recording, fault_in, text_in
from nnlm.checks.solutions.routines import load_data_finding, query_finding
from nnlm.checks.solutions.stages import (
    EMBED_TO_HID_GRADIENT,
    EMBEDDING_GRADIENT,
    GRADIENTS,
    HIDDEN_STATE,
    OUTPUT_STATE,
    STATES,
    Case,
    first_wrong,
    fprop_cases,
    judge,
    judge_states,
    sized_cases,
)
from nnlm.checks.solutions.steps import COURSE_SETTINGS, UPDATE, TrainingTrace, by_weights
from nnlm.errors import NnlmError
from nnlm.files.octave_arrays import WEIGHTS

# The course's variables, and the quantity in which a fault in each one shows.
_QUANTITY_OF = {
    **{name: name for name in (*STATES, *GRADIENTS)},
    **{f"{name}{suffix}": f"{name}_gradient" for name in WEIGHTS for suffix in ("", "_delta")},
    "inputs_to_hidden_units": HIDDEN_STATE,
    "inputs_to_softmax": OUTPUT_STATE,
    "back_propagated_deriv_1": EMBED_TO_HID_GRADIENT,
    "back_propagated_deriv_2": EMBEDDING_GRADIENT,
}


class Verdict(NamedTuple):
    findings: list[Finding]  # in the order in which the solution computes them
    settings: dict[str, float]  # those that could be found
    advice: str = ""  # how to check what could not be

    @property
    def first_unchecked(self) -> Finding | None:
        """One that gives its own reason, before those that were just not reached."""
        unchecked = [finding for finding in self.findings if not finding.checked]
        return min(unchecked, key=lambda finding: finding.problem == NOT_REACHED, default=None)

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

    def verdict(self, path: Path) -> Verdict:
        records = self._recording.records
        if self._is_python and (failed := self._failure("import", path.resolve().name)):
            return self._advised([failed])
        if all("absent" in records.get(stage, ()) for stage in ("fprop_1", "train")):
            raise NnlmError(f"{path} has neither fprop.m nor train.m.")
        loading = []
        if "absent" not in records.get("load_data", ()):
            failed = self._failure("load_data", "load_data")
            loading = [failed or load_data_finding(records["load_data"], self._is_python)]
        states, training = self._states(), self._training()
        if self._is_python and loading:  # their training ran on their own batches
            loading, training = self._with_own_batches(loading[0], training)
        queries = [
            self._failure(name, name) or query_finding(name, records[name])
            for name in material.QUERIES
            if "absent" not in records.get(name, ()) and (name in records or not self._is_python)
        ]
        return self._advised([*loading, *states, *training, *queries])

    def _advised(self, findings: list[Finding]) -> Verdict:
        checked = {finding.quantity for finding in findings if finding.checked}
        is_old = any(PYTHON_2 in str(finding) for finding in findings)
        needs_adapter = self._is_python and not is_old and not checked >= {*STATES, *GRADIENTS}
        return Verdict(findings, self._settings, ADAPTER if needs_adapter else "")

    def _with_own_batches(
        self, loading: Finding, training: list[Finding]
    ) -> tuple[list[Finding], list[Finding]]:
        if loading.is_wrong:
            hidden = "is hidden by the fault in load_data."
            training = [Finding(f.quantity, hidden, False) if f.is_wrong else f for f in training]
        elif Finding(UPDATE) in training:  # right steps show right words and targets, in any layout
            loading = Finding(loading.quantity)
        return [loading], training

    def _cases(self) -> list[Case]:
        sizes = self._recording.records.get("sizes")
        return sized_cases(*map(int, sizes["sizes"].ravel())) if sizes else fprop_cases()

    def _states(self) -> list[Finding]:
        results: list[list[Finding]] = []
        for number, case in enumerate(self._cases(), 1):
            record = self._recording.records.get(f"fprop_{number}", {})
            if failed := self._failure(f"fprop_{number}", "fprop"):
                reached = [
                    Finding(name) if f"result_{i}" in record else Finding(name, NOT_REACHED, False)
                    for i, name in enumerate(STATES, 1)
                ]
                return self._around(failed, STATES, first_wrong(results) or reached)
            results.append(judge_states(case, [record.get(f"result_{i}") for i in (1, 2, 3)]))
        return first_wrong(results)

    def _training(self) -> list[Finding]:
        train = self._recording.records.get("train", {})
        failed = self._failure("train", "train")
        unwatched = Finding("train", "took no step that could be watched through fprop.", False)
        if self._recording.numbered("backprop"):
            return self._backprop() + ([] if "absent" in train else [failed or unwatched])
        calls = self._recording.numbered("call")
        if len(calls) > material.BATCHES and len(by_weights(calls)) == 1:
            still = "gives fprop the same weights for every batch. Is each update kept?"
            unwatched = Finding("train", still, False)
        trace = TrainingTrace(calls, train)
        self._settings = trace.settings
        if failed or not trace.findings:
            return self._around(failed or unwatched, [*GRADIENTS, UPDATE], trace.findings)
        if any(finding.is_wrong for finding in trace.findings):
            return trace.findings
        return trace.findings + ending_findings(calls, train)

    def _backprop(self) -> list[Finding]:
        """A file with no train may still have `backprop`, as `nnlm.course` does."""
        results: list[list[Finding]] = []
        for number, case in enumerate(self._cases()[:-1], 1):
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
        findings = known or [Finding(name, NOT_REACHED, False) for name in names]
        if failed.quantity not in names:
            return [failed, *findings]
        return [failed if finding.quantity == failed.quantity else finding for finding in findings]

    def _failure(self, stage: str, routine: str) -> Finding | None:
        """Why a stage gave no result, if it gave none."""
        record = self._recording.records.get(stage)
        if record is None:
            running = text_in(self._recording.records.get("running", {}), "name") or stage
            if self._has_stopped or running != stage:
                return Finding(routine, NOT_REACHED, False)
            self._has_stopped = True
            if self._recording.ended_in_time:
                reason = "ended the whole program: look for a call of exit or quit."
            else:
                reason = (
                    f"did not end within {self._timeout:g} s: look for an endless loop, or give "
                    "a longer --timeout."
                )
            return Finding(routine, reason, checked=False)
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
        return Finding(
            quantity, f"stops at {fault.place}: {UNFILLED}" if fault.line else f"stops: {UNFILLED}"
        )
    is_about_shapes = re.search("nonconformant|out of bound|shape|mismatch", fault.message)
    advice = f" {CHECK_SHAPES}" if is_about_shapes and quantity != routine else ""
    stop = "" if fault.message.endswith((".", "?")) else "."
    return Finding(quantity, f"fails: {fault}{stop}{advice}")
