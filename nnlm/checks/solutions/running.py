"""Running somebody's program as Python or IPython would: a file once, and every cell in order."""

import _thread
import ast
import os
import re
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from nnlm.checks.solutions.notebooks import Kernel, is_notebook, read_cells

_LEAST = 0.5  # seconds that each cell gets
_ALARM = getattr(signal, "SIGALRM", signal.SIGTERM)  # Windows has no alarm


class Enough(BaseException):
    """Ends their training, or whatever else goes on too long. `except Exception` lets it pass."""


class Failure(NamedTuple):
    """A file or a cell that raised."""

    source: str
    error: BaseException


@dataclass
class Program:
    """What is left after running it."""

    names: dict[str, Any]  # its globals
    is_notebook: bool = True  # in which the cells go on after an error
    failures: list[Failure] = field(default_factory=list)
    # The functions and classes whose latest definition was never reached, and why.
    undefined: dict[str, Failure] = field(default_factory=dict)

    def cause_of(self, error: BaseException) -> BaseException:
        """For a missing name, an earlier error in code that might have set it; else the error."""
        if isinstance(error, NameError) and error.name:
            for source, earlier in self.failures:
                is_another = not isinstance(earlier, NameError) or earlier.name != error.name
                if is_another and re.search(rf"\b{error.name}\b|import \*", source):
                    return earlier
        return error


def definitions(source: str) -> list[str]:
    """The names of its functions, methods and classes. The source need not be valid."""
    return re.findall(r"(?m)^[ \t]*(?:def|class) +(\w+)", source)


def run_program(
    files: Sequence[Path],
    seconds: float | None,
    module_name: str,
    after: Callable[[str, Program, BaseException | None], None] = lambda *_: None,
    transformers: Sequence[ast.NodeTransformer] = (),
) -> Program:
    """Run a notebook, or files that share their names as they would in a console.

    `after` gets each cell's or file's name when it has run, with its error. Each may take half of
    what is left of `seconds`, so that one endless cell leaves time for the others.
    """
    if is_notebook(notebook := files[-1]):
        cells = enumerate(read_cells(notebook), 1)
        sources = {f"{notebook}, code cell {number}": cell for number, cell in cells}
        kernel = Kernel(transformers)
        program = Program(kernel.names)
        run = kernel.run
    else:
        sources = {str(file): file.read_text("utf-8", "replace") for file in files}
        module = sys.modules[module_name] = ModuleType(module_name)
        program = Program(vars(module), is_notebook=False)

        is_exported = any("get_ipython(" in source for source in sources.values())
        shell = Kernel(transformers, module) if is_exported else None
        program.names["__name__"] = module_name

        def run(name: str, source: str) -> None:
            program.names["__file__"] = name
            code = compiled(Path(name).read_bytes(), name, transformers)
            if shell:
                shell.run_code(code)
            else:
                exec(code, program.names)

    deadline = seconds and time.monotonic() + seconds
    for name, source in sources.items():
        before = dict(program.names)
        error = None
        try:
            with given_half_until(deadline):
                run(name, source)
        except KeyboardInterrupt:
            raise
        except BaseException as raised:
            error = raised
            program.failures.append(Failure(source, error))
        for defined in re.findall(r"(?m)^ ?(?:def|class) +(\w+)", source):
            program.undefined.pop(defined, None)
            if error and program.names.get(defined) is before.get(defined):
                program.undefined[defined] = program.failures[-1]
        after(Path(name).name, program, error)
    return program


def compiled(source: bytes, file: str, transformers: Sequence[ast.NodeTransformer]) -> Any:
    tree = ast.parse(source, file)
    for transformer in transformers:
        tree = transformer.visit(tree)
    return compile(ast.fix_missing_locations(tree), file, "exec", dont_inherit=True)


def modules_in(folder: Path) -> list[ModuleType]:
    """Those that were imported from there."""
    files = [(m, getattr(m, "__dict__", {}).get("__file__")) for m in list(sys.modules.values())]
    return [module for module, file in files if str(file).startswith(f"{folder}{os.sep}")]


@contextmanager
def given_half_until(deadline: float | None) -> Iterator[None]:
    """Raise `Enough` when half of the time is gone, and again at intervals if they catch that."""
    if deadline is None:
        yield
        return
    has_ended = threading.Event()
    main_thread = threading.get_ident()

    def stop(*_: Any) -> None:
        if not has_ended.is_set():
            raise Enough("it went on for too long")

    def ring(seconds: float) -> None:
        while not has_ended.wait(seconds):
            if sys.platform == "win32":
                _thread.interrupt_main(_ALARM)
            else:
                signal.pthread_kill(main_thread, _ALARM)  # this ends a sleep too
            seconds = _LEAST

    signal.signal(_ALARM, stop)
    half = max((deadline - time.monotonic()) / 2, _LEAST)
    threading.Thread(target=ring, args=[half], daemon=True).start()
    try:
        yield
    finally:
        has_ended.set()
