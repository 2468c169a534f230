"""Judging a folder of Octave files, blank by blank.

A wrong blank can stop its routine, or spoil or hide what follows it. So the copy is run again with
right answers in the other blanks.
"""

import functools
import itertools
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nnlm.checks.diagnosis import NOT_REACHED, UNFILLED, Finding
from nnlm.checks.solutions.judge import Judge, Verdict
from nnlm.checks.solutions.octave_runner import run_octave
from nnlm.checks.solutions.octave_source import assignments
from nnlm.checks.solutions.recordings import Recording
from nnlm.checks.solutions.stages import GRADIENTS, STATES
from nnlm.checks.solutions.working_copy import Solution, working_copy
from nnlm.files.octave_arrays import WEIGHTS

# By the quantity in which each of the course's five blanks shows: its variable, and the answer.
_REPAIRS = {
    STATES[1]: ("hidden_layer_state", "1 ./ (1 + exp(-inputs_to_hidden_units))"),
    STATES[2]: ("inputs_to_softmax", "hid_to_output_weights' * hidden_layer_state + output_bias"),
    GRADIENTS[2]: (GRADIENTS[2], "embedding_layer_state * back_propagated_deriv_1'"),
    GRADIENTS[3]: (GRADIENTS[3], "sum(back_propagated_deriv_1, 2)"),
    GRADIENTS[4]: ("back_propagated_deriv_2", "embed_to_hid_weights * back_propagated_deriv_1"),
}
_RESULTS = ("result_1", "result_2", "result_3")
BLANK_QUANTITIES = tuple(_REPAIRS)


class _Attempt(NamedTuple):
    recording: Recording
    verdict: Verdict

    def finding(self, quantity: str) -> Finding:
        missing = Finding(quantity, NOT_REACHED, False)
        return next((f for f in self.verdict.findings if f.quantity == quantity), missing)

    def numbers(self, quantity: str) -> np.ndarray:
        """All that the routine with this blank computed: the states, or each step's weights."""
        stage, names = ("fprop", _RESULTS) if quantity in STATES else ("call", WEIGHTS)
        values = [record.get(name) for record in self.recording.numbered(stage) for name in names]
        arrays = [np.ravel(value) for value in values if isinstance(value, np.ndarray)]
        return np.concatenate([np.zeros(0), *arrays])


def blank_findings(solution: Solution, timeout: float) -> tuple[list[Finding], Verdict]:
    """The five blanks, each judged with the other four right; and every stage with all five so.

    A fault that stays when its blank is filled in lies outside the blanks, and so is in the second.
    """
    with working_copy(solution) as folder:
        run = functools.cache(functools.partial(_run, folder, timeout))
        blanks, last = _separately(folder, run)
        absent = [quantity for quantity in blanks if not _has(folder, quantity)]
    stages = [Finding(f.quantity) if f.quantity in absent else f for f in last.verdict.findings]
    return list(blanks.values()), last.verdict._replace(findings=stages)


def _separately(folder: Path, run: Callable[..., _Attempt]) -> tuple[dict[str, Finding], _Attempt]:
    """Each blank's finding, and a run with the faulty ones filled in. Right code runs once."""
    filled: frozenset[str] = frozenset()
    blanks: dict[str, Finding] = {}
    while True:
        last = run(filled)
        blanks |= {q: last.finding(q) for q in BLANK_QUANTITIES if q not in filled}
        doubtful = {q for q, finding in blanks.items() if finding.problem and _has(folder, q)}
        if doubtful <= filled or not last.recording.ended_in_time:
            break
        filled |= doubtful

    # A blank that is plainly empty needs no run of its own, nor one that ours does not reach.
    is_empty = {q: UNFILLED in str(blanks[q]) and not last.finding(q).problem for q in filled}
    unsettled = {q for q in filled if last.finding(q).checked and not is_empty[q]}
    by_routine = [[q for q in names if q in unsettled] for names in (STATES, GRADIENTS)]
    for pair in itertools.zip_longest(*by_routine):  # fprop and train do not affect each other
        for quantity in filter(None, pair):
            blanks[quantity] = _alone(quantity, run(filled - set(pair)), last)
    if any(finding.is_wrong for finding in last.verdict.findings):  # ours may not suit their code
        last = run(frozenset(q for q in filled if blanks[q].problem))
    return blanks, last


def _run(folder: Path, timeout: float, filled: frozenset[str]) -> _Attempt:
    repairs = dict(_REPAIRS[quantity] for quantity in filled)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        recording = run_octave(folder, Path(scratch), timeout, repairs)
    return _Attempt(recording, Judge(recording, timeout, False).verdict("fprop.m"))


def _alone(quantity: str, theirs: _Attempt, right: _Attempt) -> Finding:
    """A fault that stays when the blank is filled in lies outside it."""
    finding, outside = theirs.finding(quantity), right.finding(quantity)
    if not finding.checked and not outside.problem:  # it stops the routine at some later line
        routine = ("fprop", *STATES) if quantity in STATES else ("train", *GRADIENTS)
        for later in (f for f in theirs.verdict.findings if f not in right.verdict.findings):
            if later.is_wrong and later.quantity in routine:
                return Finding(quantity, f"is wrong, and so {later}")
    if not (finding.is_wrong and finding == outside):
        return finding
    got, expected = theirs.numbers(quantity), right.numbers(quantity)
    shows_nothing = re.search(f"^fails|{UNFILLED}", str(finding.problem))
    if shows_nothing or got.shape != expected.shape:
        return Finding(quantity, "is hidden by a fault outside the blank.", False)
    is_same = np.allclose(got, expected, rtol=1e-7, atol=1e-12, equal_nan=True)
    if is_same and np.isnan(got).mean() > 0.5:
        return Finding(quantity, "is hidden by NaN from outside the blank.", False)
    return Finding(quantity) if is_same else finding


def _has(folder: Path, quantity: str) -> bool:
    """Whether a file assigns the blank's variable, and has those that the right answer uses."""
    variable, answer = _REPAIRS[quantity]
    return any(
        assignments(source, variable) and all(n in source for n in re.findall(r"\w+_\w+", answer))
        for source in (path.read_text("latin-1") for path in folder.glob("*.m"))
    )
