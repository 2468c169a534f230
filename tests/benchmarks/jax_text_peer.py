"""Milliseconds for a step of `--preset text` in JAX: jax_text_peer.py TRAIN STEPS."""

import sys
import time

import jax
import jax.numpy as jnp
import numpy as np

from tests.benchmarks.peer_text import (
    BATCH,
    CONTEXT,
    FADING,
    INPUTS,
    NOISE,
    SIZE,
    UNITS,
    read_cases,
)

(train, counts), steps, rng = read_cases(sys.argv[1]), int(sys.argv[2]), np.random.default_rng(0)
q = counts**0.75 / (counts**0.75).sum()
log_kq, cumulative = jnp.array(np.log(NOISE * q)), jnp.array(np.cumsum(q)[:-1])
shapes = {(len(q), SIZE): 0.06, (INPUTS, UNITS): 0.04, (UNITS + INPUTS, SIZE): 0.04, (UNITS,): 0}
weights = [jnp.array(scale * rng.normal(size=shape)) for shape, scale in shapes.items()]
weights.append(jnp.array(np.log(counts / counts.sum())))


def sampled_softmax(weights, cases, key):
    E, W, P, hid_bias, bias = weights
    contexts, targets = cases[:, :-1], cases[:, -1]
    shares = FADING * (contexts != 0)[:, None]
    shares /= jnp.sqrt(jnp.maximum(shares.sum(axis=2, keepdims=True), 1))
    vectors = E[contexts]
    x = jnp.hstack([vectors[:, -CONTEXT:], shares @ vectors]).reshape(len(cases), -1)
    y = jnp.hstack([jax.nn.relu(x @ W + hid_bias), x]) @ P
    noise = jnp.searchsorted(cumulative, (jnp.arange(NOISE) + jax.random.uniform(key)) / NOISE)
    own = (y * E[targets]).sum(axis=1) + bias[targets]
    others = jnp.where(noise == targets[:, None], -1e9, y @ E[noise].T + (bias - log_kq)[noise])
    return (jnp.logaddexp(own, jax.nn.logsumexp(others, axis=1)) - own).mean()


def step(state, cases):
    weights, means, squares, t = state
    gradients = jax.grad(sampled_softmax)(weights, cases, jax.random.fold_in(jax.random.key(0), t))
    means = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, means, gradients)
    squares = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, squares, gradients)

    def moved(w, m, v):
        direction = m / (1 - 0.9**t) / (jnp.sqrt(v / (1 - 0.999**t)) + 1e-8)
        return w - 0.005 * (direction + (0.2 * w if w.ndim == 2 else 0))

    return (jax.tree.map(moved, weights, means, squares), means, squares, t + 1), None


run = jax.jit(lambda state, batches: jax.lax.scan(step, state, batches)[0])
state = weights, *[jax.tree.map(jnp.zeros_like, weights)] * 2, jnp.array(1)
for _ in range(2):  # the first time compiles
    batches = train[rng.integers(len(train), size=(steps, BATCH))]
    began = time.perf_counter()
    state = jax.block_until_ready(run(state, batches))
print(1000 * (time.perf_counter() - began) / steps)
