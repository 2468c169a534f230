"""Adam on a large table, against the dense update."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnlm import Rows
from nnlm.training.adam import Adam
from nnlm.training.compiled.skipping_rows import SkippingRows

LATE = 50_000  # steps, by when the correction for the means' start has faded


def both_ways(adam, used_rows, rows=5, dense_until=0):
    """The weights under dense Adam and with skipped rows, after the same gradients."""
    rng = np.random.default_rng(0)
    start = rng.normal(size=(rows, 3))
    tables = [start.copy(), start.copy()]
    states = [{"steps": np.array([LATE])} for _ in tables]
    for step, used in enumerate(used_rows):
        gradient = Rows(np.array(used, int), rng.normal(size=(len(used), 3)))
        adam.update({"w": tables[0]}, {"w": gradient}, states[0], 0)
        if step < dense_until:
            adam.update({"w": tables[1]}, {"w": gradient}, states[1], 0)
            continue
        memory = adam.rule_memory(states[1], "w", tables[1])
        rule = adam.weight_rule(states[1], 0)  # a new object each step, as after resuming
        for task in SkippingRows("w", tables[1], memory, states[1], rule).tasks([gradient], rule):
            task()
    return start, *tables


def test_rows_that_every_step_uses_get_exactly_the_dense_update():
    _, dense, skipping = both_ways(Adam(weight_decay=0.5), [[0, 1, 2, 3, 4, 1]] * 20)
    assert np.allclose(dense, skipping, rtol=0, atol=1e-14)


@given(st.lists(st.lists(st.integers(0, 4), max_size=4), max_size=4), st.integers(0, 1))
def test_rare_rows_end_where_dense_adam_leaves_them(uses, dense_until):
    """Dense Adam's divisor fades a little during the drift, which makes half a percent."""
    steps = [used for use in uses for used in [use, *[[]] * 70]]
    start, dense, skipping = both_ways(Adam(), steps, dense_until=dense_until)
    one_drift = 0.001 / np.sqrt(0.001)
    assert np.abs(dense - skipping).max() <= 0.006 * one_drift * len(uses)
    assert (dense != start).any() == any(uses)


def test_rows_that_no_step_uses_still_decay():
    start, dense, skipping = both_ways(Adam(weight_decay=10), [[]] * 40, rows=1000)
    lag = np.log(skipping / dense) / -np.log(0.99)  # in steps
    assert dense == pytest.approx(start * 0.99**40) and lag.min() > -1e-9 and lag.max() < 4
