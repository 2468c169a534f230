"""How a check of a plugin can end."""

from typing import Any, Literal, NamedTuple

import numpy as np

from nnlm.model.protocols import Arrays


class Outcome(NamedTuple):
    check: str
    verdict: Literal["ok", "FAIL", "n/a", "not checked"]
    reason: str = ""

    def __str__(self) -> str:
        return f"{self.check}: {self.reason}" if self.reason else self.check


class Failure(Exception):
    """The plugin is wrong."""


class DoesNotApply(Exception):
    """The plugin has nothing that this check is about."""


def demand(condition: Any, problem: str) -> None:
    if not condition:
        raise Failure(problem)


def demand_equal(first: Arrays, second: Arrays, problem: str) -> None:
    for name in first:
        demand(np.array_equal(first[name], second[name]), f"{name} {problem}")


def is_close(first: Any, second: Any) -> bool:
    """Equal but for rounding, measured against the largest value. NaN is close to nothing."""
    tolerance = 1e-11 + 1e-7 * np.abs(first).max(initial=0)
    return np.shape(first) == np.shape(second) and bool(np.all(np.abs(first - second) <= tolerance))
