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
from nnlm.checks.solutions.octave_runner import files_of, run_octave
from nnlm.checks.solutions.octave_source import assignments
from nnlm.checks.solutions.recordings import Recording
from nnlm.checks.solutions.stages import (
    EMBED_TO_HID_GRADIENT,
    EMBEDDING_GRADIENT,
    GRADIENTS,
    HID_BIAS_GRADIENT,
    HIDDEN_STATE,
    OUTPUT_STATE,
    STATES,
)
from nnlm.files.octave_arrays import WEIGHTS

_REPAIRS = {
    HIDDEN_STATE: {"hidden_layer_state": "1 ./ (1 + exp(-inputs_to_hidden_units))"},
    OUTPUT_STATE: {
        "inputs_to_softmax": "hid_to_output_weights' * hidden_layer_state + output_bias"
    },
    EMBED_TO_HID_GRADIENT: {
        EMBED_TO_HID_GRADIENT: "embedding_layer_state * back_propagated_deriv_1'"
    },
    HID_BIAS_GRADIENT: {HID_BIAS_GRADIENT: "sum(back_propagated_deriv_1, 2)"},
    EMBEDDING_GRADIENT: {
        "back_propagated_deriv_2": "embed_to_hid_weights * back_propagated_deriv_1"
    },
}
_RESULTS = ("result_1", "result_2", "result_3")
BLANK_QUANTITIES = tuple(_REPAIRS)  # where each of the course's five blanks shows


class _Run(NamedTuple):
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


_Runner = Callable[[frozenset[str]], _Run]  # from the blanks that are filled in for them


def check_octave(path: Path, timeout: float, fill_blanks: bool = False) -> Verdict:
    """Every stage. With `fill_blanks`, the copy gets right answers, so only the rest is judged."""
    folder = path if path.is_dir() else path.parent
    run = functools.cache(functools.partial(_run, folder, timeout))
    first = run(frozenset(BLANK_QUANTITIES if fill_blanks else ()))
    is_clear = all(first.finding(q).checked for q in BLANK_QUANTITIES)
    if fill_blanks or (is_clear and not first.finding(HIDDEN_STATE).is_wrong):
        return first.verdict
    blanks, last = _separately(folder, run)
    wrong = {quantity: finding for quantity, finding in blanks.items() if finding.is_wrong}
    return last.verdict._replace(findings=[wrong.get(f.quantity, f) for f in last.verdict.findings])


def has_blank(path: Path, quantity: str) -> bool:
    """Whether an Octave solution still has the course's line for this blank."""
    return path.suffix == ".m" and _has(path.parent, quantity)


def blank_findings(path: Path, timeout: float) -> tuple[list[Finding], list[Finding]]:
    """The five blanks, each judged with the other four right; then the findings outside them."""
    folder = path if path.is_dir() else path.parent
    blanks, last = _separately(folder, functools.cache(functools.partial(_run, folder, timeout)))
    outside = [
        finding
        for finding in last.verdict.findings
        if finding.quantity not in blanks or (finding.is_wrong and _has(folder, finding.quantity))
    ]
    return list(blanks.values()), outside


def _separately(folder: Path, run: _Runner) -> tuple[dict[str, Finding], _Run]:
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

    def needs_own_run(quantity: str) -> bool:
        if quantity not in filled:
            return False
        ours = last.finding(quantity)
        is_empty = UNFILLED in str(blanks[quantity]) and not ours.problem
        return ours.checked and not is_empty

    by_routine = [filter(needs_own_run, names) for names in (STATES, GRADIENTS)]
    for pair in itertools.zip_longest(*by_routine):  # fprop and train do not affect each other
        for quantity in filter(None, pair):
            blanks[quantity] = _alone(quantity, run(filled - set(pair)), last)
    if any(finding.is_wrong for finding in last.verdict.findings):  # ours may not suit their code
        last = run(frozenset(q for q in filled if blanks[q].problem))
    return blanks, last


def _run(folder: Path, timeout: float, filled: frozenset[str]) -> _Run:
    repairs = {name: value for quantity in filled for name, value in _REPAIRS[quantity].items()}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        recording = run_octave(folder, Path(scratch), timeout, repairs)
    return _Run(recording, Judge(recording, timeout, False).verdict(folder))


def _alone(quantity: str, theirs: _Run, right: _Run) -> Finding:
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
    files = files_of(folder, subfolders=False).values()
    sources = [path.read_text("latin-1") for path in files if path.suffix == ".m"]
    return any(
        assignments(source, variable)
        and all(name in source for name in re.findall(r"\w+_\w+", value))
        for variable, value in _REPAIRS.get(quantity, {}).items()
        for source in sources
    )
