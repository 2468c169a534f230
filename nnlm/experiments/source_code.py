"""A hash of the code behind a class, so that a kept run is not reused after an edit."""

import hashlib
import inspect
import sys
import sysconfig
from pathlib import Path
from types import ModuleType

from nnlm.api.registry import registry


def source_digest(factory: type) -> str:
    """Covers the packages of the class and its parents, and any user's code that they import."""
    modules = sys.modules | registry().file_modules
    waiting = [modules[owner.__module__] for owner in factory.__mro__ if owner is not object]
    seen: set[ModuleType] = set()
    roots: set[Path] = set()
    while waiting:
        if (module := waiting.pop()) in seen:
            continue
        seen.add(module)
        top = modules.get(module.__name__.partition(".")[0], module)
        roots.update(map(Path, getattr(top, "__path__", [_file(top)])))
        used = (inspect.getmodule(value) for value in list(vars(module).values()))
        waiting += [other for other in used if other and _is_editable(other)]
    files = {file for root in roots for file in [root, *root.rglob("*.py")] if file.is_file()}
    contents = sorted(hashlib.sha256(file.read_bytes()).digest() for file in files)
    return hashlib.sha256(b"".join(contents)).hexdigest()


def _file(module: ModuleType) -> str:
    return getattr(module, "__file__", None) or sysconfig.get_path("stdlib") + "/built-in"


def _is_editable(module: ModuleType) -> bool:
    """Whether it lies outside Python's own folders, where NumPy and the like are."""
    installed = (sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
    return not any(Path(_file(module)).is_relative_to(folder) for folder in installed)
