"""Compiling with Numba, with a disk cache that follows the source and never stops a run.

Numba has no public way to supply a cache, so this relies on two of its private attributes: a
function's `_cache`, and that cache's `_cache_file`.
"""

import hashlib
import inspect
import os
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from nnlm.errors import log

Function = TypeVar("Function", bound=Callable[..., Any])

COMPILING = "Compiling %s (once). This takes some seconds."
IMPORTED_AT = time.time()
# In a compiled step: by NumPy function, the compiled function that takes its place.
compiled_twins: ContextVar[Mapping[Any, Any] | None] = ContextVar("compiled twins", default=None)


def compiled(
    *sources: ModuleType | str | os.PathLike[str], **njit_options: Any
) -> Callable[[Function], Function]:
    """A decorator like `numba.njit(cache=True, **njit_options)`. Using it imports Numba.

    `sources` are the other modules or files whose code ends up inside the function. It is compiled
    again when one of them or its own file changes, or when the cache cannot be used.
    """

    def decorate(function: Function) -> Function:
        import numba

        kernel = numba.njit(**njit_options)(function)
        if kernel is not function:  # NUMBA_DISABLE_JIT leaves it as it is
            files = [Path(inspect.getfile(s) if isinstance(s, ModuleType) else s) for s in sources]
            kernel._cache = _Cache(function, files, njit_options)
        return kernel

    return decorate


def can_compile() -> bool:
    """Whether Numba is on, by its variable, its file or `numba.config`. This imports Numba."""
    from numba import config

    config.reload_config()  # as Numba does before it compiles
    return not config.DISABLE_JIT


def is_compiled_step() -> bool:
    """Whether this is a step or a validation of a run that is large enough to have loaded Numba.

    A plugin can then call its own compiled loops at no further cost, and keep to NumPy otherwise.
    """
    return bool(compiled_twins.get())


class _Cache:
    """Numba's cache, in which every failure is a miss."""

    def __init__(self, function: Any, sources: list[Path], options: dict[str, Any]) -> None:
        from numba.core.caching import FunctionCache, NullCache

        self._name = function.__name__
        self._disk = NullCache()
        contents = [path.read_bytes() for path in sources]  # a misspelled source is an error
        with suppress(OSError, RuntimeError):  # a function with no file, or no writable folder
            own = Path(inspect.getfile(function))
            # After an edit during a session, the code in memory may be older than its file.
            if any(IMPORTED_AT < path.stat().st_mtime <= time.time() for path in (own, *sources)):
                return
            disk = FunctionCache(function)
            family = f"{self._name}-{_digest(own.name, function.__qualname__, sys.version)}"
            version = _digest(own.read_bytes(), *contents)
            disk._cache_file = _Entries(Path(disk.cache_path), family, version, options)
            self._disk = disk

    def __getattr__(self, name: str) -> Any:
        return getattr(self._disk, name)

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):
            if (result := self._disk.load_overload(signature, context)) is not None:
                return result
        log.info(COMPILING, self._name)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(Exception):
            self._disk.save_overload(signature, result)


class _Entries:
    """Each compiled signature under a name of its own, with a checksum that is written last.

    Numba alone numbers a function's entries and writes their index first, so a full disk or a
    second process can pair it with the wrong machine code. Nor does it notice damaged code.
    """

    def __init__(self, folder: Path, family: str, version: str, options: dict[str, Any]) -> None:
        self._folder = folder
        self._family = family
        self._current = f"{family}-{version}"
        # `fastmath` may be a set, whose order changes from run to run.
        self._options = sorted((k, sorted(v) if type(v) is set else v) for k, v in options.items())

    def load(self, key: Any) -> Any:
        name = self._name(key)
        is_whole = (self._folder / f"{name}.sum").read_text("ascii") == self._checksum(name)
        return self._files(name).load(key) if is_whole else None

    def save(self, key: Any, data: Any) -> None:
        name = self._name(key)
        for path in self._folder.glob(f"{self._family}-*"):
            if path.name.startswith(name) or not path.name.startswith(self._current):
                path.unlink(missing_ok=True)  # damaged, or from older sources
        self._files(name).save(key, data)
        (self._folder / f"{name}.sum").write_text(self._checksum(name), "ascii")

    def flush(self) -> None:
        for path in self._folder.glob(f"{self._family}-*"):
            path.unlink(missing_ok=True)

    def _name(self, key: Any) -> str:
        return f"{self._current}-{_digest(key, self._options)}"

    def _files(self, name: str) -> Any:
        from numba.core.caching import IndexDataCacheFile

        return IndexDataCacheFile(str(self._folder), name, source_stamp=None)

    def _checksum(self, name: str) -> str:
        return _digest(*(path.read_bytes() for path in sorted(self._folder.glob(f"{name}.*nb?"))))


def _digest(*parts: object) -> str:
    """Short, as Windows limits a path to 260 characters."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]
