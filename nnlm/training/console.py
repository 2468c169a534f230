"""What a run shows: the course's log on standard output, and a bar on a terminal."""

import os
import sys
import time
from typing import Any, TextIO

from nnlm.training.run import RECORD_EVERY, Listener, Run


class Console(Listener):
    """The lines that the course's `train` leaves on the screen, less the timing line."""

    each_step = False

    def __init__(self) -> None:
        self._bar: Any = None
        self._began = self._first_word = 0.0

    def started(self, run: Run) -> None:
        if not sys.stderr.isatty():
            return
        from tqdm import tqdm

        self._began, self._first_word = time.perf_counter(), _words_done(run)
        self._bar = tqdm(
            total=len(run.job.corpus) * run.settings.epochs,
            initial=self._first_word,
            leave=False,
            dynamic_ncols=True,
            smoothing=0,
            bar_format="{percentage:3.0f}%|{bar}| {desc}, {remaining} left",
            desc="starting",
        )

    def epoch_started(self, run: Run) -> None:
        self._say(f"Epoch {run.position.epoch}")

    def stepped(self, run: Run) -> None:
        position, history = run.position, run.model.history
        if self._bar is not None and position.examples:
            done = min(_words_done(run), self._bar.total)
            speed = (done - self._first_word) / (time.perf_counter() - self._began)
            mean = position.loss / position.examples
            self._bar.desc = f"{speed:,.0f} words/s, mean {history.loss_name} {mean:.3f}"
            self._bar.update(done - self._bar.n)
        if position.batch % RECORD_EVERY == 0 and run.model.is_next_word:
            mean = history.training[-1].value
            if position.batch == RECORD_EVERY and history.loss_name == "CE" and history.epochs:
                # The course restarts its running mean at a new epoch, but not that mean's counter.
                mean *= RECORD_EVERY / (RECORD_EVERY + history.epochs[-1].batch % RECORD_EVERY)
            self._say(f"Batch {position.batch} Train {history.loss_name} {mean:.3f}")

    def validated(self, run: Run) -> None:
        value = run.model.history.validation[-1].value
        self._say(f"Running validation ... Validation CE {value:.3f}")

    def epoch_ended(self, run: Run) -> None:
        history = run.model.history
        if history.epochs and history.epochs[-1].epoch == run.position.epoch - 1:
            self._say(f"Average Training {history.loss_name} {history.train_loss:.3f}")

    def finished(self, run: Run) -> None:
        history = run.model.history
        if history.stopped_early:
            best = min(history.validation, key=lambda point: point.value)
            self._say(
                f"Stopped early; keeping the weights of epoch {best.epoch}, batch {best.batch}."
            )
        self._say("Finished Training.")
        self._say(f"Final Training {history.loss_name} {history.train_loss:.3f}")
        for name, value in [("Validation", history.valid_ce), ("Test", history.test_ce)]:
            if value is not None:
                self._say(f"Final {name} CE {value:.3f}")

    def closed(self, run: Run) -> None:
        if self._bar is not None:
            self._bar.close()

    def _say(self, line: str) -> None:
        if self._bar is not None:
            self._bar.clear()
        print_or_drop(line, sys.stdout)
        if self._bar is not None:
            self._bar.refresh()


def print_or_drop(line: str, stream: TextIO) -> None:
    """`nnlm train | head`, or a log on a full disk, must still end with a saved model."""
    try:
        print(line, file=stream, flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _words_done(run: Run) -> int:
    return round((run.position.epoch - 1 + run.position.fraction) * len(run.job.corpus))
