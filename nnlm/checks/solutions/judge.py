"""From the records of a run to a finding for each stage."""

import re
from typing import NamedTuple

from nnlm.checks.blame import PYTHON_2, Fault
from nnlm.checks.diagnosis import CHECK_SHAPES, NOT_REACHED, UNFILLED, Finding
from nnlm.checks.solutions import material, routines, stages, worker
from nnlm.checks.solutions.ending import Ending
from nnlm.checks.solutions.full_size import MORE_TIME
from nnlm.checks.solutions.recordings import Recording, fault_in, text_in
from nnlm.checks.solutions.stages import GRADIENTS, STATES, Case, first_wrong
from nnlm.checks.solutions.steps import UPDATE, TrainingTrace, by_weights, number_in
from nnlm.files.octave_arrays import WEIGHTS

# The course's variables, and the quantity in which a fault in each one shows.
_QUANTITY_OF = {
    **{name: name for name in (*STATES, *GRADIENTS)},
    **{f"{name}{suffix}": f"{name}_gradient" for name in WEIGHTS for suffix in ("", "_delta")},
    "inputs_to_hidden_units": stages.HIDDEN_STATE,
    "inputs_to_softmax": stages.OUTPUT_STATE,
    "back_propagated_deriv_1": stages.EMBED_TO_HID_GRADIENT,
    "back_propagated_deriv_2": stages.EMBEDDING_GRADIENT,
}


class Verdict(NamedTuple):
    findings: list[Finding]  # in the order in which the solution computes them
    settings: dict[str, float]  # those that could be found
    needs_adapter: bool = False  # to check what could not be
    failed_cells: int = 0  # of a notebook, that had no part in its training
    uncounted_epochs: int = 0  # how many it ran, if it has no function that is told their number


class Judge:
    def __init__(self, recording: Recording, timeout: float, is_python: bool) -> None:
        self._recording = recording
        self._timeout = timeout
        self._is_python = is_python
        self._settings: dict[str, float] = {}
        self._has_stopped = False
        self._uncounted_epochs = 0

    def verdict(self, name: str) -> Verdict:
        """`name` is that of its main file."""
        records = self._recording.records
        if self._is_python and (failed := self._failure(worker.LOADING, name)):
            return self._advised([failed])
        loading = []
        if "absent" not in records.get("load_data", ()):
            failed = self._failure("load_data", "load_data")
            loading = [failed or routines.load_data_finding(records["load_data"], self._is_python)]
        states = self._states()
        training = self._training()
        if self._is_python:
            loading, training = self._on_their_own(loading, states, training)
        queries = [
            self._failure(name, name) or routines.query_finding(name, records[name])
            for name in material.QUERIES
            if "absent" not in records.get(name, ())
        ]
        findings = [*loading, *states, *training, *queries]
        has_fault = any(finding.is_wrong for finding in findings)
        if "program" in records and not has_fault and (failed := self._failure("program", name)):
            findings.insert(0, failed)
        return self._advised(findings)

    def _advised(self, findings: list[Finding]) -> Verdict:
        checked = {finding.quantity for finding in findings if finding.checked}
        is_old = any(PYTHON_2 in str(finding) for finding in findings)
        needs_adapter = self._is_python and not is_old and not checked >= {*STATES, *GRADIENTS}
        cells = number_in(self._recording.records.get("train", {}).get("failed_cells")) or 0
        return Verdict(findings, self._settings, needs_adapter, int(cells), self._uncounted_epochs)

    def _on_their_own(
        self, loading: list[Finding], states: list[Finding], training: list[Finding]
    ) -> tuple[list[Finding], list[Finding]]:
        """A port trains on its own batches, and perhaps on its own states."""
        has_own_states = any("own_states" in call for call in self._recording.numbered("call"))
        earlier = [*loading, *(states if has_own_states else [])]
        if fault := next((finding for finding in earlier if finding.is_wrong), None):
            hidden = f"is hidden by the fault in {fault.quantity}."
            training = [Finding(f.quantity, hidden, False) if f.is_wrong else f for f in training]
        if loading and not loading[0].checked:  # any layout will do, and right steps prove it
            loading = [Finding("load_data")] if Finding(UPDATE) in training else []
        return loading, training

    def _cases(self) -> list[Case]:
        if sizes := self._recording.records.get("sizes"):
            return stages.sized_cases(*map(int, sizes["sizes"].ravel()))
        return stages.fprop_cases()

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
            states = [record.get(f"result_{i}") for i in (1, 2, 3)]
            results.append(stages.judge_states(case, states))
        return first_wrong(results)

    def _training(self) -> list[Finding]:
        train = self._recording.records.get("train", {})
        failed = self._failure("train", "train")
        unwatched = Finding("train", "took no step that could be watched through fprop.", False)
        if self._recording.numbered("backprop") and not self._recording.numbered("call"):
            return self._backprop() + ([] if "absent" in train else [failed or unwatched])
        calls = self._recording.numbered("call")
        if len(calls) > material.BATCHES and len(by_weights(calls)) == 1:
            still = "gives fprop the same weights for every batch. Is each update kept?"
            unwatched = Finding("train", still, False)
        trace = TrainingTrace(calls)
        self._settings = trace.settings
        if failed or not trace.findings:
            return self._around(failed or unwatched, [*GRADIENTS, UPDATE], trace.findings)
        if any(finding.is_wrong for finding in trace.findings):
            return trace.findings
        if stray := text_in(train, "stray"):
            found = _in_a_later_step(stray, text_in(train, "stray_in"))
            return [found if f.quantity == stray and not f.problem else f for f in trace.findings]
        if any(finding.quantity == UPDATE and finding.problem for finding in trace.findings):
            return trace.findings
        ending = Ending(self._recording)
        self._uncounted_epochs = ending.uncounted_epochs
        return trace.findings + ending.findings()

    def _backprop(self) -> list[Finding]:
        """A file with no train may still have `backprop`, as `nnlm.course` does."""
        results: list[list[Finding]] = []
        for number, case in enumerate(self._cases()[:-1], 1):
            if failed := self._failure(f"backprop_{number}", "backprop"):
                return self._around(failed, GRADIENTS, first_wrong(results))
            record = self._recording.records[f"backprop_{number}"]
            gradients = [record.get(f"result_{i}") for i in range(1, len(WEIGHTS) + 1)]
            results.append(stages.judge_gradients(case, gradients))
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
            reason = "ended the whole program: look for a call of exit or quit."
            if not self._recording.ended_in_time:
                reason = too_slow(self._timeout)
            return Finding(routine, reason, checked=False)
        if "absent" in record:
            return Finding(routine, "is not there.", checked=False)
        if "stopped" in record and "full_size" in record:
            reason = (
                "did not end rightly on the small data, and at the course's size it did not end "
                f"within {MORE_TIME * self._timeout:g} s. Raise --timeout, or train fewer epochs."
            )
            return Finding(routine, reason, checked=False)
        if "stopped" in record:
            return Finding(routine, too_slow(self._timeout), checked=False)
        if "unfit" in record:
            has_begun = stage == "train" and len(self._recording.numbered("call")) > 1
            what = "did not reach its end" if has_begun else "could not be tried"
            return Finding(routine, f"{what}: {record['unfit']}", checked=False)
        return _traced(fault, routine) if (fault := fault_in(record)) else None


def _in_a_later_step(quantity: str, place: str) -> Finding:
    if quantity == UPDATE:
        problem = f"is not the course's in a later loop or step, in {place}."
        return Finding(UPDATE, f"{problem} Check its targets and its update.", False)
    return Finding(quantity, f"is right at first, but wrong in a later loop or step, in {place}.")


def too_slow(timeout: float) -> str:
    return f"did not end within {timeout:g} s. Look for an endless loop, or raise --timeout."


def _traced(fault: Fault, routine: str) -> Finding:
    """An error, under the quantity that its statement computes if that has the course's name."""
    assigned = re.match(r"\w+(?=\s*[-+]?=)", fault.code)
    in_network = routine in ("fprop", "backprop", "train")
    quantity = _QUANTITY_OF.get(assigned[0], routine) if assigned and in_network else routine
    if "NotImplementedError" in fault.message:
        place = f" at {fault.place}" if fault.line else ""
        return Finding(quantity, f"stops{place}: {UNFILLED}")
    is_about_shapes = re.search("nonconformant|out of bound|shape|mismatch", fault.message)
    advice = f" {CHECK_SHAPES}" if is_about_shapes and quantity != routine else ""
    stop = "" if fault.message.endswith((".", "?")) else "."
    return Finding(quantity, f"fails: {fault}{stop}{advice}")
