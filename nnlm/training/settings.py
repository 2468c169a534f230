"""The settings of a run that belong to no plugin."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from nnlm.data.tokenisers import TOKENISERS
from nnlm.errors import NnlmError
from nnlm.options import option
from nnlm.rng import MAX_SEED


@dataclass(frozen=True)
class Settings:
    epochs: int = option(1, "passes over the training data", at_least=1, at_most=1_000_000)
    seed: int | None = option(
        None, "as in Octave's randn('state', SEED)", at_least=0, at_most=MAX_SEED
    )
    dtype: str = option("float64", "precision of the weights", choices=("float64", "float32"))
    threads: int | None = option(None, "how many cores to use", at_least=1, at_most=1024)
    shuffle: bool = option(
        False, "take the examples in a new order every epoch; the default for text"
    )
    early_stop: bool = option(False, "stop when validation CE rises, and keep the best weights")
    patience: int | None = option(
        None, "stop early after this many validations with no gain", at_least=1
    )
    validate_every: int = option(1000, "batches between validations", at_least=1)
    snapshots: bool = option(False, "keep the embeddings of every epoch, for animations")
    freeze: list[str] | None = option(None, "arrays that training leaves exactly as they start")
    min_count: int | None = option(None, "text: leave out words seen fewer times", at_least=1)
    tokeniser: str | None = option(
        None, "text: how to cut it into words", choices=tuple(TOKENISERS)
    )
    encoding: str | None = option(None, "text: its encoding if not UTF-8, such as latin-1")
    column: str | None = option(None, "text: the column of a CSV or JSON lines file that holds it")

    def __post_init__(self) -> None:
        names: Any = self.freeze.split(",") if isinstance(self.freeze, str) else self.freeze or ()
        if not isinstance(names, Iterable):
            raise NnlmError(f"freeze must be the names of arrays; got {names!r}.")
        object.__setattr__(self, "freeze", sorted({str(name).strip() for name in names}) or None)

    @property
    def reading(self) -> dict[str, Any]:
        """The keywords of `load_dataset`."""
        names = ("min_count", "tokeniser", "encoding", "column")
        return {name: getattr(self, name) for name in names}

    @property
    def patience_limit(self) -> int | None:
        """None when the run never stops early."""
        return self.patience or (1 if self.early_stop else None)
