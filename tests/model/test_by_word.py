"""The first layer by distinct words gives what `embed` and `affine` give."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnlm.model import by_word, maths
from nnlm.model.gradients import dense
from nnlm.training.protocol import Plan
from nnlm.training.stepping import as_planned


@pytest.mark.parametrize("is_compiled", [False, True])
@given(sizes=st.tuples(*(st.integers(1, most) for most in (40, 5, 30, 4, 6))))
def test_it_is_embed_and_affine(is_compiled, sizes):
    cases, places, words, d, units = sizes
    rng = np.random.default_rng(sizes)
    contexts = rng.integers(words, size=(cases, places))
    shapes = (words, d), (places * d, units), units, (cases, units)
    embeddings, weights, bias, d_inputs = (rng.normal(size=shape) for shape in shapes)
    with as_planned(Plan(is_compiled=is_compiled)):
        inputs, backward = by_word.first_layer(embeddings, contexts, weights, bias)
        rows, *others = backward(d_inputs)

    embedded = maths.embed(embeddings, contexts)
    d_embedded, *right = maths.affine_backward(embedded, weights, d_inputs)
    right += [dense(maths.embed_backward(contexts, d_embedded), embeddings)]
    right += [maths.affine(embedded, weights, bias)]
    for ours, theirs in zip([*others, dense(rows, embeddings), inputs], right, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-12, strict=True)
    assert len(rows.indices) == sum(len(set(column)) for column in contexts.T)
