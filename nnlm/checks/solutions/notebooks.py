"""Running a saved notebook with IPython, in the order in which it was run, as far as needed.

A cell is needed if it sets a wanted name, or a name that a needed cell uses. It runs up to its last
line that does so. Shell lines, training and plots are left out, and a line that fails is passed.
"""

import ast
import asyncio
import inspect
import re
import sys
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from types import CodeType
from typing import Any

from nnlm.checks.solutions.cells import (
    ANY_NAME,
    SKIP_TAG,
    Cell,
    Statement,
    read_cells,
    root_name,
    statements_of,
)
from nnlm.checks.solutions.evidence import Unfit
from nnlm.checks.solutions.program import Failure, Program

_TRAINING = {"train", "train_with", "fit"}
_PLOTTING = {"plt", "pyplot", "pylab", "sns"}
_DEFINITION = ast.FunctionDef | ast.ClassDef

Listener = Callable[[str, Program], None]  # gets each cell's name, after that cell has run


class LeftOut(Exception):
    """Why a name that the notebook sets has no value here."""


def run_notebook(
    path: Path, wanted: Iterable[str] = (), listener: Listener | None = None
) -> Program:
    """With nothing wanted, every function and class of the notebook is."""
    sys.path.insert(0, str(path.resolve().parent))  # as Jupyter does
    return run_cells(read_cells(path), wanted, listener)


def run_cells(
    cells: list[Cell], wanted: Iterable[str] = (), listener: Listener | None = None
) -> Program:
    return _Run(cells, set(wanted), listener).run()


def top_level_training(
    path: Path, forward: Iterable[str], run: Callable[[CodeType], None]
) -> Callable[[], None] | None:
    """If a loop outside any function calls `forward`: what runs the notebook as a script."""
    cells = {cell.name: statements_of(cell) for cell in read_cells(path)}
    forward = _leading_to(set(forward), [s for statements in cells.values() for s in statements])
    nodes = [
        (cell, statement.code)
        for cell, statements in cells.items()
        for statement in statements
        if isinstance(statement.code, ast.stmt) and not _draws(statement.code)
    ]
    loops = [node for _, node in nodes if _loops(node, forward)]

    def train() -> None:
        if len(loops) > 1:
            raise Unfit("several loops call fprop. Put the one that trains in a function `train`.")
        has_trained = False
        for cell, node in nodes:
            try:
                run(compile(ast.Module([node], []), cell, "exec"))
            except Exception:
                if not (has_trained or isinstance(node, ast.Expr)):  # these do not bear on it
                    raise
            has_trained = has_trained or node in loops

    return train if loops else None


class _Run:
    def __init__(self, cells: list[Cell], wanted: set[str], listener: Listener | None) -> None:
        self._cells = {cell.name: statements_of(cell) for cell in cells}
        self._skipped = {cell.name for cell in cells if SKIP_TAG in cell.tags}
        statements = [statement for cell in self._cells.values() for statement in cell]
        definitions = [s for s in statements if isinstance(s.code, _DEFINITION | SyntaxError)]
        imports = [s for s in statements if isinstance(s.code, ast.Import | ast.ImportFrom)]
        self._wanted = wanted or {name for s in definitions for name in s.sets}
        self._not_data = {name for s in definitions + imports for name in s.sets}
        self._training = _leading_to(_TRAINING, definitions)
        self._forward = _leading_to({"fprop"}, definitions)
        self._waiting = self._needed()
        self._shell, self._listener = _new_shell(), listener
        self._program = Program(self._shell.user_ns, [])

    def run(self) -> Program:
        while self._waiting:
            self._run_cell(next(iter(self._waiting)))
        return self._program

    def _needed(self) -> dict[str, list[Statement]]:
        """Each needed cell, up to its last needed statement."""
        names = self._wanted | {ANY_NAME}
        while True:
            needed, more = {}, set(names)
            for cell, statements in self._cells.items():
                for number, statement in enumerate(statements, 1):
                    if names & self._affected_by(statement):
                        needed[cell] = statements[:number]
                        if not self._is_left_out(cell, statement):
                            more |= statement.uses
            if more == names:
                return needed
            names = more

    def _affected_by(self, statement: Statement) -> frozenset[str]:
        return statement.sets | (statement.changes - self._not_data)

    def _is_left_out(self, cell: str, statement: Statement) -> bool:
        node = statement.code
        if isinstance(node, _DEFINITION | ast.Import | ast.ImportFrom | SyntaxError):
            return False
        if cell in self._skipped:
            return True
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda):
            return False
        return _draws(node) or bool(_called(node) & self._training) or _loops(node, self._forward)

    def _run_cell(self, cell: str) -> None:
        for statement in self._waiting.pop(cell):
            error = self._error_of(cell, statement)
            # A cell that was run again, after a restart say, has lost its first place in the order.
            while isinstance(error, NameError) and (setter := self._setter_of(error.name)):
                self._run_cell(setter)
                error = self._error_of(cell, statement)
            if error:
                self._program.failures.append(Failure(error, self._affected_by(statement)))
        if self._listener:
            self._listener(cell, self._program)

    def _setter_of(self, name: str | None) -> str | None:
        for cell, statements in self._waiting.items():
            if any(statement.sets & {name, ANY_NAME} for statement in statements):
                return cell
        return None

    def _error_of(self, cell: str, statement: Statement) -> BaseException | None:
        from IPython.core.interactiveshell import ExecutionResult

        if isinstance(statement.code, SyntaxError):
            return statement.code
        if self._is_left_out(cell, statement):
            place = f"{Path(cell).name}, line {statement.code.lineno}"
            return (
                LeftOut(f"{place} trains or draws, so it was not run") if statement.sets else None
            )
        try:
            with self._shell.compile.extra_flags(ast.PyCF_ALLOW_TOP_LEVEL_AWAIT):
                code = self._shell.compile(ast.Module([statement.code], []), cell, "exec")
        except SyntaxError as error:
            return error
        names, result = self._program.names, ExecutionResult(None)
        own = {name: names[name] for name in self._wanted & names.keys()}
        if code.co_flags & inspect.CO_COROUTINE:
            asyncio.run(self._shell.run_code(code, result, async_=True))
        else:
            with suppress(StopIteration):  # with nothing to await, it ends in one step
                self._shell.run_code(code, result).send(None)
        if ANY_NAME in statement.sets:  # a late `import *` does not replace their own functions
            names |= {n: f for n, f in own.items() if getattr(f, "__globals__", None) is names}
        if not isinstance(result.error_in_exec, Exception | SystemExit | None):
            raise result.error_in_exec  # such as Ctrl-C
        return result.error_in_exec


def _draws(node: ast.stmt) -> bool:
    if not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)):
        return False
    function = node.value.func
    return root_name(function) in _PLOTTING or bool(re.search(r"\bplots\.", ast.unparse(function)))


def _loops(node: ast.stmt, functions: set[str]) -> bool:
    """Whether running it calls one of these functions in a loop."""
    is_loop = any(isinstance(part, ast.For | ast.While) for part in ast.walk(node))
    return is_loop and not isinstance(node, _DEFINITION) and bool(_called(node) & functions)


def _called(node: ast.AST) -> set[str]:
    functions = (part.func for part in ast.walk(node) if isinstance(part, ast.Call))
    return {getattr(function, "id", getattr(function, "attr", "")) for function in functions}


def _leading_to(names: set[str], definitions: list[Statement]) -> set[str]:
    """These functions, and the notebook's own that call them, directly or not."""
    calls = [
        (s.code.name, _called(s.code)) for s in definitions if isinstance(s.code, ast.FunctionDef)
    ]
    for _ in calls:
        names = names | {name for name, called in calls if called & names}
    return names


def _new_shell() -> Any:
    """An IPython with no shell, no windows and no history, which leaves this process as it is."""
    from IPython.core.interactiveshell import InteractiveShell
    from traitlets.config import Config

    def nothing(*_: Any, **__: Any) -> None:
        return None

    class Shell(InteractiveShell):
        system = getoutput = run_cell_magic = enable_gui = showtraceback = ask_exit = nothing
        init_sys_modules = init_virtualenv = nothing
        init_prompts = atexit_operations = nothing

        def run_line_magic(self, magic_name: str, line: str, _stack_depth: int = 1) -> Any:
            if magic_name in ("run", "pylab"):  # the two that set names
                return super().run_line_magic(magic_name, line, _stack_depth + 1)
            return None

    config = Config({"HistoryManager": {"enabled": False, "hist_file": ":memory:"}})
    with tempfile.TemporaryDirectory() as profile:  # not the user's own
        return Shell(ipython_dir=profile, config=config)
