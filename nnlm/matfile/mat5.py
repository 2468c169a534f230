"""MAT version 5: what `save -v6` and `save -v7` write, and MATLAB's default.

After the header come elements: a type, a size, the data, and padding to 8 bytes. An array is an
element of elements: flags, dimensions, name, then contents that depend on its class.

SciPy is not used: `loadmat` crashes on an unknown element type, allocates what a damaged file
declares, and raises on an emoji from Octave. The tests use it as an independent check.
"""

import math
import re
import struct
import zlib
from collections.abc import Mapping
from typing import BinaryIO, Literal

import numpy as np

from nnlm.matfile import values
from nnlm.matfile.cursor import Cursor, numbers
from nnlm.matfile.limits import Budget
from nnlm.matfile.refusals import Refusal, blaming, cannot_hold, corrupt, cut_short, quoted
from nnlm.matfile.values import Bytes, Shape, Skipped, Value

_HEADER_SIZE = 128
_ByteOrder = Literal["<", ">"]
_BYTE_ORDERS: dict[bytes, _ByteOrder] = {b"IM": "<", b"MI": ">"}

# Element types
_INT8 = 1
_UINT8 = 2
_UINT16 = 4
_INT32 = 5
_UINT32 = 6
_ARRAY = 14
_COMPRESSED = 15
_UTF8 = 16
_UTF16 = 17
_UTF32 = 18
_NUMBER_TYPES = {
    **dict(enumerate(("int8", "uint8", "int16", "uint16", "int32", "uint32", "float32"), 1)),
    9: "float64",
    12: "int64",
    13: "uint64",
}
_CHARACTER_WIDTHS = {_INT8: 1, _UINT8: 1, _UTF8: 1, _UINT16: 2, _UTF16: 2, _UTF32: 4}

# Array classes and flags
_CELL = 1
_STRUCT = 2
_CHAR = 4
_OPAQUE = 17
_NUMBER_CLASSES = dict(enumerate(("float64", "float32", *values.INTEGER_CLASSES), 6))
_SKIPPED_CLASSES = {3: values.OBJECT, 5: values.SPARSE, 16: values.FUNCTION_HANDLE}
_CLASS_MASK = 0xFF
_LOGICAL_FLAG = 0x200
_COMPLEX_FLAG = 0x800

_INFLATE_STEP = 1 << 14  # of input, so one step yields at most 17 MB


def read(content: bytearray, budget: Budget) -> dict[str, Value]:
    cursor = Cursor(memoryview(content))
    if cursor.remaining < _HEADER_SIZE:
        raise cut_short()
    order = _BYTE_ORDERS.get(bytes(cursor.take(_HEADER_SIZE)[-2:]))
    if order is None:
        raise corrupt("its header has no byte order mark")
    return _Reader(order, budget).variables(cursor)


def _variable_data(cursor: Cursor, size: int) -> memoryview:
    # Octave 7 counts 4 bytes too many in a char matrix of 3 or 4 characters. That does no harm
    # where nothing follows, as in a compressed variable.
    overcounted = size % 8 == 4 and size == cursor.remaining + 4
    return cursor.take(cursor.remaining if overcounted else size)


class _Reader:
    def __init__(self, order: _ByteOrder, budget: Budget) -> None:
        self.order = order
        self.budget = budget
        self.tag = struct.Struct(f"{order}II")
        ending = "le" if order == "<" else "be"
        self.encodings = {1: "utf-8", 2: f"utf-16-{ending}", 4: f"utf-32-{ending}"}

    def variables(self, cursor: Cursor) -> dict[str, Value]:
        variables = {}
        while cursor.remaining:
            self.budget.add_values(1)
            kind, size = self.tag.unpack(cursor.take(8))
            if kind == _COMPRESSED:
                name, value = self.array(self.inflate(cursor.take(size)))
            elif kind == _ARRAY:
                name, value = self.array(_variable_data(cursor, size))
            else:
                raise corrupt(f"element type {kind} stands where a variable should start")
            if name:  # MATLAB keeps its objects' data in an array without a name
                variables[name] = value
        return variables

    def inflate(self, compressed: memoryview) -> memoryview:
        inflater = zlib.decompressobj()
        element = bytearray()
        size = None
        for start in range(0, len(compressed), _INFLATE_STEP):
            try:
                element += inflater.decompress(compressed[start : start + _INFLATE_STEP])
            except zlib.error as error:
                raise corrupt("its compressed data is damaged") from error
            if size is None and len(element) >= 8:
                kind, size = self.tag.unpack_from(element)
                if kind != _ARRAY:
                    raise corrupt(f"a compressed variable has element type {kind}")
                self.budget.expand(size)
            if inflater.eof or len(element) > 8 + (size or 0):
                break
        if size is None or not inflater.eof or len(element) > 8 + size:
            raise corrupt("a compressed variable does not have its declared size")
        return _variable_data(Cursor(memoryview(element)[8:]), size)

    def element(self, cursor: Cursor) -> tuple[int, memoryview]:
        tag = cursor.take(8)
        kind, size = self.tag.unpack(tag)
        if small_size := kind >> 16:  # up to 4 bytes of data can sit in the tag itself
            if small_size > 4:
                raise corrupt("an element has an impossible tag")
            return kind & 0xFFFF, tag[4 : 4 + small_size]
        data = cursor.take(size)
        if size % 8:
            cursor.take(min(-size % 8, cursor.remaining))
        return kind, data

    def integers(self, cursor: Cursor) -> tuple[int, ...]:
        kind, data = self.element(cursor)
        if kind not in (_INT32, _UINT32) or len(data) % 4 or not 0 < len(data) <= 1024:
            raise corrupt("an array has a damaged header")
        return struct.unpack(f"{self.order}{len(data) // 4}i", data)

    def names(self, cursor: Cursor) -> memoryview:
        kind, data = self.element(cursor)
        if kind not in (_INT8, _UINT8, _UTF8):
            raise corrupt(f"a name has element type {kind}")
        return data

    def array(self, data: memoryview) -> tuple[str, Value]:
        if not data:  # MATLAB's short form of []
            return "", np.empty((0, 0))
        cursor = Cursor(data)
        flags = self.integers(cursor)[0]
        if flags & _CLASS_MASK == _OPAQUE:  # has no dimensions
            return values.decoded_name(self.names(cursor)), values.OBJECT
        shape = values.checked_shape(self.integers(cursor))
        return values.decoded_name(self.names(cursor)), self.contents(cursor, flags, shape)

    def contents(self, cursor: Cursor, flags: int, shape: Shape) -> Value:
        array_class = flags & _CLASS_MASK
        if array_class == _CHAR:
            return self.characters(cursor, shape)
        if array_class in _NUMBER_CLASSES:
            return self.numeric(cursor, flags, shape)
        if array_class == _CELL:
            return values.cell(self.children(cursor, math.prod(shape)), shape)
        if array_class == _STRUCT:
            return self.structure(cursor, math.prod(shape))
        if array_class in _SKIPPED_CLASSES:
            return _SKIPPED_CLASSES[array_class]
        raise corrupt(f"an array has the unknown class {array_class}")

    def numeric(self, cursor: Cursor, flags: int, shape: Shape) -> Value:
        if flags & _COMPLEX_FLAG:
            return values.COMPLEX
        kind, data = self.element(cursor)
        if kind not in _NUMBER_TYPES:
            raise corrupt(f"numbers have the unknown element type {kind}")
        logical = flags & _LOGICAL_FLAG
        if logical and cursor.remaining >= 8:  # Octave gives sparse logicals the class uint8
            return values.SPARSE
        dtype = np.dtype(bool if logical else _NUMBER_CLASSES[flags & _CLASS_MASK])
        return numbers(data, np.dtype(_NUMBER_TYPES[kind]).newbyteorder(self.order), dtype, shape)

    def characters(self, cursor: Cursor, shape: Shape) -> str | Skipped:
        kind, data = self.element(cursor)
        width = _CHARACTER_WIDTHS.get(kind)
        if width is None:
            raise corrupt(f"characters have the unknown element type {kind}")
        count = math.prod(shape)
        if count and not data:  # MATLAB has been seen to write these
            return Skipped("char array without characters")
        # In UTF-8, Octave counts bytes and others count characters.
        if not count * width <= len(data) <= count * (4 if kind == _UTF8 else width):
            raise cannot_hold(f"{count:,} characters in a string")
        return values.text(data, shape, self.encodings[width])

    def structure(self, cursor: Cursor, count: int) -> Value:
        width = self.integers(cursor)[0]
        names = self.names(cursor)
        if not names:
            return {} if count == 1 else values.STRUCT_ARRAY
        if width <= 0 or len(names) % width:
            raise corrupt("a struct has damaged field names")
        field_count = len(names) // width
        if count != 1:
            cursor.expect_values(count * field_count)
            return values.STRUCT_ARRAY
        children = self.children(cursor, field_count)
        padded = (bytes(names[start : start + width]) for start in range(0, len(names), width))
        keys = (values.decoded_name(name.partition(b"\0")[0]) for name in padded)
        return dict(zip(keys, children, strict=True))

    def children(self, cursor: Cursor, count: int) -> list[Value]:
        cursor.expect_values(count)
        children = []
        with self.budget.container(count):
            for _ in range(count):
                kind, data = self.element(cursor)
                if kind != _ARRAY:
                    raise corrupt(f"a cell or field has element type {kind}")
                children.append(self.array(data)[1])
        if cursor.remaining >= 8:
            raise corrupt("a cell or struct holds more than it declares")
        return children


_WRITTEN_HEADER = b"MATLAB 5.0 MAT-file, written by nnlm".ljust(116) + bytes(8) + b"\0\1IM"
_MAX_ELEMENT_BYTES = (1 << 31) - 1  # Octave reads sizes as signed
_NAME_WIDTH = 64
_TYPE_CODES = {name: code for code, name in _NUMBER_TYPES.items()}
_CLASS_FLAGS = {name: code for code, name in _NUMBER_CLASSES.items()}
_CLASS_FLAGS["bool"] = _CLASS_FLAGS["uint8"] | _LOGICAL_FLAG


def write(file: BinaryIO, variables: Mapping[str, Value]) -> None:
    """Write as `save -v6` does. Arrays of under two dimensions become rows.

    If a value is refused, nothing is written.
    """
    with blaming(getattr(file, "name", "MAT file")):
        pieces: list[Bytes] = [_WRITTEN_HEADER]
        for name, value in variables.items():
            pieces += _array(value, _encoded_name(name))
        file.writelines(pieces)


def _encoded_name(name: str) -> bytes:
    if len(name) >= _NAME_WIDTH or not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise Refusal(f"{quoted(name)} cannot name a variable or field in Octave")
    return name.encode()


def _element(kind: int, *pieces: Bytes) -> list[Bytes]:
    size = sum(map(len, pieces))
    if size > _MAX_ELEMENT_BYTES:
        raise Refusal("a variable is larger than the 2 GiB that a MAT file can hold")
    return [struct.pack("<II", kind, size), *pieces, bytes(-size % 8)]


def _array(value: Value, name: bytes = b"") -> list[Bytes]:
    flags, shape, contents = _contents(value)
    header = [
        *_element(_UINT32, struct.pack("<II", flags, 0)),
        *_element(_INT32, struct.pack(f"<{len(shape)}i", *shape)),
        *_element(_INT8, name),
    ]
    if isinstance(value, str):  # one piece a word keeps a large vocabulary light
        return [b"".join(_element(_ARRAY, *header, *contents))]
    return _element(_ARRAY, *header, *contents)


def _contents(value: Value) -> tuple[int, Shape, list[Bytes]]:
    if isinstance(value, str):
        try:
            # As miUTF8, which SciPy writes, non-ASCII text reaches Octave truncated.
            encoded = value.encode("utf-16-le")
        except UnicodeEncodeError as error:
            raise Refusal(f"{quoted(value)} is not valid Unicode") from error
        return _CHAR, (1 if value else 0, len(encoded) // 2), _element(_UTF16, encoded)
    if isinstance(value, Mapping):
        names = b"".join(_encoded_name(name).ljust(_NAME_WIDTH, b"\0") for name in value)
        width = struct.pack("<HHi", _INT32, 4, _NAME_WIDTH)  # Octave needs the small tag here
        fields = [piece for field in value.values() for piece in _array(field)]
        return _STRUCT, (1, 1), [width, *_element(_INT8, names), *fields]
    if isinstance(value, Skipped):
        raise Refusal(f"a skipped value ({value.kind}) cannot be written")
    array = np.atleast_2d(value)
    if array.dtype == object and isinstance(value, np.ndarray):
        return _CELL, array.shape, [piece for item in array.ravel("F") for piece in _array(item)]
    if array.dtype.name not in _CLASS_FLAGS:
        raise Refusal(f"an array of {array.dtype} cannot be written")
    flat = array.ravel("F").astype(array.dtype.newbyteorder("<"), copy=False)
    kind = _UINT8 if array.dtype == bool else _TYPE_CODES[array.dtype.name]
    return _CLASS_FLAGS[array.dtype.name], array.shape, _element(kind, flat.view(np.uint8).data)
