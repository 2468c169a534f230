"""Sample files, and writers that share no code with the readers under test."""

import gzip
import io
import itertools
import struct

import h5py
import numpy as np

from nnlm.matfile import MatFileError, write
from nnlm.matfile.dispatch import read_stream
from nnlm.matfile.refusals import blaming
from tests.support import ROOT

FIXTURES = ROOT / "tests" / "fixtures" / "matfile"
OCTAVE_FORMATS = ("text", "binary", "hdf5", "v6", "v7")
MATLAB_CLASSES = {"float64": "double", "float32": "single", "bool": "logical", "object": "cell"}


def fixture(name):
    content = (FIXTURES / f"{name}.mat").read_bytes()
    return gzip.decompress(content) if name == "hdf5" else content


def load(content):
    """`read` without the disk."""
    with blaming("sample"):
        return read_stream(io.BytesIO(content), len(content))


def outcome(content):
    """The variables, or None after a well-formed refusal. Anything else is raised."""
    try:
        return load(content)
    except MatFileError as error:
        assert str(error).startswith("sample: ") and str(error).isprintable()
        return None


def cell(*rows):
    array = np.empty((len(rows), len(rows[0])), object)
    for index in np.ndindex(array.shape):
        array[index] = rows[index[0]][index[1]]
    return array


def assert_same(actual, expected):
    assert type(actual) is type(expected)
    if isinstance(expected, dict):
        assert actual.keys() == expected.keys()
        for name in expected:
            assert_same(actual[name], expected[name])
    elif not isinstance(expected, np.ndarray):
        assert actual == expected
    else:
        assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
        if expected.dtype == object:
            for pair in zip(actual.flat, expected.flat, strict=True):
                assert_same(*pair)
        else:
            assert np.array_equal(actual, expected, equal_nan=True)


def as_mat5(variables):
    file = io.BytesIO()
    write(file, variables)
    return file.getvalue()


def octave_type(value):
    if isinstance(value, str):
        return "string"
    if isinstance(value, dict):
        return "scalar struct"
    names = {"float64": "matrix", "float32": "float matrix", "object": "cell"}
    return names.get(value.dtype.name, f"{value.dtype} matrix")


def as_octave_text(variables):
    def variable(name, value):
        head = f"# name: {name}\n# type: {octave_type(value)}\n"
        if isinstance(value, str):
            return f"{head}# elements: 1\n# length: {len(value.encode())}\n{value}\n\n\n"
        if isinstance(value, dict):
            fields = "".join(variable(*field) for field in value.items())
            return f"{head}# ndims: 2\n 1 1\n# length: {len(value)}\n{fields}"
        head += f"# ndims: {value.ndim}\n {' '.join(map(str, value.shape))}\n"
        if value.dtype == object:
            return head + "".join(variable("<cell-element>", item) for item in value.ravel("F"))
        return head + "".join(f" {number * 1!r}\n" for number in value.ravel("F").tolist())

    return "".join(variable(*item) for item in variables.items()).encode()


def as_octave_binary(variables):
    def label(text):
        return struct.pack("<i", len(text)) + text.encode()

    def sizes(shape):
        return np.array([-len(shape), *shape], "<i4").tobytes()

    def record(name, value):
        head = label(name) + label("") + b"\0\xff" + label(octave_type(value))
        if isinstance(value, str):
            return head + sizes((1, len(value.encode()))) + value.encode()
        if isinstance(value, dict):
            fields = b"".join(record(*field) for field in value.items())
            return head + struct.pack("<i", len(value)) + fields
        head += sizes(value.shape)
        if value.dtype == object:
            return head + b"".join(record("<cell-element>", item) for item in value.ravel("F"))
        storage = {"float64": b"\7", "float32": b"\6"}.get(value.dtype.name, b"")
        return head + storage + value.tobytes("F")

    return b"Octave-1-L\0" + b"".join(record(*item) for item in variables.items())


def as_early_struct(saved_as, fields, in_cells=True):
    """The variable x as Octave 3.2 wrote it: type `struct`, and no dimensions."""
    fields = {name: cell([value]) if in_cells else value for name, value in fields.items()}
    if saved_as == "text":
        return as_octave_text({"x": fields}).replace(b"scalar struct\n# ndims: 2\n 1 1", b"struct")
    return as_octave_binary({"x": fields}).replace(b"\x0d\0\0\0scalar struct", b"\6\0\0\0struct")


def as_octave_hdf5(variables):
    def store(parent, name, value):
        group = parent.create_group(name)
        group["type"] = np.bytes_(octave_type(value))
        if isinstance(value, str):
            value = np.array([list(value.encode())], np.uint8).view(np.int8)
        if isinstance(value, dict):
            fields = group.create_group("value")
            for field in value.items():
                store(fields, *field)
        elif value.size == 0:
            group.attrs["OCTAVE_EMPTY_MATRIX"] = 1
            group["value"] = value.shape
        elif value.dtype == object:
            group["value/dims"] = value.shape[::-1]
            for index, item in enumerate(value.ravel("F")):
                store(group["value"], f"_{index}", item)
        else:
            group["value"] = value.T

    buffer = io.BytesIO()
    with h5py.File(buffer, "w") as file:
        for variable in variables.items():
            store(file, *variable)
    return buffer.getvalue()


def as_mat73(variables, edit=lambda file: None):
    def store(parent, name, value):
        if isinstance(value, dict):
            node, class_name = parent.create_group(name), "struct"
            for field in value.items():
                store(node, *field)
        elif isinstance(value, str):
            units = np.frombuffer(value.encode("utf-16-le"), "<u2")
            node, class_name = store(parent, name, units[None]), "char"
        else:
            class_name = MATLAB_CLASSES.get(value.dtype.name, value.dtype.name)
            node = parent.create_dataset(name, data=stored(value))
            if value.size == 0:
                node.attrs["MATLAB_empty"] = np.uint8(1)
        node.attrs["MATLAB_class"] = np.bytes_(class_name)
        return node

    def stored(array):
        if array.size == 0:
            return np.array(array.shape, np.uint64)
        if array.dtype != object:
            return array.T.astype(np.uint8) if array.dtype == bool else array.T
        targets = file.require_group("#refs#")
        references = [store(targets, str(next(serial)), item).ref for item in array.T.flat]
        return np.array(references, h5py.ref_dtype).reshape(array.T.shape)

    serial = itertools.count()
    buffer = io.BytesIO()
    with h5py.File(buffer, "w", userblock_size=512) as file:
        for variable in variables.items():
            store(file, *variable)
        edit(file)
    return b"MATLAB 7.3 MAT-file".ljust(512) + buffer.getvalue()[512:]


WRITERS = {
    "mat5": as_mat5,
    "text": as_octave_text,
    "binary": as_octave_binary,
    "hdf5": as_octave_hdf5,
    "mat73": as_mat73,
}
SMALL_MODEL = {"model": {"weights": np.arange(6.0).reshape(2, 3), "vocab": cell(["é", "", "b"])}}
