"""What a run shows: the course's log on standard output, and a bar on a terminal."""

import math
import os
import sys
from contextlib import nullcontext
from typing import TextIO

import numpy as np

from nnlm.data.vocabulary import UNKNOWN
from nnlm.model.history import NOT_HELD_OUT
from nnlm.model.scoring import frequency_ce
from nnlm.training.progress import ProgressBar
from nnlm.training.run import RECORD_EVERY, Listener, Run


class Console(Listener):
    """The lines that the course's `train` leaves on the screen, less the timing line."""

    each_step = False

    def __init__(self, bar: bool | None = None, quiet: bool = False) -> None:
        """By default there is a bar on a terminal. `quiet` keeps only the closing figures."""
        has_bar = sys.stderr.isatty() if bar is None else bar
        self._bar = ProgressBar(leave=False) if has_bar else None
        self._quiet = quiet

    def started(self, run: Run) -> None:
        if self._bar:
            self._bar.started(run)

    def epoch_started(self, run: Run) -> None:
        self._say(f"Epoch {run.position.epoch}")

    def stepped(self, run: Run) -> None:
        position = run.position
        history = run.model.history
        if self._bar:
            self._bar.stepped(run)
        if position.batch % RECORD_EVERY == 0 and run.model.is_next_word:
            mean = history.training[-1].value
            if position.batch == RECORD_EVERY and history.loss_name == "CE" and history.epochs:
                # The course restarts its running mean at a new epoch, but not that mean's counter.
                mean *= RECORD_EVERY / (RECORD_EVERY + history.epochs[-1].batch % RECORD_EVERY)
            self._say(f"Batch {position.batch} Train {history.loss_name} {mean:.3f}")

    def validated(self, run: Run) -> None:
        history = run.model.history
        label = "Running validation ... Validation CE" if history.held_out else NOT_HELD_OUT
        self._say(f"{label} {history.validation[-1].value:.3f}")

    def epoch_ended(self, run: Run) -> None:
        history = run.model.history
        if history.epochs and history.epochs[-1].epoch == run.position.epoch - 1:
            self._say(f"Average Training {history.loss_name} {history.train_loss:.3f}")
        if history.validation and not run.dataset.ngram_size:
            label = "Validation perplexity" if history.held_out else "Perplexity (not held out)"
            self._say(f"{label} {math.exp(history.validation[-1].value):.1f}")

    def finished(self, run: Run) -> None:
        history = run.model.history
        if history.kept:
            ending = "Stopped early" if history.stopped_early else "Reached the last epoch"
            self._say(f"{ending}; keeping the weights of {history.kept}.")
        self._say("Finished Training.")
        self._say(f"Final Training {history.loss_name} {history.train_loss:.3f}")
        for name, value in [("Validation", history.valid_ce), ("Test", history.test_ce)]:
            if value is not None:
                self._say(f"Final {name} CE {value:.3f}")
                if run.model.knows_sentences:
                    self._say(f"Final {name} perplexity {math.exp(value):.1f}")
        if history.validation and not history.held_out:
            self._say(f"Final {history.validation_name} {history.closing_ce:.3f}")
        if run.model.is_next_word and not run.dataset.ngram_size:
            self._say_what_to_judge_by(run)

    def _say_what_to_judge_by(self, run: Run) -> None:
        data = run.dataset
        size = run.job.network.ngram_size
        counts = data.vocabulary.counts
        splits = {"validation" if run.model.history.held_out else "scored text": data.valid}
        if run.model.history.test_ce is not None:
            splits["test"] = data.test
        targets = {name: text.ngrams(size)[:, -1] for name, text in splits.items()}
        targets = {name: words for name, words in targets.items() if len(words)}
        guesses = {n: math.exp(frequency_ce(counts, t)) for n, t in targets.items()}
        figures = ", ".join(f"{name} {guess:.1f}" for name, guess in guesses.items())
        self._say(f"Perplexity of guessing by word frequency alone: {figures or '-'}")
        if run.model.knows_sentences:
            unknown = data.vocabulary.indices[UNKNOWN]
            shares = {"training": np.count_nonzero(data.train.tokens == unknown) / len(data.train)}
            shares |= {name: np.mean(words == unknown) for name, words in targets.items()}
            figures = ", ".join(f"{name} {share:.1%}" for name, share in shares.items())
            self._say(f"Share of {UNKNOWN}: {figures}")

    def closed(self, run: Run) -> None:
        if self._bar:
            self._bar.closed(run)

    def _say(self, line: str) -> None:
        if line.startswith(("Final", "Perplexity of", "Share")) or not self._quiet:
            with self._bar.lifted() if self._bar else nullcontext():
                print_or_drop(line, sys.stdout)


def print_or_drop(line: str, stream: TextIO) -> None:
    """`nnlm train | head`, or a log on a full disk, must still end with a saved model."""
    try:
        print(line, file=stream, flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
