"""Marking the exercises in a process of their own, so that a crash or a loop costs little."""

import io
import json
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from nnlm.assignment.checker import PARTS, mark_part
from nnlm.assignment.exercises import Exercises
from nnlm.assignment.marks import NOT_CHECKED, Mark, Marks
from nnlm.checks.processes import ends_in_time
from nnlm.errors import NnlmError

_LOADED = "loaded"
_MOST_PRINTED = 100_000  # characters; a loop could print without end


def mark_apart(work: Path, timeout: float, show: Callable[[str], None] | None = None) -> Marks:
    """After a crash or a loop, a second process takes what is left. `show` gets their prints."""
    marks: dict[str, Mark] = {}
    for how in ("whole", "as needed"):
        left = [part for part in PARTS if part not in marks]
        if not left:
            break
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            command = [sys.executable, "-B", "-m", __name__, str(work.resolve()), how, *left]
            in_time = ends_in_time(command, scratch, timeout, {"PYTHONBREAKPOINT": "0"})
            if show and (printed := Path(scratch, "printed")).exists():
                show(printed.read_text("utf-8", errors="replace"))
            done = {path.stem: path.read_text() for path in Path(scratch).glob("*.json")}
        marks |= {part: Mark(*json.loads(done[part])) for part in left if part in done}
        late = f"did not end within {timeout:g} s. Look for an endless loop, or raise --timeout."
        ending = "ended Python, by a crash or by using up its memory." if in_time else late
        stuck = next((part for part in left if part not in done), None)
        if stuck and _LOADED in done:
            marks[stuck] = Mark(NOT_CHECKED, f"{stuck} {ending}")
    unreached = Mark(NOT_CHECKED, f"{work.name} {ending}")
    *blanks, rest = (marks.get(part, unreached) for part in PARTS)
    return Marks(blanks, rest)


class _Printed(io.TextIOWrapper):
    _length = 0

    def write(self, text: str) -> int:
        if self._length < _MOST_PRINTED:
            self._length += super().write(text[:_MOST_PRINTED])
        return len(text)


def _main(work: Path, whole: bool, parts: list[str]) -> None:
    scratch = Path.cwd()

    def record(name: str, mark: Mark | None = None) -> None:
        (draft := scratch / "draft").write_text(json.dumps(mark))
        draft.replace(scratch / f"{name}.json")

    os.chdir(work.parent)
    sys.argv[:] = [str(work)]
    sys.stdin = io.StringIO()  # a prompt fails at once, and costs only its own line
    printed = io.FileIO(scratch / "printed", "w")
    sys.stdout = sys.stderr = _Printed(printed, "utf-8", "backslashreplace", write_through=True)
    try:
        exercises = Exercises.load(work, whole)
        record(_LOADED)
        while parts:
            record(parts[0], mark_part(exercises, parts[0]))
            del parts[0]
    except Exception as error:
        ours = f"nnlm itself failed on this work, with {error!r}."
        for part in parts:
            record(part, Mark(NOT_CHECKED, str(error) if isinstance(error, NnlmError) else ours))
    os._exit(0)  # a thread of theirs may never end


if __name__ == "__main__":
    _main(Path(sys.argv[1]), sys.argv[2] == "whole", sys.argv[3:])
