import random

import numpy as np
import pytest
import scipy.io
from hypothesis import given
from hypothesis import strategies as st

from nnlm.rng import MAX_SEED, OctaveRandn, octave_rand
from tests.support import octave, shared


@pytest.mark.parametrize("seed", [0, 42, 123456789])
def test_streams_equal_the_oracle_bit_for_bit(seed):
    oracle = scipy.io.loadmat(shared("oracle/random.mat"))
    assert np.array_equal(OctaveRandn(seed)(20000, 1), oracle[f"randn_{seed}"])
    assert np.array_equal(octave_rand(seed).random((1000, 1)), oracle[f"rand_{seed}"])


def test_two_million_draws_equal_octaves(here):
    """Long enough for slow tries to straddle our blocks."""
    octave("randn('state', 7); x = randn(2000, 1000); save -v6 x.mat x", here)
    assert np.array_equal(OctaveRandn(7)(2000, 1000), scipy.io.loadmat("x.mat")["x"])


@given(
    st.integers(0, MAX_SEED),
    st.lists(st.tuples(st.integers(1, 90), st.integers(1, 90)), min_size=1, max_size=5),
)
def test_the_stream_does_not_depend_on_how_it_is_cut(seed, shapes):
    randn = OctaveRandn(seed)
    pieces = np.concatenate([randn(*shape).ravel(order="F") for shape in shapes])
    assert np.array_equal(pieces, OctaveRandn(seed)(len(pieces), 1)[:, 0])
    assert octave_rand(seed).random() == random.Random(seed).random()
