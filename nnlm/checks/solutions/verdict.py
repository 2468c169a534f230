"""From a solution in either language to its verdict."""

import re
import tempfile
from pathlib import Path

from nnlm.checks.processes import TIME_LIMIT
from nnlm.checks.solutions.judge import Judge, Verdict
from nnlm.checks.solutions.octave_solution import check_octave
from nnlm.checks.solutions.python_runner import run_python
from nnlm.files.reading import PathLike
from nnlm.options import checked

_PYTHON = (".py", ".ipynb")


def is_solution(path: PathLike) -> bool:
    return Path(path).is_dir() or Path(path).suffix.lower() in (".m", *_PYTHON)


def python_port_in(path: Path) -> Path | None:
    """The file, the folder of modules or the notebook to run, if this is a port of their own."""
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    if any(file.name in ("fprop.m", "train.m") or file.stem == "exercises" for file in files):
        return None
    texts = {f: f.read_bytes() for f in files if f.suffix.lower() in _PYTHON and f.is_file()}
    if not texts or any(b"def hidden_state(" in text for text in texts.values()):
        return None
    networks = [f for f, text in texts.items() if re.search(rb"fprop|back_propagate", text)]
    if path.is_file() or any(file.suffix == ".py" for file in networks):
        return path
    return networks[0] if len(networks) == 1 else None


def check_solution(
    path: PathLike, timeout: float = TIME_LIMIT, *, fill_blanks: bool = False
) -> Verdict:
    """Run a folder of Octave files, or a Python port, and judge each stage. It is left as it is.

    With `fill_blanks`, the Octave copy gets right answers, so that only the rest is judged.
    """
    path, timeout = Path(path), checked("timeout", timeout, "float", above=0)
    if path.suffix.lower() in _PYTHON or (path.is_dir() and python_port_in(path) == path):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            return Judge(run_python(path, Path(scratch), timeout), timeout, True).verdict(path)
    return check_octave(path, timeout, fill_blanks)
