"""From a solution in either language to its verdict."""

import math

from nnlm.checks.diagnosis import Finding
from nnlm.checks.solutions import material, octave_solution, port_stages, worker
from nnlm.checks.solutions.judge import Judge, Verdict
from nnlm.checks.solutions.recordings import Recording
from nnlm.checks.solutions.working_copy import Solution


def check_solution(solution: Solution, timeout: float) -> Verdict:
    """Run Octave files or a Python port, and judge each stage. The files are left as they are."""
    if solution.kind == "octave":
        blanks, rest = octave_solution.blank_findings(solution, timeout)
        own = {blank.quantity: blank for blank in blanks}

        def worse(stage: Finding) -> Finding:
            blank = own.get(stage.quantity, stage)
            return blank if blank.is_wrong or not stage.problem else stage

        return rest._replace(findings=list(map(worse, rest.findings)))
    recording = worker.run_worker(port_stages.record_port, solution, timeout, False)
    if recording.records.get("train", {}).get("has_read_data") and not _has_trained(recording):
        # Their code may fix the number of cases, or have batches larger than the small data.
        at_full_size = worker.run_worker(port_stages.record_port, solution, timeout, True)
        recording = at_full_size if _has_trained(at_full_size) else recording
    return Judge(recording, timeout, is_python=True).verdict(solution.main.name)


def _has_trained(recording: Recording) -> bool:
    calls = recording.numbered("call")
    train = recording.records.get("train", {"unfit": ""})
    has_steps = len(calls) >= material.BATCHES and math.isfinite(calls[-1]["hid_bias"].sum())
    return has_steps and not train.keys() & {"message", "unfit"}
