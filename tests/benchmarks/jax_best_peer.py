"""Steps of `--preset best` as one would write them in JAX: jax_best_peer.py DATA STEPS."""

import sys
import time

import jax
import jax.numpy as jnp
import numpy as np
import scipy.io

data, steps = scipy.io.loadmat(sys.argv[1], simplify_cells=True)["data"], int(sys.argv[2])
size, rng = len(data["vocab"]), np.random.default_rng(0)
batches = jnp.array(rng.choice(data["trainData"].T - 1, (steps, 500)))
shapes = {(size, 128): 0.3, (384, 1024): 0.04, (1024, 128): 0.04, (1024,): 0, (size,): 0}
weights = [jnp.array(scale * rng.normal(size=shape)) for shape, scale in shapes.items()]


def cross_entropy(weights, ngrams, key):
    E, W1, projection, b1, b2 = weights
    hidden = jax.nn.relu(E[ngrams[:, :3]].reshape(len(ngrams), -1) @ W1 + b1)
    hidden = hidden * jax.random.bernoulli(key, 0.75, hidden.shape) / 0.75
    log_probs = jax.nn.log_softmax(hidden @ projection @ E.T + b2)
    return -jnp.take_along_axis(log_probs, ngrams[:, 3:], 1).mean()


def step(state, batch):
    weights, means, squares, t = state
    key = jax.random.fold_in(jax.random.key(0), t)
    loss, gradients = jax.value_and_grad(cross_entropy)(weights, batch, key)
    means = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, means, gradients)
    squares = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, squares, gradients)

    def moved(w, m, v):
        return w - 0.006 * (m / (1 - 0.9**t) / (jnp.sqrt(v / (1 - 0.999**t)) + 1e-8) + 0.1 * w)

    return (jax.tree.map(moved, weights, means, squares), means, squares, t + 1), loss


train = jax.jit(lambda state: jax.lax.scan(step, state, batches))
state = weights, *[jax.tree.map(jnp.zeros_like, weights)] * 2, 1
train = train.lower(state).compile()
began = time.perf_counter()
losses = train(state)[1].block_until_ready()
print(f"{1000 * (time.perf_counter() - began) / steps} ms a step; the last CE was {losses[-1]}")
