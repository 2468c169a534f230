"""What happened during training. Every figure is a true mean."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from nnlm.display import Displayed, Table

NOT_HELD_OUT = "CE (not held out)"
CE_MEANING = (
    "CE is the cross entropy: the mean of -log(the right word's probability). Lower is better."
)
_ROWS_AT_EACH_END = 10


class Point(NamedTuple):
    epoch: int  # from 1
    batch: int  # steps into that epoch
    time: float  # epochs since the start: 1.5 is half-way through the second
    value: float


@dataclass(repr=False)
class History(Displayed):
    """The curves of a run, and its closing figures. CE is cross entropy."""

    loss_name: str = "CE"  # of the training loss; "loss" where that is not a next-word CE
    training: list[Point] = field(default_factory=list)  # the loss, every 100 batches
    epochs: list[Point] = field(default_factory=list)  # the loss, over each whole epoch
    validation: list[Point] = field(default_factory=list)  # CE, on schedule and after each epoch
    valid_ce: float | None = None  # of the returned weights; these two only if `held_out`
    test_ce: float | None = None
    held_out: bool = True  # False if the model may have learned its validation and test cases
    stopped_early: bool = False
    kept_best: bool = False  # whether the returned weights are those of the best validation
    seconds: float = 0.0
    training_seconds: float = field(default=0.0, compare=False)  # without validation and the test
    # The value of `training_seconds` at each point of `validation`, and of `epochs`.
    validation_seconds: list[float] = field(default_factory=list, compare=False)
    epoch_seconds: list[float] = field(default_factory=list, compare=False)

    @property
    def train_loss(self) -> float | None:
        """The last epoch's mean."""
        return self.epochs[-1].value if self.epochs else None

    @property
    def validation_name(self) -> str:
        """What the `validation` curve may honestly be called."""
        return "validation CE" if self.held_out else NOT_HELD_OUT

    @property
    def closing_ce(self) -> float | None:
        """The point of the `validation` curve that belongs to the returned weights."""
        return self._kept_point().value if self.validation else None

    @property
    def kept(self) -> str | None:
        """Under early stopping, when the returned weights were reached."""
        point = self._kept_point() if self.kept_best else None
        return point and f"epoch {point.epoch}, batch {point.batch}"

    def _kept_point(self) -> Point:
        points = self.validation
        return min(points, key=lambda point: point.value) if self.kept_best else points[-1]

    def _tables(self) -> list[Table]:
        if not self.epochs:
            return [Table([], [], notes=["There is no training history."])]
        valid = {point[:2]: point.value for point in self.validation}
        rows: list[list[object]] = [[p.epoch, p.value, valid.get(p[:2])] for p in self.epochs]
        if len(rows) > 2 * _ROWS_AT_EACH_END:
            rows[_ROWS_AT_EACH_END:-_ROWS_AT_EACH_END] = [["..."] * 3]
        has_test = self.held_out and self.test_ce is not None
        test = f"Test CE is {self.test_ce:.3f}. " if has_test else ""
        header = ["epoch", f"training {self.loss_name}", self.validation_name]
        notes = [f"{test}Training took {self.seconds:.1f} seconds.", CE_MEANING]
        if self.kept:
            figure = f"{self.validation_name} is {self.closing_ce:.3f}"
            notes.insert(0, f"The model keeps the weights of {self.kept}, whose {figure}.")
        return [Table(header, rows, 0, notes=notes)]

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> History:
        curves: dict[str, Any] = {
            name: [Point(int(e), int(b), float(t), float(v)) for e, b, t, v in values[name]]
            for name in ("training", "epochs", "validation")
        }
        return cls(**values | curves)
