import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nnlm.model.gradients import Rows, summed


@given(
    st.lists(st.integers(0, 3), max_size=9),
    st.sampled_from([(), (3,), (2, 3)]),
    st.sampled_from("CF"),
)
def test_repeated_rows_add(indices, row_shape, order):
    values = np.random.default_rng(0).normal(size=(len(indices), *row_shape))
    array, expected = np.ones((4, *row_shape), order=order), np.ones((4, *row_shape))
    for index, value in zip(indices, values, strict=True):
        expected[index] -= 2 * value
    total = summed({"a": array}, {"a": Rows(np.array(indices, int), -2 * values)})["a"]
    assert np.allclose(total, expected) and (array == 1).all()
