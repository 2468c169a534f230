"""For each reader: what is written comes back, and damage gives a value or a refusal."""

import gzip
import io
import random
import subprocess
import sys

import numpy as np
import pytest
import scipy.io
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from nnlm.matfile import Skipped
from tests.matfile.samples import (
    SMALL_MODEL,
    WRITERS,
    assert_same,
    fixture,
    load,
    outcome,
)
from tests.support import ROOT

names = st.sampled_from(["a", "B", "dims", "type", "value", "x_1", "n" * 63])
shapes = arrays.array_shapes(min_dims=2, max_dims=3, min_side=0, max_side=3)
dtypes = st.sampled_from(["f8", "f4", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "?"])
numeric = arrays.arrays(dtypes, shapes)


@st.composite
def cells(draw, items):
    array = np.empty(draw(arrays.array_shapes(min_dims=2, min_side=0, max_side=2)), object)
    for index in np.ndindex(array.shape):
        array[index] = draw(items)
    return array


values = st.recursive(
    numeric | st.text(max_size=6),
    lambda items: cells(items) | st.dictionaries(names, items, max_size=3),
    max_leaves=8,
)
workspaces = st.dictionaries(names, values, min_size=1, max_size=3)
OWN_PARSERS = {name: fixture(name) for name in ("v6", "v7", "text", "binary")}
OWN_PARSERS["gzip"] = gzip.compress(fixture("text"), mtime=0)


@pytest.mark.parametrize("saved_as", WRITERS)
@given(variables=workspaces)
def test_round_trip(saved_as, variables):
    assert_same(load(WRITERS[saved_as](variables)), variables)


@given(array=numeric, word=st.text(st.characters(min_codepoint=1, codec="utf-8"), max_size=6))
def test_what_scipy_writes(array, word):
    file = io.BytesIO()
    scipy.io.savemat(file, {"s": {"array": array, "word": word}}, do_compression=True)
    assert_same(load(file.getvalue()), {"s": {"array": array, "word": word}})


@pytest.mark.parametrize("saved_as", OWN_PARSERS)
def test_no_truncation_gives_a_wrong_value(saved_as):
    content = OWN_PARSERS[saved_as]
    whole = load(content)
    for length in range(len(content)):
        for name, value in (outcome(content[:length]) or {}).items():
            if not isinstance(value, Skipped):
                assert_same(value, whole[name])


@pytest.mark.parametrize("saved_as", ["hdf5", "mat73"])
def test_every_truncation_of_hdf5_is_refused(saved_as):
    content = WRITERS[saved_as](SMALL_MODEL)
    assert not any(outcome(content[:length]) for length in range(len(content)))


def count_refusals(content, trials):
    generator = random.Random(0)
    refusals = 0
    for _ in range(trials):
        changed = bytearray(content)
        for _ in range(generator.randint(1, 3)):
            byte = generator.choice([0, 1, 0x7F, 0xFF, *b"9\n#", generator.randrange(256)])
            changed[generator.randrange(len(changed))] = byte
        refusals += outcome(bytes(changed)) is None
    return refusals


@pytest.mark.parametrize("saved_as", OWN_PARSERS)
def test_changed_bytes_give_a_value_or_a_refusal(saved_as):
    assert count_refusals(OWN_PARSERS[saved_as], 1000) > 100


@pytest.mark.parametrize("saved_as", ["hdf5", "mat73"])
def test_changed_bytes_in_hdf5_give_a_value_or_a_refusal(saved_as):
    """In a process of its own, so that a fault in libhdf5 fails one test and not the whole run."""
    code = (
        "from tests.matfile.test_properties import *;"
        f"print(count_refusals(WRITERS[{saved_as!r}](SMALL_MODEL), 200))"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, timeout=60)
    assert int(printed) > 10
