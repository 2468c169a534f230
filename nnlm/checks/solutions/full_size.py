"""When the small data does not suit a program, which then runs at the course's size."""

from nnlm.checks.solutions import material
from nnlm.checks.solutions.ending import Ending
from nnlm.checks.solutions.recordings import Recording
from nnlm.checks.solutions.steps import TrainingTrace, by_weights

MORE_TIME = 3  # times the usual limit


def needs_full_size(recording: Recording) -> bool:
    """Whether something went wrong that might not with the course's number of cases."""
    train = recording.records.get("train", {"absent": True})
    calls = recording.numbered("call")
    has_failed = bool(train.keys() & {"message", "unfit"})
    if train.keys() & {"stopped", "stray"}:
        return False
    if not calls:
        return has_failed or "program" in recording.records
    is_first_batch = material.split_of(calls[0]["input_batch"]) == "training"
    if has_failed and is_first_batch and len(calls) == 1:
        return False  # the first step is the same at any size
    if len(calls) > material.BATCHES and len(by_weights(calls)) == 1:
        return False  # it never learns
    if any(f.problem for f in TrainingTrace(calls, material.BATCHES - 1).findings):
        return len(by_weights(calls)) < material.BATCHES and not has_failed
    has_failed |= "program" in recording.records
    return has_failed or Ending(recording).may_differ_at_full_size()
