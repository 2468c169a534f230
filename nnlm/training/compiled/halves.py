"""Steps of the course's network with its hidden units in two fixed halves, one for each thread.

Each half owns its columns of W1 and its rows of W2, so no weights pass between the cores. One
thread can take both halves in turn, and gets the same bits. All the maths is that of `maths.py`
and `by_word.py`.
"""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from nnlm.compiling import compiled
from nnlm.model import by_word, maths
from nnlm.model.gradients import add_rows
from nnlm.model.primitives import distinct_in_columns, take_rows
from nnlm.training.compiled import loops, meeting
from nnlm.training.rules import Memory, Rule


class Learner(NamedTuple):
    weights: np.ndarray
    memory: Memory  # the rule's
    learns: bool  # False if it is frozen


class Half(NamedTuple):
    """H is its share of the hidden units."""

    E: Learner  # (V, d); each thread updates a copy of its own, which saves a meeting
    W1: Learner  # (n d, H)
    W2: Learner  # (H, V)
    b1: Learner  # (H,)
    b2: Learner  # (V,); the second half's stays zero


class Shared(NamedTuple):
    """What the halves show each other."""

    scores: np.ndarray  # (2, B, V): each half's share of the softmax's input
    d_scores: np.ndarray  # (B, V)
    d_vectors: np.ndarray  # (2, B n, d): each half's share, for the batch's distinct words
    losses: np.ndarray  # (2, steps)
    slots: np.ndarray


@compiled(*loops.SOURCES, meeting, nogil=True, **loops.OPTIONS)
def train_halves(
    first: int,
    stop: int,
    halves: tuple[Half, Half],
    shared: Shared,
    contexts: np.ndarray,
    targets: np.ndarray,
    activation: int,
    rule: Rule,
    rule_numbers: np.ndarray,
) -> None:
    """Take the halves `first` to `stop` through the batches: (steps, B, n) and (steps, B)."""
    E = halves[first].E
    B = targets.shape[1]
    for step in range(len(targets)):
        rule = loops.rule_like(rule, rule_numbers[step, 0])
        bias_rule = loops.rule_like(rule, rule_numbers[step, 1])
        words, starts, rows = distinct_in_columns(contexts[step])
        vectors = take_rows(E.weights, words)  # (U, d)
        hidden = []
        for k in range(first, stop):
            _, W1, W2, b1, b2 = halves[k]
            inputs = by_word.affine(vectors, starts, rows, W1.weights, b1.weights)
            hidden.append(_activate(activation, inputs))
            _put(shared.scores[k], maths.affine(hidden[-1], W2.weights, b2.weights))
        meeting.meet(shared.slots, first, stop)

        for k in range(first, stop):  # here a half is half of the cases
            cases = slice(k * B // 2, (k + 1) * B // 2)
            p = maths.softmax(_sum(shared.scores[0][cases], shared.scores[1][cases]))
            shared.losses[k, step] = maths.cross_entropy(p, targets[step][cases])
            _put(shared.d_scores[cases], maths.cross_entropy_backward(p, targets[step][cases]))
        meeting.meet(shared.slots, first, stop)

        for k in range(first, stop):
            (_, W1, W2, b1, b2), h = halves[k], hidden[k - first]
            d_h, dW2, db2 = maths.affine_backward(h, W2.weights, shared.d_scores)
            _learn(W2, dW2, rule)
            d_inputs = _activation_backward(activation, h, d_h)
            d_e, dW1, db1 = by_word.affine_backward(vectors, starts, rows, W1.weights, d_inputs)
            _put(shared.d_vectors[k][: len(words)], d_e)
            _learn(W1, dW1, rule)
            _learn(b1, db1, bias_rule)
            _learn(b2, db2, bias_rule)
        meeting.meet(shared.slots, first, stop)

        dE = np.zeros_like(E.weights)
        for share in shared.d_vectors:
            add_rows(dE, words, share)
        _learn(E, dE, rule)


@register_jitable
def _learn(learner: Learner, gradient: np.ndarray, rule: Rule) -> None:
    if learner.learns:
        memory = loops.flat_range(learner.memory, slice(0, gradient.size))
        loops.apply_rule(learner.weights.reshape(-1), memory, gradient.reshape(-1), rule)


@register_jitable
def _activate(activation: int, z: np.ndarray) -> np.ndarray:
    """By its place in `maths.ACTIVATIONS`, so that all three are compiled at once."""
    if activation == 0:
        return maths.logistic(z)
    return maths.tanh(z) if activation == 1 else maths.relu(z)


@register_jitable
def _activation_backward(activation: int, h: np.ndarray, d_h: np.ndarray) -> np.ndarray:
    if activation == 0:
        return maths.logistic_backward(h, d_h)
    return maths.tanh_backward(h, d_h) if activation == 1 else maths.relu_backward(h, d_h)


@register_jitable
def _put(target: np.ndarray, source: np.ndarray) -> None:
    """`target[:] = source`, which Numba runs several times slower."""
    flat, values = target.reshape(-1), source.reshape(-1)
    for i in range(len(flat)):
        flat[i] = values[i]


@register_jitable
def _sum(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first.reshape(-1) + second.reshape(-1)).reshape(first.shape)
