"""Every way in which their Python loads a data set gets the made-up one."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch

from nnlm.checks.solutions import material, routines
from nnlm.data.dataset import Dataset

_QUOTED = re.compile(r"""["']([a-z.,?'$;:-]{1,15}(?: [a-z.,?'$;:-]{1,15}){0,7})\\?["']""")


class MadeUpData:
    """It lies in the copy as data.mat, for code that reads that in a way of its own."""

    def __init__(self, folder: Path, sizes: material.Sizes, sources: Iterable[str] = ()) -> None:
        self._path = folder / "data.mat"
        self._words = _with_their_words(sources)
        self.when_read: Callable[[int], Any] = int  # is told the number of training cases
        self.resize(sizes)

    def resize(self, sizes: material.Sizes) -> None:
        self.sizes = sizes
        material.write_made_up_data(self._path, sizes, self._words)

    @contextmanager
    def in_place_of_any(self) -> Iterator[None]:
        import scipy.io

        loadmat = scipy.io.loadmat

        def load_ours(file_name: Any, *given: Any, **named: Any) -> Any:
            if _is_data_set(getattr(file_name, "name", file_name), file_name):
                self.when_read(self.sizes[0])
                file_name = self._path
            return loadmat(file_name, *given, **named)

        def dataset(*_: Any) -> Dataset:
            self.when_read(self.sizes[0])
            return Dataset.of_ngrams("made up", self._words, material.splits(self.sizes))

        with ExitStack() as undo:
            undo.enter_context(patch.dict(os.environ, NNLM_DATA=str(self._path)))
            undo.enter_context(patch("nnlm.fetch", lambda *_, **__: self._path))
            undo.enter_context(patch("nnlm.data.sources.read_dataset", dataset))
            undo.enter_context(patch("scipy.io.loadmat", load_ours))
            undo.enter_context(patch("scipy.io.matlab.loadmat", load_ours))
            yield


def _is_data_set(name: Any, file: Any) -> bool:
    """By its variable `data`; or by its name, if it is on their computer and not on this one."""
    import scipy.io

    with suppress(Exception):
        return any(variable == "data" for variable, *_ in scipy.io.whosmat(file))
    return "data" in re.split(r"[/\\]", str(name))[-1].lower()


def _with_their_words(sources: Iterable[str]) -> list[str]:
    """A program that asks about "day" can only run to its end if that is a word."""
    phrases = sorted({phrase for source in sources for phrase in _QUOTED.findall(source)}, key=len)
    theirs = dict.fromkeys(word for phrase in phrases for word in phrase.split())
    new = [word for word in theirs if word not in material.WORDS]
    in_place_of = dict(zip(routines.spare_words(), new, strict=False))
    return [in_place_of.get(word, word) for word in material.WORDS]
