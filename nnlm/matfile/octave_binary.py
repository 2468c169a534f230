"""Octave's `save -binary`, also the format of its `octave-workspace` crash dump."""

import math
import re

import numpy as np

from nnlm.matfile import octave_types, values
from nnlm.matfile.cursor import Cursor, numbers
from nnlm.matfile.limits import MAX_DIMENSIONS, Budget
from nnlm.matfile.refusals import Refusal, corrupt, quoted
from nnlm.matfile.values import Shape, Value

_HEADER = b"Octave-1-L\0"
_NAMED_TYPE = 0xFF
# Octave stores a large matrix of whole numbers in the narrowest type that holds them.
_STORAGE = ("<u1", "<u2", "<u4", "<i1", "<i2", "<i4", "<f4", "<f8", "<u8", "<i8")


def read(content: bytearray, budget: Budget) -> dict[str, Value]:
    reader = _Reader(memoryview(content), budget)
    if reader.take(len(_HEADER)) != _HEADER:
        raise Refusal("this Octave binary file is big-endian or corrupt; save it with `save -v7`")
    variables = {}
    while reader.remaining:
        budget.add_values(1)
        name, value = reader.record()
        variables[name] = value
    return variables


class _Reader(Cursor):
    def __init__(self, data: memoryview, budget: Budget) -> None:
        super().__init__(data)
        self.budget = budget

    def integer(self) -> int:
        return int.from_bytes(self.take(4), "little", signed=True)

    def label(self) -> str:
        return values.decoded_name(self.take(self.integer()))

    def shape(self) -> Shape:
        return self.sizes(-self.integer())

    def sizes(self, dimensions: int) -> Shape:
        if not 0 < dimensions <= MAX_DIMENSIONS:
            raise corrupt("an array has damaged dimensions")
        return values.checked_shape(self.unpack(f"<{dimensions}i"))

    def storage(self) -> np.dtype:
        code = self.take(1)[0]
        if code >= len(_STORAGE):
            raise corrupt(f"numbers have the unknown storage type {code}")
        return np.dtype(_STORAGE[code])

    def record(self) -> tuple[str, Value]:
        name = self.label()
        self.label()  # documentation
        _is_global, marker = self.take(2)
        if marker != _NAMED_TYPE:
            raise corrupt(f"{quoted(name)} has no type")
        return name, self.value(self.label())

    def records(self, count: int) -> list[tuple[str, Value]]:
        self.expect_values(count)
        with self.budget.container(count):
            return [self.record() for _ in range(count)]

    def value(self, type_name: str) -> Value:
        if type_name in octave_types.STRINGS:
            shape = self.shape()
            return values.text(self.take(math.prod(shape)), shape)
        if type_name in octave_types.MATRICES:
            return self.numeric(octave_types.MATRICES[type_name], self.shape())
        if type_name in octave_types.SCALARS:
            return self.numeric(octave_types.SCALARS[type_name], (1, 1))
        match type_name:
            case "cell":
                return self.cell()
            case "scalar struct":
                return dict(self.records(self.integer()))
            case "struct":
                return self.struct()
            case "lazy_index":
                return self.records(1)[0][1]
        self.skip(type_name)
        return octave_types.skipped(type_name)

    def struct(self) -> Value:
        fields = self.integer()
        if fields < 0:  # dimensions come first, except in files of Octave 3.2 and earlier
            self.sizes(-fields)
            fields = self.integer()
        return octave_types.from_struct_array(dict(self.records(fields)))

    def cell(self) -> np.ndarray:
        shape = self.shape()
        return values.cell((value for _, value in self.records(math.prod(shape))), shape)

    def numeric(self, dtype: np.dtype, shape: Shape) -> np.ndarray:
        if dtype.kind == "f":
            stored = self.storage()
        else:
            stored = np.dtype("u1") if dtype.kind == "b" else dtype.newbyteorder("<")
        return numbers(self.take(math.prod(shape) * stored.itemsize), stored, dtype, shape)

    def skip(self, type_name: str) -> None:
        """Records carry no size, so passing one takes knowing its layout."""
        parts = 2 if "complex" in type_name else 1
        match type_name.removeprefix("float "):
            case "complex scalar":
                self.skip_numbers(parts)
            case "complex matrix":
                self.skip_numbers(parts * math.prod(self.shape()))
            case "range" | "double_range":
                self.skip_numbers(3)
            case "diagonal matrix" | "complex diagonal matrix":
                self.skip_numbers(parts * min(self.unpack("<2i")))
            case "permutation matrix":
                size, _by_columns = self.unpack("<iB")
                self.take(8 * size)
            case "sparse matrix" | "sparse complex matrix":
                self.skip_numbers(parts * self.skip_sparse_indices())
            case "sparse bool matrix":
                self.take(self.skip_sparse_indices())
            case "function handle":
                self.skip_function_handle()
            case "class":
                self.label()
                self.records(self.integer())
            case "onCleanup":
                pass  # saved without a body
            case _:
                raise Refusal(
                    f"a value of type {quoted(type_name)} can be neither read nor skipped;"
                    " save only the variables you need, with `save -v7`"
                )

    def skip_numbers(self, count: int) -> None:
        self.take(self.storage().itemsize * count)

    def skip_sparse_indices(self) -> int:
        _dimensions, _rows, columns, nonzeros = self.unpack("<4i")
        self.take(4 * (columns + 1 + nonzeros))
        return nonzeros

    def skip_function_handle(self) -> None:
        description = self.label()
        if anonymous := re.fullmatch(r"@<anonymous>(?: ([0-9]{1,9}))?", description):
            self.label()  # source code
            self.records(int(anonymous[1] or 0))  # captured variables
        elif "@<scopedfunction>" in description:
            self.cell()  # the functions that enclose it
