"""Telling formats apart, limits, and the corners of each format."""

import gzip
import os
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest

from nnlm.matfile import MatFileError, Skipped, impostor, limits, read, recognises
from tests.matfile.samples import (
    FIXTURES,
    OCTAVE_FORMATS,
    WRITERS,
    as_early_struct,
    as_mat5,
    as_octave_binary,
    as_octave_text,
    assert_same,
    cell,
    fixture,
    load,
)
from tests.support import ROOT

MAT5_HEADER = as_mat5({})
SEVEN = np.array([[7.0]])


def element(kind, data):
    return struct.pack("<II", kind, len(data)) + data + bytes(-len(data) % 8)


def mat5_array(array_class, shape, contents, name=b"x"):
    sizes = element(5, struct.pack("<2i", *shape)) if shape else b""
    flags = element(6, struct.pack("<II", array_class, 0))
    return element(14, flags + sizes + element(1, name) + contents)


def compressed(data):
    packed = zlib.compress(data)
    return MAT5_HEADER + struct.pack("<II", 15, len(packed)) + packed


def text(type_name, body):
    return f"# name: x\n# type: {type_name}\n{body}".encode()


@pytest.mark.parametrize("saved_as", OCTAVE_FORMATS)
def test_formats_are_recognised(saved_as):
    head = fixture(saved_as)[:1024]
    assert recognises(head) and impostor(head) is None


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        (b"# my own header\r\n\r\n# name: x\r\n# type: scalar\r\n", True),
        (b"# A title\n\nSome prose.\n", False),
        (b"# name: Alice\n\n# type: novel\n", False),
        (b"Prose.\n# name: x\n# type: scalar\n", False),
        (b"# Created by Octave fans\n", False),
        (b"MATLAB is a language.", False),
        (b"#\n" * 512, False),
        (b"", False),
    ],
)
def test_text_is_told_from_prose(head, expected):
    assert recognises(head) is expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b" \n", "empty"),
        (b"\n<!DOCTYPE html>\n<html>", "web page"),
        (b'<?xml version="1.0"?>\n<HTML lang="en">', "web page"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
    ],
)
def test_impostors(content, cause):
    assert cause in impostor(content)
    for wrapped in (content, gzip.compress(content)):
        with pytest.raises(MatFileError, match=cause):
            load(wrapped)


def test_a_corpus_with_tags_is_no_impostor():
    assert impostor(b"<s> the <html> tag </s>") is None


def test_paths_that_are_not_files(tmp_path):
    causes = {tmp_path / "absent": "no such file", tmp_path: "this is a folder, not a file"}
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "pipe")
        causes[tmp_path / "pipe"] = "this is not a regular file"
    for path, cause in causes.items():
        with pytest.raises(MatFileError) as caught:
            read(path)
        assert str(caught.value) == f"{path}: {cause}"


def test_no_permission(monkeypatch):
    def denied(*_):  # chmod would not stop root
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr("nnlm.matfile.dispatch.open", denied, raising=False)
    with pytest.raises(MatFileError, match="v6.mat: permission denied"):
        read(FIXTURES / "v6.mat")


def test_reading_mat5_imports_nothing_slow():
    code = (
        f"import sys, nnlm.matfile; nnlm.matfile.read({str(FIXTURES / 'v7.mat')!r});"
        "print([name for name in ('h5py', 'scipy', 'gzip') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT).strip() == b"[]"


@pytest.mark.parametrize("saved_as", WRITERS)
def test_nesting_limit(saved_as):
    value = SEVEN
    for level in range(limits.MAX_DEPTH):
        value = cell([value]) if level % 2 else {"inner": value}
    assert_same(load(WRITERS[saved_as]({"x": value})), {"x": value})
    with pytest.raises(MatFileError, match="limit of 64 levels"):
        load(WRITERS[saved_as]({"x": {"inner": value}}))


@pytest.mark.parametrize("saved_as", WRITERS)
def test_limit_on_the_number_of_values(saved_as, monkeypatch):
    monkeypatch.setattr(limits, "MAX_VALUES", 5)
    assert load(WRITERS[saved_as]({"x": cell("abcd")}))["x"].size == 4
    with pytest.raises(MatFileError, match="limit of 5 variables"):
        load(WRITERS[saved_as]({"x": cell("abcde")}))


def test_size_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 100)
    with pytest.raises(MatFileError, match="larger than the limit"):
        read(FIXTURES / "v6.mat")


def test_expansion_limit(monkeypatch):
    plain = as_mat5({"x": np.zeros((1000, 200))})
    packed = gzip.compress(plain), compressed(plain[len(MAT5_HEADER) :])
    assert all(load(content)["x"].shape == (1000, 200) for content in packed)
    monkeypatch.setattr(limits, "EXPANSION_ALLOWANCE", 1 << 20)
    for content in packed:
        with pytest.raises(MatFileError, match="expands past the limit of 1 MiB"):
            load(content)


ACCEPTED = {
    "double in a small uint8 element": (
        MAT5_HEADER + mat5_array(6, (1, 1), struct.pack("<HH4B", 2, 1, 7, 0, 0, 0)),
        SEVEN,
    ),
    "uint16 characters": (MAT5_HEADER + mat5_array(4, (1, 1), element(4, b"\xe9\0")), "é"),
    "empty element": (
        MAT5_HEADER + mat5_array(1, (1, 1), element(14, b"")),
        cell([np.empty((0, 0))]),
    ),
    "opaque object and its subsystem": (
        MAT5_HEADER
        + mat5_array(17, None, element(1, b"MCOS"))
        + mat5_array(9, (1, 1), element(2, b"\0"), name=b""),
        Skipped("object"),
    ),
    "1 x 1 struct array": (
        text("struct", "# length: 1\n") + as_octave_text({"a": cell([SEVEN])}),
        {"a": SEVEN},
    ),
    "unknown type": (text("novelty", "1 2\n"), Skipped("value of type 'novelty'")),
    "Latin-1": (
        text("string", "# elements: 1\n# length: 1\n") + b"\xe9\n",
        Skipped("text that is not valid Unicode"),
    ),
    "comment at the end": (text("scalar", "7\n# checked\n"), SEVEN),
    "too large for single": (text("float scalar", "1e99\n"), np.array([[np.inf]], "f4")),
}


@pytest.mark.parametrize("case", ACCEPTED)
def test_accepted(case):
    content, expected = ACCEPTED[case]
    assert_same(load(content), {"x": expected})


@pytest.mark.parametrize("saved_as", ["text", "binary"])
@pytest.mark.parametrize("in_cells", [True, False])
def test_structs_without_dimensions(saved_as, in_cells):
    fields = {"a": SEVEN, "b": "word"}
    assert_same(load(as_early_struct(saved_as, fields, in_cells)), {"x": fields})


@pytest.mark.parametrize("byte_order", "<>")
def test_mat_v4_is_named(byte_order):
    header = struct.pack(byte_order + "5i", 1000 * (byte_order == ">"), 1, 1, 0, 5)
    with pytest.raises(MatFileError, match="MAT v4"):
        load(header + b"bias\0" + struct.pack(byte_order + "d", 7))


def test_text_numbers_across_parsing_steps():
    variables = {"x": np.random.default_rng(0).normal(size=(300, 100))}
    assert_same(load(as_octave_text(variables)), variables)


REFUSED = {
    "not in a known Octave or MATLAB format": b"1 2 3\n",
    "not in a known": gzip.compress(gzip.compress(MAT5_HEADER)),
    "no variables": b"# Created by Octave 7.3.0\n",
    "compressed data is damaged": gzip.compress(MAT5_HEADER)[:-8] + bytes(8),
    "unknown element type 200": MAT5_HEADER + mat5_array(6, (1, 1), element(200, bytes(8))),
    "130,000,000 cells": MAT5_HEADER + mat5_array(1, (1, 130_000_000), b""),
    "impossible size": MAT5_HEADER + mat5_array(6, (-1, -1), element(9, bytes(8))),
    "int8 holds other numbers": MAT5_HEADER + mat5_array(8, (1, 1), element(2, b"\xff")),
    "expands past the limit of 256 MiB": compressed(struct.pack("<II", 14, 1 << 30)),
    "does not have its declared size": compressed(element(14, b"") + bytes(1 << 20)),
    "big-endian": b"Octave-1-B\1" + bytes(20),
    "'object' can be neither read nor skipped.*save -v7": as_octave_binary({"x": SEVEN}).replace(
        b"matrix", b"object"
    ),
    "cut short": text("scalar", "12"),
    "5 characters that it cannot hold": text("string", "# elements: 1\n# length: 5\nabc"),
    "not 2 bytes long": text("string", "# elements: 1\n# length: 2\nabc\n"),
    "line 6: '1,5' is not a valid float64": text("matrix", "# rows: 2\n# columns: 1\n1\n1,5\n"),
    "'1_0' is not": text("scalar", "1_0\n"),
    "'300' is not a valid int8": text("int8 scalar", "300\n"),
    "expected 1 numbers but found 2": text("scalar", "1 2\n"),
    "1,000,000,000,000 numbers": text("matrix", "# rows: 1000000\n# columns: 1000000\n1\n"),
    "fewer elements": text("cell", "# rows: 1\n# columns: 1\n") + text("scalar", "1\n"),
    "expected 3 sizes": text("matrix", "# ndims: 3\n 1 1\n1\n"),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_refused(cause):
    with pytest.raises(MatFileError, match=cause):
        load(REFUSED[cause])
