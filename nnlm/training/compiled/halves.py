"""Steps of the course's network with its hidden units in two fixed halves, one for each thread.

Each half owns its columns of W1 and its rows of W2, so no weights pass between the cores. One
thread can take both halves in turn, and gets the same bits. All the maths is that of `maths.py`.
"""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from nnlm.compiling import compiled
from nnlm.model import maths
from nnlm.training.compiled import forms, meeting


class Half(NamedTuple):
    """Its weights, or their velocities. H is its share of the hidden units."""

    E: np.ndarray  # (V, d); each thread updates a copy of its own, which saves a meeting
    W1: np.ndarray  # (n d, H)
    W2: np.ndarray  # (H, V)
    b1: np.ndarray  # (H,)
    b2: np.ndarray  # (V,); the second half's stays zero


class Shared(NamedTuple):
    """What the halves show each other."""

    scores: np.ndarray  # (2, B, V): each half's share of the softmax's input
    d_scores: np.ndarray  # (B, V)
    d_embedded: np.ndarray  # (2, B, n d): each half's share
    losses: np.ndarray  # (2, steps)
    slots: np.ndarray


@compiled(*forms.SOURCES, meeting, nogil=True, **forms.OPTIONS)
def train_halves(
    first: int,
    stop: int,
    weights: tuple[Half, Half],
    velocities: tuple[Half, Half],
    shared: Shared,
    contexts: np.ndarray,
    targets: np.ndarray,
    momentum: np.floating,
    rate: np.floating,
) -> None:
    """Take the halves `first` to `stop` through the batches: (steps, B, n) and (steps, B)."""
    E, B = weights[first].E, targets.shape[1]
    for step in range(len(targets)):
        embedded, hidden = maths.embed(E, contexts[step]), []
        for k in range(first, stop):
            w = weights[k]
            hidden.append(maths.logistic(maths.affine(embedded, w.W1, w.b1)))
            _put(shared.scores[k], maths.affine(hidden[-1], w.W2, w.b2))
        meeting.meet(shared.slots, first, stop)

        for k in range(first, stop):  # here a half is half of the cases
            cases = slice(k * B // 2, (k + 1) * B // 2)
            p = maths.softmax(_sum(shared.scores[0][cases], shared.scores[1][cases]))
            shared.losses[k, step] = maths.cross_entropy(p, targets[step][cases])
            _put(shared.d_scores[cases], maths.cross_entropy_backward(p, targets[step][cases]))
        meeting.meet(shared.slots, first, stop)

        for k in range(first, stop):
            w, v, h = weights[k], velocities[k], hidden[k - first]
            d_h, dW2, db2 = maths.affine_backward(h, w.W2, shared.d_scores)
            maths.momentum_step(w.W2, v.W2, dW2, momentum, rate)
            d_e, dW1, db1 = maths.affine_backward(embedded, w.W1, maths.logistic_backward(h, d_h))
            _put(shared.d_embedded[k], d_e)
            maths.momentum_step(w.W1, v.W1, dW1, momentum, rate)
            maths.momentum_step(w.b1, v.b1, db1, momentum, rate)
            if k == 0:
                maths.momentum_step(w.b2, v.b2, db2, momentum, rate)
        meeting.meet(shared.slots, first, stop)

        dE = maths.embed_backward(contexts[step], _sum(shared.d_embedded[0], shared.d_embedded[1]))
        maths.momentum_step(E, velocities[first].E, dE, momentum, rate)


@register_jitable
def _put(target: np.ndarray, source: np.ndarray) -> None:
    """`target[:] = source`, which Numba runs several times slower."""
    flat, values = target.reshape(-1), source.reshape(-1)
    for i in range(len(flat)):
        flat[i] = values[i]


@register_jitable
def _sum(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first.reshape(-1) + second.reshape(-1)).reshape(first.shape)
