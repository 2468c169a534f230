"""Keeping what their Python writes inside a scratch folder. This stops accidents, and no more.

A file elsewhere that they write or change gets a stand-in in the scratch folder, and from then on
they read that. So their program runs on, and the real file stays as it is.
"""

import builtins
import functools
import io
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_CHANGES = ("remove", "unlink", "rmdir", "mkdir", "chmod", "utime", "truncate")
_MOVES = ("rename", "replace", "link", "symlink")
# Libraries that write without Python's `open`: the function, and the argument with the file.
_LIBRARIES = {"torch": ("save", 1, "f"), "sqlite3": ("connect", 0, "database")}
_active: list["_Confinement"] = []


class _Confinement:
    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._stat = os.stat
        self._is_busy = False  # with a stand-in of its own

    def is_outside(self, path: Any) -> bool:
        if self._is_busy or not isinstance(path, str | bytes | os.PathLike):
            return False
        name = os.path.abspath(os.fsdecode(path))
        is_device = name.startswith(("/dev/", "\\\\.\\"))
        with suppress(OSError, ValueError):
            is_device |= stat.S_ISFIFO(self._stat(name).st_mode)
        is_font_cache = Path(name).parent.name in ("matplotlib", ".matplotlib")
        return not (is_device or is_font_cache or Path(name).is_relative_to(self._scratch))

    def _stand_in(self, path: Any) -> str:
        full = Path(os.path.abspath(os.fsdecode(path)))
        drive = full.drive.strip(":\\").replace("\\", "_")
        return str(Path(self._scratch, "elsewhere", drive, *full.parts[1:]))

    def to_read(self, path: Any) -> Any:
        if self.is_outside(path):
            with suppress(OSError, ValueError):
                self._stat(self._stand_in(path))
                return self._stand_in(path)
        return path

    def to_write(self, path: Any) -> Any:
        """The stand-in begins as a copy. Its folder is there, even if the real one is not."""
        if not self.is_outside(path):
            return path
        stand_in = self._stand_in(path)
        self._is_busy = True
        try:
            os.makedirs(os.path.dirname(stand_in), exist_ok=True)
            if os.path.isdir(path):
                os.makedirs(stand_in, exist_ok=True)
            elif os.path.isfile(path) and not os.path.exists(stand_in):
                with suppress(OSError):  # as when it is too large
                    shutil.copyfile(path, stand_in)
        finally:
            self._is_busy = False
        return stand_in

    def opening(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """For a function of a file and a mode, or of a file and flags."""

        @functools.wraps(function)
        def confined(*given: Any, **named: Any) -> Any:
            mode = given[1] if given[1:] else named.get("mode", named.get("flags"))
            writes = mode & _WRITING if isinstance(mode, int) else set(mode or "") & set("wax+")
            place = self.to_write if writes else self.to_read
            return _called_with(function, place, [0], ("file", "path", "name"), given, named)

        return confined

    def opening_hdf5(self, make_fid: Callable[..., Any]) -> Callable[..., Any]:
        """h5py's one way to a file, whose name it gives as bytes."""

        def with_bytes(name: Any, *given: Any, **named: Any) -> Any:
            return make_fid(os.fsencode(name) if isinstance(name, str) else name, *given, **named)

        return self.opening(with_bytes)

    def changing(self, function: Any, places: list[int], names: tuple[str, ...]) -> Any:
        @functools.wraps(function)
        def confined(*given: Any, **named: Any) -> Any:
            return _called_with(function, self.to_write, places, names, given, named)

        return confined

    def looking(self, function: Any) -> Any:
        """A folder is looked at where it really is, so that all its files are seen."""

        def place(path: Any) -> Any:
            with suppress(OSError, ValueError, TypeError):
                if stat.S_ISDIR(self._stat(path).st_mode):
                    return path
            return self.to_read(path)

        return lambda *given, **named: _called_with(function, place, [0], ("path",), given, named)


def _called_with(
    function: Any, place: Any, places: list[int], names: tuple[str, ...], given: Any, named: Any
) -> Any:
    if any(value is not None for name, value in named.items() if name.endswith("dir_fd")):
        return function(*given, **named)
    given = [place(value) if at in places else value for at, value in enumerate(given)]
    named = {name: place(value) if name in names else value for name, value in named.items()}
    return function(*given, **named)


@contextmanager
def confined_to(scratch: Path) -> Iterator[None]:
    import h5py

    rules = _Confinement(scratch)
    (scratch / "temporary").mkdir(exist_ok=True)
    with ExitStack() as undo:

        def replace(owner: Any, name: str, wrap: Callable[..., Any], *more: Any) -> None:
            undo.enter_context(patch.object(owner, name, wrap(getattr(owner, name), *more)))

        undo.enter_context(patch.object(tempfile, "tempdir", str(scratch / "temporary")))
        for owner in (builtins, io, os, np.lib._datasource):
            replace(owner, "open", rules.opening)
        replace(h5py._hl.files, "make_fid", rules.opening_hdf5)
        replace(h5py, "is_hdf5", rules.looking)
        for name in ("stat", "lstat"):
            replace(os, name, rules.looking)
        for name in _CHANGES:
            replace(os, name, rules.changing, [0], ("path",))
        for name in _MOVES:
            replace(os, name, rules.changing, [0, 1], ("src", "dst"))
        replace(shutil, "rmtree", rules.changing, [0], ("path",))

        waiting = dict(_LIBRARIES)
        importer = builtins.__import__

        def importing(*given: Any, **named: Any) -> Any:
            module = importer(*given, **named)
            for library, (name, place, keyword) in list(waiting.items()):
                if hasattr(sys.modules.get(library), name):
                    del waiting[library]
                    replace(sys.modules[library], name, rules.changing, [place], (keyword,))
            return module

        undo.enter_context(patch.object(builtins, "__import__", importing))
        _refuse_the_rest()
        _active.append(rules)
        undo.callback(_active.remove, rules)
        yield


@functools.cache
def _refuse_the_rest() -> None:
    """Such as a write through an `open` that a module took before ours. Python keeps this hook."""

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        is_writing = event == "open" and arguments[2] & _WRITING
        if is_writing and _active and _active[-1].is_outside(arguments[0]):
            raise PermissionError(f"A check writes only in its own copy, not {arguments[0]}")

    sys.addaudithook(audit)
