"""A progress bar, for a terminal or a notebook."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from nnlm.training.run import Listener, Run


class _NotebookLine:
    """A file for tqdm that is one line of a cell's output. It needs no widgets."""

    encoding = "utf-8"

    def __init__(self) -> None:
        display = sys.modules["IPython.display"].display
        self._line = display({"text/plain": ""}, raw=True, display_id=True)

    def write(self, text: str) -> None:
        if text.strip():
            self._line.update({"text/plain": text.strip()}, raw=True)

    def flush(self) -> None: ...


def is_in_notebook() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython.display" in sys.modules else None
    return hasattr(shell, "kernel")


def new_bar(**options: Any) -> Any:
    from tqdm import tqdm

    if is_in_notebook():
        return tqdm(file=_NotebookLine(), ncols=100, mininterval=0.25, **options)
    return tqdm(dynamic_ncols=True, **options)


class ProgressBar(Listener):
    each_step = False

    def __init__(self, leave: bool = True) -> None:
        self._leave = leave
        self._bar: Any = None

    def started(self, run: Run) -> None:
        self._began = time.perf_counter()
        self._first_word = _words_done(run)
        self._bar = new_bar(
            total=len(run.job.corpus) * run.settings.epochs,
            initial=self._first_word,
            leave=self._leave,
            smoothing=0,
            bar_format="{percentage:3.0f}%|{bar}| {desc}, {remaining} left",
            desc="starting",
        )

    def stepped(self, run: Run) -> None:
        position = run.position
        if position.examples:
            done = min(_words_done(run), self._bar.total)
            speed = (done - self._first_word) / (time.perf_counter() - self._began)
            mean = f"mean {run.model.history.loss_name} {position.loss / position.examples:.3f}"
            self._bar.desc = f"epoch {position.epoch}, {speed:,.0f} words/s, {mean}"
            self._bar.update(done - self._bar.n)

    def closed(self, run: Run) -> None:
        if self._bar is not None:
            self._bar.close()

    @contextmanager
    def lifted(self) -> Iterator[None]:
        """Out of the way, while a line is printed."""
        self._bar.clear()
        yield
        self._bar.refresh()


def _words_done(run: Run) -> int:
    return round((run.position.epoch - 1 + run.position.fraction) * len(run.job.corpus))
