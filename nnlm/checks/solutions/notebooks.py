"""A saved notebook's cells, and the IPython that runs them."""

import ast
import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from nnlm.errors import NnlmError
from nnlm.files.reading import text_blocks

_CELL_MAGICS = ("time", "capture", "writefile", "file")  # the others run no Python of theirs, once
_IDLE_LINE_MAGICS = ("timeit", "debug", "pdb", "load", "edit")


def is_notebook(path: Path) -> bool:
    """Browsers may add to its name."""
    return ".ipynb" in [suffix.lower() for suffix in path.suffixes[-2:]]


def read_cells(path: Path) -> list[str]:
    """The code cells, from the top."""
    try:
        cells = json.loads("".join(text_blocks(path)))["cells"]
        return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise NnlmError(f"{path.name} is not a Jupyter notebook that can be read.") from error


class Kernel:
    """An IPython with no shell, no windows and no history."""

    def __init__(
        self, transformers: Sequence[ast.NodeTransformer], module: ModuleType | None = None
    ) -> None:
        from IPython.core.interactiveshell import InteractiveShell
        from traitlets.config import Config

        def nothing(*_: Any, **__: Any) -> None:
            return None

        class Shell(InteractiveShell):
            system = getoutput = enable_gui = showtraceback = showsyntaxerror = nothing
            init_sys_modules = init_virtualenv = init_prompts = nothing
            ask_exit = atexit_operations = nothing

            def enable_matplotlib(self, gui: str | None = None) -> tuple[None, str]:
                return None, "agg"

            def run_cell_magic(self, magic_name: str, line: str, cell: str) -> Any:
                if magic_name in _CELL_MAGICS:
                    return super().run_cell_magic(magic_name, line, cell)
                return None

            def find_line_magic(self, magic_name: str) -> Any:
                is_idle = magic_name in _IDLE_LINE_MAGICS
                return nothing if is_idle else super().find_line_magic(magic_name)

        config = Config({"HistoryManager": {"enabled": False, "hist_file": ":memory:"}})
        config.InteractiveShell.ast_node_interactivity = "none"  # so that no figure is drawn
        with tempfile.TemporaryDirectory() as profile:  # not the user's own
            self._shell = Shell(ipython_dir=profile, config=config, user_module=module)
        self._shell.ast_transformers += transformers
        self.names: dict[str, Any] = self._shell.user_ns

    def run(self, name: str, source: str) -> None:
        """Run a cell, and raise its error. `name` stands for it in tracebacks."""
        self._shell.compile.get_code_name = lambda *_: name
        self._shell.run_cell(source).raise_error()

    def run_code(self, code: CodeType) -> None:
        """Run a notebook that was exported as Python, which needs `get_ipython` and `display`."""
        with self._shell.builtin_trap:
            exec(code, self.names)
