"""Each blank of an Octave solution gets its own verdict, whatever the other four hold."""

import itertools

import pytest

from nnlm.assignment.finding import sole_solution
from nnlm.checks.diagnosis import UNFILLED
from nnlm.checks.solutions.octave_solution import BLANK_QUANTITIES, blank_findings
from tests.support import edit, octave_solution

Z, H, E = "inputs_to_hidden_units", "hidden_layer_state", "embedding_layer_state"
D, W1, W2 = "back_propagated_deriv_1", "embed_to_hid_weights", "hid_to_output_weights"
BIAS, BAD_BIAS = "repmat(output_bias, 1, batchsize)", "repmat(output_bias, batchsize, 1)"
RIGHT = [
    f"1 ./ (1 + exp(-{Z}))",
    f"{W2}' * {H} + ...\n    {BIAS}",
    f"{E} * {D}'",
    f"sum({D}, 2)",
    f"{W1} * {D}",
]
ZEROS = [
    f"zeros(size({Z}))",
    "zeros(rows(output_bias), batchsize)",
    "zeros(150, 200)",
    "zeros(200, 1)",
    "zeros(200, batchsize)",
]
WRONG = [  # the three wrong options that the course offers for each blank
    [f"1 ./ (1 + exp({Z}))", f"1 ./ (1 - exp(-{Z}))", f"-1 ./ (1 + exp(-{Z}))"],
    [f"{W2}' * {H} + {BAD_BIAS}", f"{H} * {W2}' + {BIAS}", f"{W2} * {H} + {BAD_BIAS}"],
    [f"{D}' * {E}", D, E],
    [f"sum({D}, 1)", D, f"{D}'"],
    [f"{D} * {W1}", f"{D}' * {W1}", f"{D} * {W1}'"],
]


def verdicts(folder, answers, *edits):
    """A letter for each blank (right, wrong, unfilled or not checked), and the faults outside."""
    octave_solution(folder)
    for old, new in [*zip(RIGHT, answers, strict=True), *edits]:
        edit(folder, old, old if new is None else new)
    blanks, rest = blank_findings(sole_solution(folder), 20)
    outside = [f for f in rest.findings if f.is_wrong or f.quantity not in BLANK_QUANTITIES]
    return "".join(map(letter, blanks)), [f.quantity for f in outside if f.is_wrong]


def letter(finding):
    if finding.is_wrong:
        return "u" if UNFILLED in finding.problem else "w"
    return "r" if finding.checked else "?"


def check_pattern(pattern, option, folder):
    texts = {"r": RIGHT, "u": ZEROS, "w": [options[option] for options in WRONG]}
    answers = [texts[kind][i] for i, kind in enumerate(pattern)]
    assert verdicts(folder, answers) == ("".join(pattern), [])


@pytest.mark.parametrize(("pattern", "option"), [("uuuuu", 0), ("wrwrw", 1), ("uwrwu", 2)])
def test_blanks_do_not_affect_each_other(pattern, option, here):
    check_pattern(pattern, option, here / "s")


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "option"), [("u", 0), ("w", 0), ("w", 1), ("w", 2)])
@pytest.mark.parametrize("mask", list(itertools.product([0, 1], repeat=5)))
def test_every_pattern(mask, kind, option, here):
    check_pattern([kind if bit else "r" for bit in mask], option, here / "s")


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ([f"{RIGHT[0]}'", None, None, None, None], "wrrrr"),  # which stops fprop at blank 2
        ([ZEROS[0], f"2 * {RIGHT[1]}", None, None, None], "uwrrr"),  # zeros would hide the 2
        ([f"1 ./ (1 + exp(-{Z})", None, None, f"sum({D},, 2)", None], "wrrwr"),
        ([f"{Z}'", f"{W2}' * {H}; inputs_to_softmax += {BIAS}", None, None, None], "wrrrr"),
    ],
)
@pytest.mark.long
def test_answers_that_the_course_does_not_offer(answers, expected, here):
    assert verdicts(here / "s", answers) == (expected, [])


@pytest.mark.parametrize(("second", "expected"), [(None, "rrrrr"), (f"2 * {RIGHT[1]}", "rwrrr")])
def test_a_fault_outside_neither_costs_nor_hides_a_blank(second, expected, here):
    found = verdicts(here / "s", [None, second, None, None, None], ("scores, 1", "scores, 2"))
    assert found == (expected, ["output_layer_state"])


def test_parity_blames_the_first_blank_for_stopping_the_second(cli, here):
    edit(octave_solution(here / "s"), RIGHT[0], f"{RIGHT[0]}'")
    out = cli("parity", "s", status=1).out
    assert f"FAIL  {H}" in out and out.count("FAIL") == 1
