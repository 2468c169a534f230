"""One bar for many runs. It moves while they train, in whichever process that is."""

import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

from nnlm.training.progress import new_bar
from nnlm.training.run import Listener, Run

_SECONDS_APART = 0.25


class RunsBar:
    def __init__(self, runs: int) -> None:
        self._runs = runs
        self._done = 0
        self._reused = 0
        self._under_way: set[int] = set(range(runs))
        self._closing = threading.Event()

    def __enter__(self) -> Self:
        self._folder = tempfile.TemporaryDirectory(prefix="nnlm-", ignore_cleanup_errors=True)
        layout = "{percentage:3.0f}%|{bar}| {desc}, {elapsed} so far"
        self._bar = new_bar(total=self._runs, bar_format=layout, desc=self._summary())
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._watcher.join()
        self._draw()
        self._bar.close()
        self._folder.cleanup()

    def reporter(self, run: int) -> Listener:
        return _Reporter(Path(self._folder.name, str(run)))

    def finish(self, run: int, reused: bool) -> None:
        self._under_way.remove(run)
        self._done += 1
        self._reused += reused

    def _summary(self) -> str:
        reused = f" ({self._reused} reused)" if self._reused else ""
        return f"{self._done}/{self._runs} runs{reused}"

    def _watch(self) -> None:
        while not self._closing.wait(_SECONDS_APART):
            self._draw()

    def _draw(self) -> None:
        done = float(self._done)
        for report in Path(self._folder.name).iterdir():
            if int(report.name) in self._under_way:
                with suppress(OSError, ValueError):  # it is being written
                    done += float(report.read_text())
        self._bar.n = min(max(self._bar.n, done), self._runs)
        self._bar.set_description_str(self._summary())


class _Reporter(Listener):
    """Writes the share of its run that is done. On another machine there is no such folder."""

    each_step = False

    def __init__(self, path: Path) -> None:
        self._path = path
        self._due = 0.0

    def stepped(self, run: Run) -> None:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + _SECONDS_APART
            share = run.job.progress(run.position.epoch, run.position.fraction)
            with suppress(OSError):
                self._path.write_text(str(share))
