"""A student's marks for one sheet."""

from collections import Counter
from typing import NamedTuple

from nnlm.assignment.sheets import PART_ONE, Sheet
from nnlm.checks.diagnosis import UNFILLED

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
    parts: list[Mark]  # the blanks, and then everything outside them
    sheet: Sheet = PART_ONE

    @classmethod
    def not_checked(cls, reason: str, sheet: Sheet = PART_ONE) -> "Marks":
        return cls([*[Mark(NOT_CHECKED)] * len(sheet.blanks), Mark(NOT_CHECKED, reason)], sheet)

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
            return f"{self.right} of {len(self.sheet.blanks)}"
        if counts[NOT_CHECKED] == len(self.sheet.blanks):
            return NOT_CHECKED
        return ", ".join(f"{counts[outcome]} {outcome}" for outcome in _LABELS if counts[outcome])

    def lines(self) -> list[str]:
        """A line or two for each blank, and last the total or the fault outside the blanks."""
        names = [f"{number}. {blank}" for number, blank in enumerate(self.sheet.blanks, 1)]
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
