"""From a solution in either language to its verdict."""

from nnlm.checks.diagnosis import Finding
from nnlm.checks.solutions import material, octave_solution, port_stages, worker
from nnlm.checks.solutions.full_size import MORE_TIME, needs_full_size
from nnlm.checks.solutions.judge import Judge, Verdict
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
    recording = worker.run_worker(port_stages.record_port, solution, timeout, None)
    if "has_read_data" in recording.records.get("train", ()) and needs_full_size(recording):
        seconds = 2 * MORE_TIME * timeout  # of which their training may take half
        sizes = material.FULL_SIZES
        at_full_size = worker.run_worker(port_stages.record_port, solution, seconds, sizes)
        if "train" in at_full_size.records:
            recording = at_full_size
        else:
            recording.records["train"] = {"stopped": True, "full_size": True}
    return Judge(recording, timeout, is_python=True).verdict(solution.main.name)
