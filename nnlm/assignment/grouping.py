"""Which files of one folder make up a solution in Octave, or a port in Python.

Learning platforms put something before each file's name, and browsers add ` (1)` after it. Files
belong together only if their names begin alike. Nothing here says who wrote them.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from nnlm.checks.solutions.notebooks import is_notebook, read_cells
from nnlm.checks.solutions.port_stages import FORWARD
from nnlm.checks.solutions.running import definitions
from nnlm.checks.solutions.working_copy import Solution
from nnlm.errors import NnlmError

_FUNCTION = re.compile(r"(?m)^\s*function\b(?:[^=(%#]*=)?[\s.]*(\w+)")
_IMPORT = re.compile(r"(?m)^[ \t]*(?:from +([\w.]+) +import +\(?|import +)([\w., ]*)|^%run +(\w+)")
_NETWORK = re.compile(rf"(?si)def +({FORWARD}|compute_activations)\b|trainData.*(exp\(|sigmoid)")
_TRAINING = re.compile(r"def +(train|fit)\b|\bfor .*epoch")


def _unnumbered(beginning: str) -> str:
    """Canvas numbers each file of a submission."""
    return re.sub(r"\d+_$", "#", beginning)


def octave_solutions(folder: Path, sources: Mapping[Path, str]) -> Iterator[Solution]:
    """One for each version of fprop.m or train.m. A file's function tells its own name."""
    by_beginning: dict[str, dict[tuple[str, str], Path]] = defaultdict(dict)
    for path, source in sources.items():
        stem = path.name.removesuffix(".txt").removesuffix(".m")
        function = _FUNCTION.search(source)
        name = function[1] if function and function[1] in stem else stem
        beginning, _, version = stem.rpartition(name)
        by_beginning[beginning][name, version] = path
    alike = defaultdict(list)
    for beginning, files in by_beginning.items():
        alike[_unnumbered(beginning)].append(files)
    for groups in alike.values():
        joined = {key: path for files in groups for key, path in files.items()}
        for files in [joined] if len(joined) == sum(map(len, groups)) else groups:
            each = [{v for name, v in files if name == wanted} for wanted in ("fprop", "train")]
            # A plain train.m beside a lone `fprop (1).m` is no version of its own.
            marked = set().union(*(versions for versions in each if versions != {""}))
            for version in sorted(marked or each[0] | each[1]):
                # This version of each file comes last and so counts, or else its plain one.
                ranked = sorted(files, key=lambda key: (key[1] == version, not key[1]))
                own = {f"{name}.m": files[name, other] for name, other in ranked}
                main = "fprop.m" if ("fprop", version) in files else "train.m"
                yield Solution("octave", folder, own, (main,))


class PythonFiles:
    """The Python files and notebooks of one folder, and what each needs of the others."""

    def __init__(self, folder: Path, sources: Mapping[Path, str]) -> None:
        self._folder = folder
        self._sources = dict(sources)
        self._modules = {path: _name_parts(path) for path in sources if ".py" in path.suffixes}
        self._imports: dict[Path, dict[str, Path]] = {}
        imported = {path for file in sources for path in self._imported_by(file).values()}
        self._loose = [p for p in self._modules if p not in imported and not self._imports[p]]

    def program(self, main: Path, kind: str = "port") -> Solution:
        """A file with all that it imports. Only files that never import each other share names."""
        name = re.sub(r"(?<=.)\.(json|txt)$", "", main.name)
        shared = self._shared_with(main) if kind == "port" and main in self._loose else []
        files = {path.name: path for path in shared} | {name: main}
        waiting = [main]
        run = tuple(files)
        while waiting:
            new = {n: p for n, p in self._imported_by(waiting.pop()).items() if n not in files}
            files |= new
            waiting += new.values()
        return Solution(kind, self._folder, files, run)  # type: ignore[arg-type]

    def ports(self, mains: list[Path]) -> list[Solution]:
        """One for each distinct network with its training. Other files only make use of one."""
        by_core: dict[frozenset[Path], list[Solution]] = defaultdict(list)
        for program in map(self.program, mains):
            sources = {path: self._sources[path] for path in program.files.values()}
            if networks := {path for path in sources if _NETWORK.search(sources[path])}:
                trainers = {path for path in sources if _TRAINING.search(sources[path])}
                by_core[frozenset(networks | trainers)].append(program)

        def merit(program: Solution) -> tuple[bool, ...]:
            starts_it = re.search(r"(?<!def )\b(train|fit)\(", self._sources[program.main])
            return program.main in self._modules, bool(starts_it), program.main in core

        ports = []
        for core, programs in by_core.items():
            if not any(core < other for other in by_core):
                files = {n: path for program in programs for n, path in program.files.items()}
                ports.append(max(programs, key=merit)._replace(files=files))
        return ports

    def _imported_by(self, file: Path) -> dict[str, Path]:
        """By the names under which they are imported."""
        if file not in self._imports:
            source = self._sources.get(file) or source_of(file)
            self._sources[file] = source
            self._imports[file] = {}
            for package, names, script in _IMPORT.findall(source):
                parts = [name.split()[0] for name in names.split(",") if name.strip()]
                for module in [package, script, *(f"{package}.{part}" for part in parts)]:
                    home = file.parent if module.startswith(".") and package else self._folder
                    path = home / (module.strip(".").replace(".", "/") + ".py")
                    named = [p for p, (_, own) in self._modules.items() if own == path.stem]
                    for found in [path] if path.is_file() else self._alike(file, named)[:1]:
                        self._imports[file][str(path.relative_to(self._folder))] = found
        return self._imports[file]

    def _shared_with(self, main: Path) -> list[Path]:
        """The loose files that define what it calls but lacks."""
        files = [main]
        others = self._alike(main, self._loose)
        for file in files:
            for name in dict.fromkeys(re.findall(r"(?<![\w.])(\w+) ?\(", self._sources[file])):
                homes = [p for p in (*files, *others) if name in definitions(self._sources[p])]
                if homes and homes[0] not in files:
                    files.append(max(homes, key=lambda path: self._modules[path][1] == name))
        return files[:0:-1]

    def _alike(self, file: Path, others: list[Path]) -> list[Path]:
        """Those that begin as it does, the most alike first."""
        own = _name_parts(file)[0]
        found = [p for p in others if _unnumbered(self._modules[p][0]) == _unnumbered(own)]
        return sorted(found, key=lambda path: self._modules[path][0] != own)


def _name_parts(path: Path) -> tuple[str, str]:
    """`ann_12_34_` and `fprop` for `ann_12_34_fprop (1).py`."""
    parts = re.match(r"(.*\d_)?(.*?)(?: ?\(\d+\)|-\d+)?(?:\.\w+)*$", path.name, re.DOTALL)
    assert parts
    return parts[1] or "", parts[2]


def source_of(path: Path) -> str:
    """Its code. That of a damaged notebook is reported if the notebook is run."""
    try:
        if is_notebook(path):
            return "\n".join(read_cells(path))
        return path.read_text("utf-8-sig", errors="replace")
    except (NnlmError, OSError):
        return ""
