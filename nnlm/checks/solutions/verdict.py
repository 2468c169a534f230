"""From a solution in either language to its verdict."""

import tempfile
from pathlib import Path

from nnlm.checks.processes import TIME_LIMIT
from nnlm.checks.solutions.judge import Judge, Verdict
from nnlm.checks.solutions.octave_solution import check_octave
from nnlm.checks.solutions.python_runner import run_python
from nnlm.files.reading import PathLike
from nnlm.options import checked


def is_solution(path: PathLike) -> bool:
    return Path(path).is_dir() or Path(path).suffix.lower() in (".m", ".py", ".ipynb")


def check_solution(
    path: PathLike, timeout: float = TIME_LIMIT, *, fill_blanks: bool = False
) -> Verdict:
    """Run a folder of Octave files, or a Python file, and judge each stage. It is left as it is.

    With `fill_blanks`, the Octave copy gets right answers, so that only the rest is judged.
    """
    path, timeout = Path(path), checked("timeout", timeout, "float", above=0)
    if path.suffix.lower() == ".py" and path.is_file():
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            return Judge(run_python(path, Path(scratch), timeout), timeout, True).verdict(path)
    return check_octave(path, timeout, fill_blanks)
