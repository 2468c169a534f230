"""The network of `--preset text` in JAX, under NCE: jax_text_peer.py TRAIN TEST EPOCHS NOISE.

Only the training and one closing test are done; there is no validation.
"""

import sys

import jax
import jax.numpy as jnp
import numpy as np

from tests.benchmarks.peer_text import read_cases

train, test, counts = read_cases(*sys.argv[1:3])
epochs, K, B, rng = int(sys.argv[3]), int(sys.argv[4]), 512, np.random.default_rng(0)
q = counts**0.75 / (counts**0.75).sum()
log_kq, cumulative = jnp.array(np.log(K * q)), jnp.array(np.cumsum(q)[:-1])
shapes = {(len(q), 128): 0.1, (640, 512): 0.04, (512, 128): 0.04, (512,): 0}
weights = [jnp.array(scale * rng.normal(size=shape)) for shape, scale in shapes.items()]
weights.append(jnp.array(np.log(counts / counts.sum())))
total_steps = epochs * (len(train) // B)


def dropout(values, share, key):
    return (
        values
        if key is None
        else values * jax.random.bernoulli(key, 1 - share, values.shape) / (1 - share)
    )


def projected(weights, contexts, keys=(None, None)):
    E, W, P, b, _ = weights
    embedded = dropout(E[contexts].reshape(len(contexts), -1), 0.15, keys[0])
    return dropout(jax.nn.relu(embedded @ W + b), 0.25, keys[1]) @ P


def nce(weights, cases, key):
    E, offsets, keys = weights[0], weights[4] - log_kq, jax.random.split(key, 3)
    x, targets = projected(weights, cases[:, :-1], keys), cases[:, -1]
    noise = jnp.searchsorted(cumulative, (jnp.arange(K) + jax.random.uniform(keys[2])) / K)
    own = (x * E[targets]).sum(axis=1) + offsets[targets]
    others = x @ E[noise].T + offsets[noise]
    return (jax.nn.softplus(-own) + jax.nn.softplus(others).sum(axis=1)).mean()


def step(state, cases):
    weights, means, squares, t = state
    gradients = jax.grad(nce)(weights, cases, jax.random.fold_in(jax.random.key(0), t))
    means = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, means, gradients)
    squares = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, squares, gradients)

    def moved(w, m, v):
        direction = m / (1 - 0.9**t) / (jnp.sqrt(v / (1 - 0.999**t)) + 1e-8)
        return w - 0.006 * (1 - t / total_steps) * (direction + (0.1 * w if w.ndim == 2 else 0))

    return (jax.tree.map(moved, weights, means, squares), means, squares, t + 1), None


@jax.jit
def loss(weights, cases):
    log_p = jax.nn.log_softmax(projected(weights, cases[:, :-1]) @ weights[0].T + weights[4])
    return -jnp.take_along_axis(log_p, cases[:, -1:], 1).sum()


epoch = jax.jit(lambda state, batches: jax.lax.scan(step, state, batches)[0])
state = weights, *[jax.tree.map(jnp.zeros_like, weights)] * 2, jnp.array(1)
for _ in range(epochs):
    state = epoch(state, rng.permutation(train)[: len(train) // B * B].reshape(-1, B, 6))
total = sum(loss(state[0], test[at : at + B]) for at in range(0, len(test), B))
print(f"Final Test perplexity {np.exp(total / len(test)):.1f}")
