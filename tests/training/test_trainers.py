from unittest.mock import patch

import numpy as np

import nnlm
from nnlm.api.training import Training
from nnlm.model import network
from nnlm.training.adam import Adam
from nnlm.training.batches import batches
from tests.support import worst_difference


def test_adam_follows_the_papers_recurrence():
    adam = Adam(batchsize=4, learning_rate=0.1, weight_decay=0.3, schedule="linear", epsilon=0.01)
    rng, state = np.random.default_rng(0), {}
    arrays = {"w": rng.normal(size=3)}
    w, m, v = arrays["w"].copy(), 0, 0
    for t in range(1, 6):
        g, rate = rng.normal(size=3), 0.1 * (1 - t / 10)
        m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g**2
        w -= rate * (m / (1 - 0.9**t) / (np.sqrt(v / (1 - 0.999**t)) + 0.01) + 0.3 * w)
        adam.update(arrays, {"w": 4 * g}, state, t / 10)
    assert np.allclose(arrays["w"], w, rtol=0, atol=1e-14)


def test_blocks_do_not_change_the_batches(tiny):
    whole = nnlm.train(tiny, seed=1)
    with patch.object(network, "_BLOCK_INDICES", 1333):
        assert worst_difference(whole, nnlm.train(tiny, seed=1)) == 0


def test_shuffling_takes_every_case_once_in_a_new_order(tiny):
    job = Training(tiny, {"shuffle": True, "seed": 1}).start().job
    first, second = (
        np.vstack([np.column_stack(b.examples) for b in batches(job, epoch, 50)]).tolist()
        for epoch in (1, 2)
    )
    assert first != second and sorted(first) == sorted(second) == sorted(
        tiny.train.ngrams(4).tolist()
    )
