"""Judging a folder of Octave files, blank by blank."""

import tempfile
import time
from pathlib import Path

from nnlm.checks.diagnosis import Finding
from nnlm.checks.solutions.judge import Judge, Verdict
from nnlm.checks.solutions.octave_runner import assigns, run_octave
from nnlm.checks.solutions.stages import (
    GRADIENTS,
    STATES,
)

# A blank that stops Octave hides those after it, so the copy is run again with it filled in.
_REPAIRS = {
    STATES[1]: {"hidden_layer_state": "1 ./ (1 + exp(-inputs_to_hidden_units))"},
    STATES[2]: {"inputs_to_softmax": "hid_to_output_weights' * hidden_layer_state + output_bias"},
    GRADIENTS[2]: {GRADIENTS[2]: "embedding_layer_state * back_propagated_deriv_1'"},
    GRADIENTS[3]: {GRADIENTS[3]: "sum(back_propagated_deriv_1, 2)"},
    GRADIENTS[4]: {"back_propagated_deriv_2": "embed_to_hid_weights * back_propagated_deriv_1"},
}
BLANK_QUANTITIES = tuple(_REPAIRS)  # where each of the course's five blanks shows


def check_octave(path: Path, timeout: float, fill_blanks: bool = False) -> Verdict:
    """With `fill_blanks`, the copy gets right answers, so that only the rest is judged."""
    folder = path if path.is_dir() else path.parent
    deadline = time.monotonic() + timeout
    repairs = {name: value for r in _REPAIRS.values() for name, value in r.items() if fill_blanks}
    crashes: dict[str, Finding] = {}
    while True:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            recording = run_octave(folder, Path(scratch), deadline - time.monotonic(), repairs)
        judged = Judge(recording, timeout, False)
        verdict = judged.verdict(folder)
        new = {q: f for q, f in judged.crashes.items() if q in _REPAIRS and q not in crashes}
        if not new or not recording.ended_in_time:
            findings = [crashes.get(finding.quantity, finding) for finding in verdict.findings]
            return verdict._replace(findings=findings)
        crashes |= new
        for quantity in new:
            repairs |= _REPAIRS[quantity]


def has_blank(path: Path, quantity: str) -> bool:
    """Whether an Octave solution still has the course's line for this blank."""
    return path.suffix == ".m" and all(assigns(path.parent, name) for name in _REPAIRS[quantity])
