"""What happened during training. Every figure is a true mean."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Point(NamedTuple):
    epoch: int  # from 1
    batch: int  # steps into that epoch
    time: float  # epochs since the start: 1.5 is half-way through the second
    value: float


@dataclass
class History:
    loss_name: str = "CE"  # of the training loss; "loss" where that is not a next-word CE
    training: list[Point] = field(default_factory=list)  # the loss, every 100 batches
    epochs: list[Point] = field(default_factory=list)  # the loss, over each whole epoch
    validation: list[Point] = field(default_factory=list)  # CE, on schedule and after each epoch
    valid_ce: float | None = None  # of the returned weights
    test_ce: float | None = None
    stopped_early: bool = False
    seconds: float = 0.0
    # The value of `seconds` at each point of `validation`, and of `epochs`.
    validation_seconds: list[float] = field(default_factory=list, compare=False)
    epoch_seconds: list[float] = field(default_factory=list, compare=False)

    @property
    def train_loss(self) -> float | None:
        """The last epoch's mean."""
        return self.epochs[-1].value if self.epochs else None

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> History:
        curves: dict[str, Any] = {
            name: [Point(int(e), int(b), float(t), float(v)) for e, b, t, v in values[name]]
            for name in ("training", "epochs", "validation")
        }
        return cls(**values | curves)
