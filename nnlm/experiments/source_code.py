"""The code behind a run, so that a result is kept under the name of the code that made it."""

import hashlib
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType

from nnlm.api.plugin_sources import is_in_a_library
from nnlm.api.recipe import Recipe
from nnlm.api.registry import Plugin
from nnlm.compiling import IMPORTED_AT


def imported_modules(plugin: Plugin) -> set[ModuleType]:
    """Those of its class and its parents, and any that those import from outside the libraries.

    The modules of a plugin's file are not among them. They were not imported by Python.
    """
    own = plugin.code.modules if plugin.code else {}
    known = sys.modules | own
    waiting = [known.get(cls.__module__) for cls in plugin.factory.__mro__[:-1]]
    seen: set[ModuleType] = set()
    while waiting:
        module = waiting.pop()
        if module is None or module in seen or module.__name__ == "__main__":
            continue
        seen.add(module)
        for value in list(vars(module).values()):
            name = value.__name__ if isinstance(value, ModuleType) else _home_of(value)
            if is_editable(other := known.get(name)):
                waiting.append(other)
    return seen - set(own.values())


def _home_of(value: object) -> str:
    return str(getattr(value, "__module__", ""))


def is_editable(module: ModuleType | None) -> bool:
    """Whether it lies outside Python's own folders, where NumPy and the like are."""
    file = getattr(module, "__file__", None)
    return file is not None and not is_in_a_library(file)


def installed_packages(recipe: Recipe) -> tuple[str, ...]:
    """What a worker imports by name to train a run: nnlm, and the packages of its plugins."""
    named = [part.plugin for part in recipe.parts.values() if part.plugin.can_be_named]
    modules = {module for plugin in named for module in imported_modules(plugin)}
    return tuple(sorted({"nnlm"} | {module.__name__.partition(".")[0] for module in modules}))


def digest_of(packages: Iterable[str]) -> str:
    contents = sorted(hashlib.sha256(file.read_bytes()).digest() for file in _files(packages))
    return hashlib.sha256(b"".join(contents)).hexdigest()


def edited_file(packages: Iterable[str]) -> Path | None:
    """One that was saved after Python began, so that the code in memory may be older."""
    now = time.time()
    return next((f for f in _files(packages) if IMPORTED_AT < f.stat().st_mtime <= now), None)


def _files(packages: Iterable[str]) -> set[Path]:
    files: set[Path] = set()
    for package in map(__import__, packages):
        for folder in getattr(package, "__path__", ()):
            files.update(Path(folder).rglob("*.py"))
        if file := getattr(package, "__file__", None):
            files.add(Path(file))
    return files
