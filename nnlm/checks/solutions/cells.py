"""A saved notebook's code: its cells in the order in which they were run, and what each sets."""

import ast
import json
import linecache
import re
import symtable
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from nnlm.errors import NnlmError
from nnlm.files.reading import open_text

SKIP_TAG = "nnlm-skip"  # a cell that no check needs
ANY_NAME = "*"  # what a statement sets if it cannot be told: `import *`, `%run`, a change of path

_TIMED = re.compile(r"(?m)^%%(?:time|capture)\b.*|(?<![^\s])%time +(?=\w)")
_SETS_ANY = re.compile(r"import \*|run_line_magic\('(?:run|pylab)'|sys\.path\b")
_BLOCK_START = re.compile(r"(?!(?:else|elif|except|finally)\b)[\w@%!]")
_BLOCK_NAME = re.compile(r"(?m)^(?: ?(?:def|class) +(\w+)|(\w+) *=[^=])")
_MOST_JOINED = 20  # unindented lines within one statement, as in a long string


class Cell(NamedTuple):
    name: str  # for error messages
    source: str
    tags: tuple[str, ...] = ()


class Statement(NamedTuple):
    code: ast.stmt | SyntaxError
    sets: frozenset[str]  # global names that it binds
    changes: frozenset[str] = frozenset()  # those of which it sets an item or calls a method
    uses: frozenset[str] = frozenset()


def read_cells(path: Path) -> list[Cell]:
    """Cells that were never run come first, so that they replace nothing that was run."""
    try:
        with open_text(path) as file:
            saved = [cell for cell in json.load(file)["cells"] if cell["cell_type"] == "code"]
        numbered = sorted(enumerate(saved, 1), key=lambda c: c[1].get("execution_count") or 0)
        return [
            Cell(
                f"{path}, code cell {number}",
                "".join(cell["source"]),
                tuple(cell.get("metadata", {}).get("tags", ())),
            )
            for number, cell in numbered
        ]
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise NnlmError(f"{path}: this is not a Jupyter notebook that can be read.") from error


def statements_of(cell: Cell) -> list[Statement]:
    """A syntax error spoils only the definition in which it stands."""
    lines = cell.source.splitlines(keepends=True)
    linecache.cache[cell.name] = (len(cell.source), None, lines, cell.name)  # for error messages
    try:
        return _parsed(cell.source, cell.name)
    except SyntaxError:
        return list(_parsed_in_blocks(lines, cell.name))


def _parsed_in_blocks(lines: list[str], name: str) -> Iterator[Statement]:
    """From each unindented line, the shortest text that is Python, or else that block's error."""
    ends = [number for number, line in enumerate(lines) if number and _BLOCK_START.match(line)]
    ends.append(len(lines))
    start = 0
    while later := [end for end in ends if end > start][:_MOST_JOINED]:
        errors = []
        for end in later:
            try:
                yield from _parsed("\n" * start + "".join(lines[start:end]), name)
                break
            except SyntaxError as error:
                errors.append(error)
        else:
            end = later[0]
            found = _BLOCK_NAME.findall("".join(lines[start:end]))
            yield Statement(errors[0], frozenset(function or other for function, other in found))
        start = end


def _parsed(source: str, name: str) -> list[Statement]:
    from IPython.core.inputtransformer2 import TransformerManager

    source = _TIMED.sub("", source)  # what `%time` wraps is plain Python
    blank_lines = source[: len(source) - len(source.lstrip())].count("\n")  # IPython drops them
    try:
        python = "\n" * blank_lines + TransformerManager().transform_cell(source)
    except SyntaxError as error:  # from IPython's tokenizer, which does not know the place
        error.filename, error.lineno = name, blank_lines + (error.lineno or 0)
        raise
    return [_described(node) for node in ast.parse(python, name).body]


def _described(node: ast.stmt) -> Statement:
    text = ast.unparse(node)
    sets = {ANY_NAME} if _SETS_ANY.search(text) else set()
    uses: set[str] = set()
    try:
        tables = [symtable.symtable(text, "cell", "exec")]
    except SyntaxError:  # `await` outside a function, or an error that compiling will report
        tables = []
        for name in (part for part in ast.walk(node) if isinstance(part, ast.Name)):
            (sets if isinstance(name.ctx, ast.Store) else uses).add(name.id)
        sets |= {node.name} if isinstance(node, ast.FunctionDef | ast.ClassDef) else set()
    for table in tables:
        tables += table.get_children()
        for symbol in table.get_symbols():
            if table is tables[0] or symbol.is_global():
                if symbol.is_assigned() or symbol.is_imported():
                    sets.add(symbol.get_name())
                if symbol.is_referenced():
                    uses.add(symbol.get_name())
    return Statement(node, frozenset(sets), frozenset(_changed(node)), frozenset(uses))


def _changed(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return
    if isinstance(node, ast.Subscript | ast.Attribute) and isinstance(node.ctx, ast.Store):
        yield root_name(node)
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        yield root_name(node.value.func)
    for child in ast.iter_child_nodes(node):
        yield from _changed(child)


def root_name(node: ast.expr) -> str:
    """`a` for `a.b[0].c`, and nothing if the chain does not start with a name."""
    while isinstance(node, ast.Subscript | ast.Attribute):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""
