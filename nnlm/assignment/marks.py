"""The five blanks, and a student's marks for them."""

from collections import Counter
from typing import NamedTuple

from nnlm.checks.diagnosis import UNFILLED
from nnlm.checks.solutions.stages import B2, EMBEDDING_STATE, HIDDEN_STATE, W1, W2

_DERIV_1 = "back_propagated_deriv_1"


class Blank(NamedTuple):
    function: str
    quantity: str  # the course's name for the result
    arguments: tuple[str, ...]


BLANKS = [
    Blank("hidden_state", HIDDEN_STATE, ("inputs_to_hidden_units",)),
    Blank("softmax_inputs", "inputs_to_softmax", (W2, HIDDEN_STATE, B2)),
    Blank("embed_to_hid_gradient", "embed_to_hid_weights_gradient", (EMBEDDING_STATE, _DERIV_1)),
    Blank("hid_bias_gradient", "hid_bias_gradient", (_DERIV_1,)),
    Blank("embedding_deriv", "back_propagated_deriv_2", (W1, _DERIV_1)),
]

FUNCTIONS = (*(blank.function for blank in BLANKS), "fprop", "backprop")

RIGHT = "right"
WRONG = "wrong"
EMPTY = "unfilled"
NOT_CHECKED = "not checked"
_LABELS = {RIGHT: "ok", WRONG: "FAIL", EMPTY: "FAIL", NOT_CHECKED: "-"}


class Mark(NamedTuple):
    outcome: str
    problem: str | None = None  # the fault, or why it was not checked

    @classmethod
    def of(cls, problem: str | None) -> "Mark":
        if problem is None:
            return cls(RIGHT)
        return cls(EMPTY if UNFILLED in problem else WRONG, problem)

    @property
    def is_fault(self) -> bool:
        return self.outcome in (WRONG, EMPTY)


class Marks(NamedTuple):
    parts: list[Mark]  # the five blanks, and then everything outside them

    @classmethod
    def not_checked(cls, reason: str) -> "Marks":
        return cls([*[Mark(NOT_CHECKED)] * len(BLANKS), Mark(NOT_CHECKED, reason)])

    @property
    def right(self) -> int | None:
        """How many blanks are right. That is not known if one of them was not checked."""
        outcomes = [mark.outcome for mark in self.parts[:-1]]
        return None if NOT_CHECKED in outcomes else outcomes.count(RIGHT)

    @property
    def problems(self) -> list[str]:
        return list(dict.fromkeys(mark.problem for mark in self.parts if mark.problem))

    def summary(self) -> str:
        """Such as `4 of 5`, or `4 right, 1 not checked`."""
        counts = Counter(mark.outcome for mark in self.parts[:-1])
        if self.right is not None:
            return f"{self.right} of {len(BLANKS)}"
        if counts[NOT_CHECKED] == len(BLANKS):
            return NOT_CHECKED
        return ", ".join(f"{counts[outcome]} {outcome}" for outcome in _LABELS if counts[outcome])

    def lines(self) -> list[str]:
        """A line or two for each blank, and last the total or the fault outside the blanks."""
        names = [f"{number}. {blank.function}" for number, blank in enumerate(BLANKS, 1)]
        lines = []
        rest = self.parts[-1]
        for name, mark in zip([*names, "the rest"], self.parts, strict=True):
            lines.append(f"{_LABELS[mark.outcome]:<6}{name}")
            if mark.problem:
                lines.append(f"         {mark.problem}")
        if rest.is_fault:
            return [*lines, f"There is a fault outside the blanks: {rest.problem}"]
        if self.right is None:
            return [*lines, f"Blanks: {self.summary()}. What was not checked may well be right."]
        if rest.outcome == NOT_CHECKED:
            return [*lines, f"{self.summary()} blanks are right, but the rest was not all checked."]
        return [*lines, f"{self.summary()} blanks are right."]
