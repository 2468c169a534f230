"""The code of a plugin's file and its helpers, as it was when it was loaded.

Its modules are its own. They are in `sys.modules` only while one of them imports something. So two
plugins may each have a `knobs.py`, and nothing but loading again changes what a plugin runs.
"""

import builtins
import functools
import hashlib
import importlib
import os
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from nnlm.api.plugin_sources import Source

_importing = threading.RLock()


class PluginCode:
    """It is also the finder and the loader of its modules, for Python's import system."""

    def __init__(self, main: str, sources: dict[str, Source]) -> None:
        self.main = main
        self.sources = sources
        self.modules: dict[str, ModuleType] = {}  # those that have been run
        self.file = sources[main].path
        texts = sorted((name, source.text) for name, source in sources.items())
        self.digest = hashlib.sha256(repr(texts).encode()).hexdigest()

    def module(self, name: str | None = None) -> ModuleType:
        """One of its modules, by default the plugin's file. Each is run only once."""
        # Numba's cache imports a function's module by name, and so may the plugin's own code.
        root = self.file.parents[self.main.count(".")]
        sys.path += [str(path) for path in {root, self.file.parent} if str(path) not in sys.path]
        with self._in_place():
            return importlib.import_module(name or self.main)

    def has_class(self, cls: type) -> bool:
        return getattr(self.modules.get(cls.__module__), cls.__qualname__, None) is cls

    def class_named(self, module: str, name: str) -> type:
        return getattr(self.module(module), name)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets the sources, and runs those."""
        return _arrived, (self.main, tuple(self.sources.items()))

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if (source := self.sources.get(name)) is None:
            return None
        folders = [str(source.path.parent)] if source.is_package else None
        loader: Any = self
        return spec_from_file_location(
            name, source.path, loader=loader, submodule_search_locations=folders
        )

    def create_module(self, spec: ModuleSpec) -> None:
        return None  # an ordinary one

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        source = self.sources[name]
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": self._import}
        self.modules[name] = module
        try:
            exec(compile(source.text, source.path, "exec", dont_inherit=True), vars(module))
        except BaseException:
            del self.modules[name]
            raise

    def _import(self, *arguments: Any, **keywords: Any) -> ModuleType:
        with self._in_place():
            return builtins.__import__(*arguments, **keywords)

    @contextmanager
    def _in_place(self) -> Iterator[None]:
        with _importing:
            if self in sys.meta_path:  # one of its modules is importing another
                yield
                return
            namesakes = {name: sys.modules.pop(name) for name in self.sources.keys() & sys.modules}
            sys.modules.update(self.modules)
            sys.meta_path.insert(0, self)
            try:
                yield
            finally:
                sys.meta_path.remove(self)
                for name in self.sources:
                    sys.modules.pop(name, None)
                sys.modules.update(namesakes)


@functools.cache
def _arrived(main: str, items: tuple[tuple[str, Source], ...]) -> PluginCode:
    """Tracebacks and Numba's cache read the files, so those must hold the same code."""
    sources = dict(items)
    if all(_is_on_disk(source) for source in sources.values()):
        return PluginCode(main, sources)
    folder = tempfile.TemporaryDirectory(prefix="nnlm-", ignore_cleanup_errors=True)
    shared = Path(os.path.commonpath([source.path.parent for source in sources.values()])).parent
    copies = {}
    for name, source in sources.items():
        path = Path(folder.name, source.path.relative_to(shared))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(source.text)
        copies[name] = Source(path, source.text)
    code = PluginCode(main, copies)
    vars(code)["folder"] = folder  # which lasts as long as the code
    return code


def _is_on_disk(source: Source) -> bool:
    return (source.path.read_bytes() if source.path.is_file() else b"") == source.text
