"""Running somebody's Python as they ran it: a file, a folder of modules, or a notebook."""

import ast
import builtins
import importlib
import re
import sys
import traceback
from collections import UserDict
from collections.abc import Callable, Collection
from importlib.machinery import FileFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from nnlm.checks.solutions.program import Failure, Program
from nnlm.errors import NnlmError

Watch = Callable[[str, Any], Any]  # from a global's name and value to what is stored instead


def load_program(path: Path, wanted: Collection[str] = (), watch: Watch | None = None) -> Program:
    """Import it, so that `if __name__ == "__main__"` is left out. `wanted` names the routines.

    An error at the top level costs only its own statement, as it would in a console.
    """
    path = Path(path).resolve()
    if path.suffix.lower() == ".ipynb":
        return importlib.import_module("nnlm.checks.solutions.notebooks").run_notebook(path, wanted)
    folder = path if path.is_dir() else path.parent
    failures: list[Failure] = []
    modules: dict[Path, dict[str, Any]] = {}

    class Loader(_TheirLoader):
        def exec_module(self, module: ModuleType) -> None:
            modules[Path(self.path)] = vars(module)
            failures.extend(_run(Path(self.path), vars(module), watch))

    for name, module in list(sys.modules.items()):  # those of an earlier program
        if isinstance(getattr(module, "__dict__", {}).get("__loader__"), _TheirLoader):
            del sys.modules[name]
    sys.path.insert(0, str(folder))
    sys.path_importer_cache[str(folder)] = FileFinder(str(folder), (Loader, [".py"]))
    for file in files_of(path, wanted):
        if file not in modules:
            name = f"their_{file.stem}" if file.stem in sys.modules else file.stem
            loader = Loader(name, str(file))
            spec = spec_from_file_location(name, file, loader=loader)
            assert spec
            sys.modules[name] = module_from_spec(spec)
            loader.exec_module(sys.modules[name])
    return Program(_shared(list(modules.values())), failures, tuple(modules.values()))


def run_as_main(file: Path, watch: Watch) -> None:
    """Run a file of a loaded program as `python FILE` would, up to its first error."""
    names = {"__name__": "__main__", "__file__": str(file)}
    exec(compile(file.read_bytes(), str(file), "exec"), names, Watched(names, watch))


def files_of(path: Path, wanted: Collection[str]) -> list[Path]:
    """The named file, and those beside it that belong with it: they have or call a wanted
    routine, and define none for a second time, as another attempt would."""
    folder = path if path.is_dir() else path.parent
    texts = {file: _text(file) for file in sorted(folder.glob("*.py")) if file.is_file()}
    files = [] if path.is_dir() else [path]

    def found(pattern: str, file: Path) -> set[str]:
        return set(re.findall(pattern, texts.get(file, ""), re.MULTILINE)) & set(wanted)

    def defined(file: Path) -> set[str]:
        return found(r"^\s*(?:def|class) (\w+)", file)

    others = [
        file for file in texts if file != path and (defined(file) or found(r"(\w+) ?\(", file))
    ]
    if files and not found(r"\w+", path):
        imported = rf"(?:import|from) {re.escape(path.stem)}\b"
        others = others if any(re.search(imported, texts[file]) for file in others) else []
    for file in sorted(others, key=lambda file: (file.stem not in wanted, -len(defined(file)))):
        rival = next((other for other in files if defined(other) & defined(file)), None)
        if rival is None:
            files.append(file)
        elif path.is_dir() and rival.stem not in wanted and defined(rival) == defined(file):
            raise NnlmError(f"{path} has both {rival.name} and {file.name}. Name the one to check.")
    return files


class _TheirLoader(SourceFileLoader):
    """Marks a module as one of a user's program."""


class Watched(UserDict[str, Any]):
    """A module's globals, as its top level assigns them."""

    def __init__(self, names: dict[str, Any], watch: Watch) -> None:
        self.data, self._watch = names, watch

    def __setitem__(self, name: str, value: Any) -> None:
        self.data[name] = self._watch(name, value)


def _run(file: Path, names: dict[str, Any], watch: Watch | None) -> list[Failure]:
    try:
        tree = ast.parse(file.read_bytes(), str(file))
        code = compile(tree, str(file), "exec")
    except (SyntaxError, ValueError) as error:
        defined = re.findall(r"^(?:def|class) (\w+)", _text(file), re.MULTILINE)
        return [Failure(error, frozenset(defined))]
    futures = [node for node in tree.body if getattr(node, "module", "") == "__future__"]
    failures: list[Failure] = []
    rest = tree.body
    while True:
        try:
            exec(code, names, Watched(names, watch) if watch else names)
            return failures
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            line = traceback.extract_tb(error.__traceback__)[1].lineno or 0
            at = next((i for i, node in enumerate(rest) if (node.end_lineno or 0) >= line), -1)
            failures.append(Failure(error, _names_set_by(rest[at])))
            rest = rest[at + 1 :] if at >= 0 else []
            code = compile(ast.Module(futures + rest, []), str(file), "exec")


def _names_set_by(statement: ast.stmt) -> frozenset[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return frozenset([statement.name])
    names = set()
    for node in ast.walk(statement):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
    return frozenset(names)


def _shared(modules: list[dict[str, Any]]) -> dict[str, Any]:
    """Files that were run in one console use each other's names with no import."""
    for names in modules:
        for other in modules:
            for name in other.keys() - names.keys() - vars(builtins).keys():
                if not name.startswith("__"):
                    names[name] = other[name]
    return modules[0] if modules else {}


def _text(file: Path) -> str:
    return file.read_text("utf-8-sig", errors="replace")
