"""Reading a plugin's file, and every module beside it that it imports."""

import ast
import importlib.util
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import NamedTuple

_LIBRARY_FOLDERS = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]
_OURS = ("nnlm", "nnlm_plugins")


class Source(NamedTuple):
    path: Path  # of a package with no __init__.py, where that would be
    text: bytes

    @property
    def is_package(self) -> bool:
        return self.path.name == "__init__.py"


def read_sources(file: Path) -> tuple[str, dict[str, Source]]:
    """The file's name as a module, and the sources by name. Imports inside functions count too."""
    main = Source(file, file.read_bytes())
    root = _root_of(main)
    parts = file.relative_to(root).with_suffix("").parts
    name = ".".join(part.replace(".", "_") for part in parts)
    if len(parts) == 1 and is_library(name):
        name += "_plugin"
    sources = {name: main}
    waiting = [*_with_parents(name), *_imports(name, main)]
    while waiting:
        wanted = waiting.pop(0)
        if wanted not in sources and (found := _find(wanted, sources, [file.parent, root])):
            sources[wanted] = found
            waiting += _imports(wanted, found)
    return name, sources


def is_library(name: str) -> bool:
    """Whether a top-level module is Python's, nnlm's or installed. No file can take its place."""
    if name in sys.stdlib_module_names or name in _OURS:
        return True
    return PathFinder.find_spec(name, _LIBRARY_FOLDERS) is not None


def is_in_a_library(path: str) -> bool:
    return any(Path(path).is_relative_to(folder) for folder in _LIBRARY_FOLDERS)


def _root_of(main: Source) -> Path:
    """The folder from which the file is imported. With a relative import, it is in a package."""
    folder = main.path.parent
    if not any(isinstance(node, ast.ImportFrom) and node.level for node in _nodes(main)):
        return folder
    while (folder.parent / "__init__.py").is_file():
        folder = folder.parent
    return folder.parent


def _nodes(source: Source) -> Iterator[ast.AST]:
    with suppress(SyntaxError, ValueError):  # running it will say so
        yield from ast.walk(ast.parse(source.text))


def _imports(name: str, source: Source) -> Iterator[str]:
    """Every name that may be a module, with each package before what is in it."""
    package = name if source.is_package else name.rpartition(".")[0]
    for node in _nodes(source):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _with_parents(alias.name)
        elif isinstance(node, ast.ImportFrom):
            written = "." * node.level + (node.module or "")
            with suppress(ImportError):
                origin = importlib.util.resolve_name(written, package)
                for alias in node.names:
                    yield from _with_parents(f"{origin}.{alias.name}")


def _with_parents(name: str) -> list[str]:
    parts = name.split(".")
    return [".".join(parts[:end]) for end in range(1, len(parts) + 1)]


def _find(name: str, sources: dict[str, Source], roots: list[Path]) -> Source | None:
    parent, _, last = name.rpartition(".")
    if parent in sources and sources[parent].is_package:
        roots = [sources[parent].path.parent]
    elif parent or is_library(name):
        return None
    for root in roots:
        for path in (root / last / "__init__.py", root / f"{last}.py"):
            if path.is_file():
                return Source(path, path.read_bytes())
        if last != "*" and (root / last).is_dir() and not _is_elsewhere(name):
            return Source(root / last / "__init__.py", b"")
    return None


def _is_elsewhere(name: str) -> bool:
    """As in Python, a plain folder is a package only if no real one has its name."""
    spec: ModuleSpec | None = None if "." in name else PathFinder.find_spec(name)
    return spec is not None and spec.origin is not None
