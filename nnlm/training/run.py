"""The training loop: around a trainer's steps it records, validates and stops."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from nnlm import cores
from nnlm.data.corpus import Corpus
from nnlm.data.dataset import Dataset
from nnlm.data.sources import Address
from nnlm.errors import DivergedError, NnlmError
from nnlm.files.reading import PathLike
from nnlm.model.history import Point
from nnlm.model.members import members_of
from nnlm.model.model import Model
from nnlm.model.network import Network
from nnlm.model.origins import is_held_out
from nnlm.model.protocols import Arrays
from nnlm.model.scoring import Split, held_out_cases
from nnlm.rng import octave_rand
from nnlm.training.batch_trainer import BatchTrainer
from nnlm.training.planning import choose_plan
from nnlm.training.protocol import Job, Step, Trainer
from nnlm.training.settings import Settings
from nnlm.training.signals import deferred_signals, insistent_ctrl_c
from nnlm.training.stepping import as_planned

RECORD_EVERY = 100  # batches, as in the course's log


class Listener:
    """Told of each event of a run. Override what you need."""

    each_step = True  # False lets `stepped` skip to every 100th step or so, which is faster

    def started(self, run: Run) -> None: ...
    def epoch_started(self, run: Run) -> None: ...
    def stepped(self, run: Run) -> None: ...
    def validated(self, run: Run) -> None: ...
    def epoch_ended(self, run: Run) -> None: ...
    def finished(self, run: Run) -> None: ...
    def closed(self, run: Run) -> None: ...  # last, however the run ended


def _watches_each_step(listener: Listener) -> bool:
    is_own = getattr(listener.stepped, "__func__", None) is not Listener.stepped
    return is_own and getattr(listener, "each_step", True)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C or SIGTERM stopped training between two steps. `model` is the model so far."""

    last_model: Model | None = None  # of the latest stop, for a prompt, where nothing catches it

    def __init__(self, run: Run, signal_number: int) -> None:
        super().__init__(
            f"Training stopped in epoch {run.position.epoch}. Run it again to start afresh, or "
            "keep the model so far with `import nnlm; stopped = nnlm.Interrupted.last_model`. "
            "The option `init=stopped` trains that further."
        )
        self.run = run
        self.model = run.model
        self.signal_number = signal_number
        self.checkpoint: PathLike | None = None  # where the run was saved, if it was
        Interrupted.last_model = run.model

    def _render_traceback_(self) -> list[str]:
        """IPython shows these lines in place of the traceback."""
        return [str(self)]


@dataclass
class Position:
    """How far the current epoch has come."""

    epoch: int = 1
    batch: int = 0
    cursor: int = 0
    fraction: float = 0.0
    loss: float = 0.0  # summed since the start of the epoch
    examples: int = 0
    recent_loss: float = 0.0  # summed since the last recorded point
    recent_examples: int = 0

    def advance(self, step: Step) -> None:
        self.batch = self.batch + 1
        self.cursor = step.cursor
        self.fraction = step.fraction
        self.loss += step.loss
        self.examples += step.examples
        self.recent_loss += step.loss
        self.recent_examples += step.examples

    def point(self, value: float) -> Point:
        return Point(self.epoch, self.batch, self.epoch - 1 + self.fraction, value)


class Run:
    """A run in progress. A `Listener` reads its `model`, `dataset`, `settings` and `position`."""

    def __init__(
        self, model: Model, dataset: Dataset, trainer: Trainer, settings: Settings
    ) -> None:
        network = model.network
        assert network is not None and settings.seed is not None
        self.model = model
        self.dataset = dataset
        self.trainer = trainer
        self.settings = settings
        self.trainer_members = members_of(trainer)
        rng = octave_rand(settings.seed)
        counts = dataset.vocabulary.counts
        self.job = Job(network, model.arrays, {}, rng, dataset.train, counts, settings)
        model.history.held_out = is_held_out(model, dataset)
        self.position = Position()
        self.data_path: Address = None  # by which a checkpoint finds the data again
        self.best_arrays: Arrays = {}  # kept only for early stopping
        self.last_arrays: Arrays = {}  # where training ended, once the model has the best instead
        self._valid = self._split(dataset.valid)
        if settings.patience_limit and not self._valid:
            raise NnlmError("Early stopping needs validation data. For word2vec, add --hold-out.")
        if unknown := [name for name in self.job.frozen if name not in model.arrays]:
            names = ", ".join(model.arrays)
            raise NnlmError(f"There is no array {unknown[0]!r} to freeze. This model has {names}.")
        guarded = [] if self.trainer_members.leaves_frozen else self.job.frozen
        self._frozen = {name: model.arrays[name].copy() for name in guarded}
        self._listeners: Sequence[Listener] = ()
        self._signals: list[int] = []
        self._clock = 0.0

    def train(self, listeners: Sequence[Listener] = ()) -> Model:
        with self._running(listeners):
            while self.position.epoch <= self.settings.epochs and not self._out_of_patience():
                self._tell("epoch_started")
                self._validate_if_due()  # a resumed run may have stopped just before validating
                steps = self.trainer.epoch(self.job, self.position.epoch, self.position.cursor)
                while not self._out_of_patience() and (step := next(steps, None)):
                    self._after_step(step)
                self._after_epoch()
            self._finish()
        return self.model

    def check_finite(self) -> None:
        if name := self.model.non_finite_array():
            raise _diverged(name)

    def _split(self, text: Corpus) -> Split | None:
        network = self.job.network
        is_wanted = is_validated(network, self.dataset, self.settings)
        if not (is_wanted and len(text) and network.layer_members.log_probs):
            return None
        return Split(network, held_out_cases(network, text, self.job.counts))

    @contextmanager
    def _running(self, listeners: Sequence[Listener]) -> Iterator[None]:
        self._listeners = listeners
        if not any(map(_watches_each_step, listeners)):
            pause_every = math.gcd(RECORD_EVERY, self.settings.validate_every)
            self.job = replace(self.job, pause_every=pause_every)
        with insistent_ctrl_c():
            if isinstance(self.trainer, BatchTrainer) and not self.job.plan:
                self.job = replace(self.job, plan=choose_plan(self.job, self.trainer_members))
            self.trainer.prepare(self.job)
        # Overflow is expected at large learning rates; what matters is checked after each step.
        overflow_allowed = np.errstate(all="ignore")
        with deferred_signals() as self._signals, cores.working(self.job.threads), overflow_allowed:
            try:
                self._clock = time.perf_counter()
                self._tell("started")
                self._take_snapshot(0)
                yield
            finally:
                self._tell("closed")

    def _after_step(self, step: Step) -> None:
        if not math.isfinite(step.loss):
            raise _diverged("the loss")
        for name, array in self._frozen.items():
            self.model.arrays[name][...] = array
        self.position.advance(step)
        if self.position.batch % RECORD_EVERY == 0:
            self._record_recent_loss()
        if step.settled:
            self._tell("stepped")
            self._stop_if_asked()
            self._validate_if_due()

    def _after_epoch(self) -> None:
        position = self.position
        history = self.model.history
        self.check_finite()
        self._validate()
        self._record_recent_loss()
        if position.examples:
            history.epochs.append(position.point(position.loss / position.examples))
            history.epoch_seconds.append(self._seconds())
        self._take_snapshot(position.epoch)
        self.position = Position(position.epoch + 1)
        self._tell("epoch_ended")

    def _record_recent_loss(self) -> None:
        position = self.position
        if position.recent_examples:
            mean = position.recent_loss / position.recent_examples
            self.model.history.training.append(position.point(mean))
        position.recent_loss = 0.0
        position.recent_examples = 0

    def _validate_if_due(self) -> None:
        batch = self.position.batch
        if batch and batch % self.settings.validate_every == 0 and self._validate():
            self._tell("validated")

    def _validate(self) -> bool:
        """Record validation CE, unless there is none or these weights have been scored."""
        points = self.model.history.validation
        position = self.position
        if not self._valid or (points and points[-1][:2] == (position.epoch, position.batch)):
            return False
        points.append(position.point(self._cross_entropy(self._valid)))
        self.model.history.validation_seconds.append(self._seconds())
        if self.settings.patience_limit and self._validations_since_best() == 0:
            self.best_arrays = {name: array.copy() for name, array in self.model.arrays.items()}
        return True

    def _validations_since_best(self) -> int:
        values = [point.value for point in self.model.history.validation]
        return len(values) - 1 - values.index(min(values)) if values else 0

    def _out_of_patience(self) -> bool:
        limit = self.settings.patience_limit
        return limit is not None and self._validations_since_best() >= limit

    def _finish(self) -> None:
        history = self.model.history
        if not history.epochs:
            raise NnlmError(
                "The data gave no training examples: its sentences are too short, or subsampling "
                "dropped nearly every word (sample=0 turns that off)."
            )
        kept = self.best_arrays or self.model.arrays
        history.kept_best = bool(self.best_arrays)
        if self._valid and history.held_out:
            test = self._split(self.dataset.test)
            if test and not self.dataset.test_repeats_validation:
                history.test_ce = self._cross_entropy(test, kept)
            history.valid_ce = history.closing_ce
        if self.best_arrays:
            self.last_arrays = dict(self.model.arrays)
            self.model.arrays.update(kept)
        history.stopped_early = self._out_of_patience()
        self._tell("finished")

    def _cross_entropy(self, split: Split, arrays: Arrays | None = None) -> float:
        self._seconds()
        with as_planned(self.job.plan):
            value = float(split.losses(arrays or self.model.arrays, self._stop_if_asked).mean())
        self._seconds(was_training=False)
        if not math.isfinite(value):
            raise _diverged("the cross entropy")
        return value

    def _take_snapshot(self, epoch: int) -> None:
        if self.settings.snapshots:
            self.model.snapshots.setdefault(epoch, self.model.vectors.matrix.astype(np.float32))

    def _stop_if_asked(self) -> None:
        if self._signals:
            raise Interrupted(self, self._signals[0])

    def _seconds(self, was_training: bool = True) -> float:
        """Book the time since the last call. Returns all that was spent on training."""
        history = self.model.history
        previous = self._clock
        self._clock = time.perf_counter()
        history.seconds += self._clock - previous
        if was_training:
            history.training_seconds += self._clock - previous
        return history.training_seconds

    def _tell(self, event: str) -> None:
        self._seconds()
        trained = dict(self.job.arrays)
        for listener in self._listeners:
            getattr(listener, event)(self)
        if event not in ("finished", "closed"):
            self._adopt_assignments(trained)

    def _adopt_assignments(self, trained: Arrays) -> None:
        """A trainer may hold on to its arrays, so what a listener assigned is copied into those."""
        assigned = self.model.arrays
        self.model.arrays = self.job.arrays
        changed = {  # copied first, since a listener may have swapped two
            name: np.array(assigned[name])
            for name, array in trained.items()
            if assigned.get(name, array) is not array
        }
        for name, new in changed.items():
            if new.shape != trained[name].shape:
                problem = f"A listener gave {name} the shape {new.shape}"
                raise NnlmError(f"{problem}, but it must stay {trained[name].shape}.")
            trained[name][...] = new
            self.job.arrays[name] = trained[name]


def is_validated(network: Network, dataset: Dataset, settings: Settings) -> bool:
    """word2vec is validated only if that is asked for, by `hold_out` or by a held-out text."""
    return network.is_next_word or settings.hold_out or bool(dataset.split_names)


def _diverged(what: str) -> DivergedError:
    return DivergedError(f"Training diverged: {what} is no longer finite. Lower the learning rate.")
