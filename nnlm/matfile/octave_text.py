"""Octave's `save -text`, which is what plain `save` writes."""

import codecs
import math
import re

import numpy as np

from nnlm.matfile import octave_types, values
from nnlm.matfile.limits import Budget
from nnlm.matfile.refusals import Refusal, cannot_hold, corrupt, cut_short, quoted
from nnlm.matfile.values import Shape, Value

_VARIABLE = re.compile(rb"\s*# name: (.*)\n# type: (?:global )?(.*)\n")
_COMMENT = re.compile(rb"\s*#(?! name:| type:).*\n")
_COUNT = re.compile(rb"\s*# ([a-z]+): *(\d{1,18})[ \t]*\n")
_SIZES = re.compile(rb"((?:[ \t]*\d{1,18}\b){1,64})[ \t]*\n")
_ANONYMOUS = re.compile(rb"(?:#.*\n){0,3}@<anonymous>\n.*\n")
_SCOPED = re.compile(rb"(?:#.*\n){0,2}# subtype: scopedfunction\n.*\n")
_LINE = re.compile(rb".*\n")
_BLANK_TO_END = re.compile(rb"\s*\Z")
_SPACE = re.compile(rb"\s")
_SMALLEST_VARIABLE = len("# name: \n# type: \n")
_PARSE_STEP = 1 << 18  # bytes of numbers at a time, to keep the list of tokens small


def read(content: bytearray, budget: Budget) -> dict[str, Value]:
    if re.match(rb".*\r\n", content):  # lengths of strings count a line end as one byte
        content = content.replace(b"\r\n", b"\n")
    reader = _Reader(content, budget)
    variables = {}
    while not reader.accept(_BLANK_TO_END):
        budget.add_values(1)
        if not reader.accept(_COMMENT):
            name, value = reader.variable()
            variables[name] = value
    return variables


class _Reader:
    def __init__(self, content: bytearray, budget: Budget) -> None:
        self.content = content
        self.budget = budget
        self.position = len(codecs.BOM_UTF8) if content.startswith(codecs.BOM_UTF8) else 0

    def accept(self, pattern: re.Pattern[bytes]) -> re.Match[bytes] | None:
        if found := pattern.match(self.content, self.position):
            self.position = found.end()
        return found

    def expect(self, pattern: re.Pattern[bytes], what: str) -> re.Match[bytes]:
        if found := self.accept(pattern):
            return found
        raise self.missing(what)

    def missing(self, what: str) -> Refusal:
        self.accept(re.compile(rb"\s*"))
        if self.content.count(b"\n", self.position) == 0:
            return cut_short()
        return self.damaged(f"expected {what}")

    def damaged(self, detail: str) -> Refusal:
        line = self.content.count(b"\n", 0, self.position) + 1
        return corrupt(f"line {line}: {detail}")

    def optional_count(self, keyword: bytes) -> int | None:
        found = _COUNT.match(self.content, self.position)
        if not found or found[1] != keyword:
            return None
        self.position = found.end()
        return int(found[2])

    def count(self, keyword: bytes) -> int:
        count = self.optional_count(keyword)
        if count is None:
            raise self.missing(f"'# {keyword.decode()}:' and a number")
        return count

    def optional_dimensions(self) -> Shape | None:
        dimensions = self.optional_count(b"ndims")
        if dimensions is None:
            return None
        sizes = [int(size) for size in self.expect(_SIZES, "an array's sizes")[1].split()]
        if len(sizes) != dimensions:
            raise self.damaged(f"expected {dimensions} sizes on the line before")
        return values.checked_shape(sizes)

    def rows_and_columns(self) -> Shape:
        return values.checked_shape((self.count(b"rows"), self.count(b"columns")))

    def variable(self) -> tuple[str, Value]:
        found = self.accept(_VARIABLE)
        if not found:
            self.accept(re.compile(rb"\s*# name: .*\n"))
            raise self.missing("'# name:' and then '# type:'")
        name, type_name = (values.decoded_name(part).strip() for part in found.groups())
        return name, self.value(type_name)

    def variables(self, count: int) -> list[tuple[str, Value]]:
        if count * _SMALLEST_VARIABLE > len(self.content) - self.position:
            raise cannot_hold(f"{count:,} cells or fields")
        with self.budget.container(count):
            return [self.variable() for _ in range(count)]

    def value(self, type_name: str) -> Value:
        if type_name in octave_types.STRINGS:
            return self.string()
        if type_name in octave_types.MATRICES:
            dtype = octave_types.MATRICES[type_name]
            if shape := self.optional_dimensions():
                return self.numbers(dtype, shape).reshape(shape, order="F")
            shape = self.rows_and_columns()
            return self.numbers(dtype, shape).reshape(shape)
        if type_name in octave_types.SCALARS:
            return self.numbers(octave_types.SCALARS[type_name], (1, 1)).reshape(1, 1)
        match type_name:
            case "cell":
                return self.cell()
            case "scalar struct":
                return self.fields()
            case "struct":
                return octave_types.from_struct_array(self.fields())
            case "lazy_index":
                return self.variables(1)[0][1]
        self.skip(type_name)
        return octave_types.skipped(type_name)

    def cell(self) -> np.ndarray:
        shape = self.optional_dimensions() or self.rows_and_columns()
        elements = self.variables(math.prod(shape))
        if any(name != "<cell-element>" for name, _ in elements):
            raise self.damaged("the cell before has fewer elements than it declares")
        return values.cell((value for _, value in elements), shape)

    def fields(self) -> dict[str, Value]:
        self.optional_dimensions()
        return dict(self.variables(self.count(b"length")))

    def string(self) -> Value:
        rows = self.optional_count(b"elements")
        if rows is None:
            if shape := self.optional_dimensions():
                return values.text(self.characters(math.prod(shape)), shape)
            raise self.missing("'# elements:' and a number")
        row = bytearray()
        for _ in range(rows):
            row = self.characters(self.count(b"length"))
        return values.text(row, (rows, len(row)))

    def characters(self, length: int) -> bytearray:
        start = self.position
        end = self.position + length
        if end > len(self.content):
            raise cannot_hold(f"{length:,} characters")
        if length and self.content[end : end + 1] not in (b"\n", b""):
            raise self.damaged(f"the string is not {length} bytes long, as declared")
        self.position = end
        return self.content[start:end]

    def end_of_body(self, next_marker: bytes) -> int:
        end = self.content.find(next_marker, self.position - 1)
        if end >= 0:
            return end + 1
        if not self.content.endswith(b"\n"):  # the last number may have lost digits
            raise cut_short()
        return len(self.content)

    def numbers(self, dtype: np.dtype, shape: Shape) -> np.ndarray:
        count = math.prod(shape)
        end = self.end_of_body(b"\n#")
        if 2 * count > end - self.position:
            raise cannot_hold(f"{count:,} numbers")
        numbers = np.empty(count, dtype)
        start, filled = self.position, 0
        while self.position < end:
            space = _SPACE.search(self.content, self.position + _PARSE_STEP, end)
            piece = self.parse(space.end() if space else end, dtype)
            if filled + len(piece) <= count:
                numbers[filled : filled + len(piece)] = piece
            filled += len(piece)
        if filled < count and end == len(self.content):
            raise cut_short()
        if filled != count:
            self.position = start
            raise self.damaged(f"expected {count:,} numbers but found {filled:,}")
        return numbers

    def parse(self, end: int, dtype: np.dtype) -> np.ndarray:
        lines = bytes(self.content[self.position : end])
        try:
            numbers = _parsed(lines, dtype)
        except (ValueError, OverflowError):
            bad = next(t for t in re.finditer(rb"\S+", lines) if not _is_number(t[0], dtype))
            self.position += bad.start()
            shown = quoted(values.decoded_name(bad[0]))
            raise self.damaged(f"{shown} is not a valid {dtype}") from None
        self.position = end
        return numbers

    def skip(self, type_name: str) -> None:
        """Variables inside a skipped value are read, or they would pass for top-level ones."""
        if type_name == "class":
            self.expect(_LINE, "'# classname:'")
            self.fields()
        elif type_name == "function handle" and self.accept(_ANONYMOUS):
            self.variables(self.optional_count(b"length") or 0)
        elif type_name == "function handle" and self.accept(_SCOPED):
            self.cell()
        else:
            self.position = self.end_of_body(b"\n# name: ")


def _parsed(lines: bytes, dtype: np.dtype) -> np.ndarray:
    if b"_" in lines:
        raise ValueError("Python would take 1_0 for 10")
    if dtype.kind in "iu":  # not through float, which would round 64-bit integers
        return np.fromiter(map(int, lines.split()), dtype)
    tokens = lines.replace(b"NA", b"NaN").split()
    return values.as_class(np.fromiter(map(float, tokens), float), dtype)


def _is_number(token: bytes, dtype: np.dtype) -> bool:
    try:
        _parsed(token, dtype)
    except (ValueError, OverflowError):
        return False
    return True
