"""Saying early that the softmax will make a run long."""

import logging
import time

from nnlm.model.softmax import Softmax
from nnlm.training.run import Listener, Run

_WATCHED_SECONDS, _LONG_SECONDS = 5, 600


class PaceWarning(Listener):
    each_step = False

    def started(self, run: Run) -> None:
        self._is_due = isinstance(run.job.network.output_layer, Softmax)
        self._began, self._done_before = time.perf_counter(), _done(run)

    def stepped(self, run: Run) -> None:
        seconds, done = time.perf_counter() - self._began, _done(run) - self._done_before
        if not (self._is_due and seconds >= _WATCHED_SECONDS and done):
            return
        self._is_due = False
        if (total := seconds / done * (1 - self._done_before)) > _LONG_SECONDS:
            logging.getLogger("nnlm").warning(
                f"At this pace the run will take about {total / 60:,.0f} minutes. With a large "
                "vocabulary, --output-layer hs or nce is many times faster than the softmax."
            )


def _done(run: Run) -> float:
    return run.job.progress(run.position.epoch, run.position.fraction)
