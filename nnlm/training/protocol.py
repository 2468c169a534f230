"""What a trainer must do. Most subclass `BatchTrainer`, and write only the update rule."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from nnlm.cores import usable_cores
from nnlm.data.corpus import Corpus
from nnlm.model.network import Network
from nnlm.model.protocols import Arrays
from nnlm.training.settings import Settings


class Plan(NamedTuple):
    """How a run steps. `str(plan)` says so in words, with the reasons."""

    work: int = 0  # of one step
    is_compiled: bool = False  # whether the small steps between matrix products are
    has_compiled_update: bool = False  # whether the trainer's rule is too
    is_fused: bool = False  # whether the whole network is one compiled loop
    parts: int = 1  # that each batch is cut into
    tables: tuple[str, ...] = ()  # the arrays of which a step moves only the rows in use
    reasons: tuple[str, ...] = ()

    def __str__(self) -> str:
        return " ".join(self.reasons)


@dataclass(frozen=True)
class Job:
    """Everything a trainer works on. `arrays`, `state` and `rng` go into checkpoints."""

    network: Network
    arrays: Arrays  # the model's; update them in place
    state: Arrays  # the trainer's own, empty at first
    rng: np.random.Generator  # Octave's `rand`, for the output layer
    corpus: Corpus
    counts: np.ndarray  # (V,) of the words
    settings: Settings
    pause_every: int = 1  # every step whose number this divides must be settled
    plan: Plan | None = None  # of a `BatchTrainer`; the run chooses one unless it is given

    @property
    def threads(self) -> int:
        """How many a parallel trainer should start."""
        return min(self.settings.threads or usable_cores(), usable_cores())

    @property
    def frozen(self) -> list[str]:
        """The names of the arrays that must not change."""
        return self.settings.freeze or []

    def stream(self, *key: int) -> np.random.Generator:
        """Random numbers fixed by the seed and a key, so a resumed epoch draws them again."""
        return np.random.default_rng(np.random.SeedSequence(self.settings.seed, spawn_key=key))

    def progress(self, epoch: int, fraction: float) -> float:
        """From 0 at the start of the run to 1 at its end."""
        return (epoch - 1 + fraction) / self.settings.epochs


class Step(NamedTuple):
    """What a trainer reports after each piece of its work."""

    loss: float  # summed over the examples
    examples: int
    fraction: float  # of the epoch done
    cursor: int  # the trainer's own bookmark, handed back to `epoch` on resuming
    settled: bool = True  # False if the arrays are not yet, or no longer, those after this step


class Trainer(Protocol):
    """Takes the steps of a run. `nnlm.model.members` lists its optional members."""

    def serves(self, network: Network) -> bool:
        """Whether it can train this architecture with this output layer."""

    def prepare(self, job: Job) -> None:
        """Check the job and do any slow set-up. Ctrl-C is not held back during this."""

    def epoch(self, job: Job, epoch: int, cursor: int) -> Iterator[Step]:
        """Train from `cursor` (0 at first). The run may stop or checkpoint at any settled step."""
