"""The course's training as one would write it in JAX: jax_peer.py DATA DTYPE EPOCHS."""

import sys

import jax
import jax.numpy as jnp
import numpy as np
import scipy.io

jax.config.update("jax_enable_x64", sys.argv[2] == "float64")
data = scipy.io.loadmat(sys.argv[1], simplify_cells=True)["data"]
train, valid, test = (jnp.array(data[f"{name}Data"].T - 1) for name in ("train", "valid", "test"))
size, rng = len(data["vocab"]), np.random.default_rng(0)
weights = [jnp.array(0.01 * rng.normal(size=s)) for s in [(size, 50), (150, 200), (200, size)]]
weights += [jnp.zeros(200), jnp.zeros(size)]


@jax.jit
def cross_entropy(weights, ngrams):
    E, W1, W2, b1, b2 = weights
    hidden = jax.nn.sigmoid(E[ngrams[:, :3]].reshape(len(ngrams), -1) @ W1 + b1)
    return -jnp.take_along_axis(jax.nn.log_softmax(hidden @ W2 + b2), ngrams[:, 3:], 1).mean()


def step(state, batch):
    loss, gradients = jax.value_and_grad(cross_entropy)(state[0], batch)
    deltas = [0.9 * delta + gradient for delta, gradient in zip(state[1], gradients, strict=True)]
    return ([w - 0.1 * delta for w, delta in zip(state[0], deltas, strict=True)], deltas), loss


steps = jax.jit(lambda state, batches: jax.lax.scan(step, state, batches))
batches = train[: len(train) // 100 * 100].reshape(-1, 100, 4)
state = weights, [jnp.zeros_like(w) for w in weights]
for _ in range(int(sys.argv[3])):
    for first in range(0, len(batches), 1000):
        state, losses = steps(state, batches[first : first + 1000])
        if len(losses) == 1000:  # as in the course
            print(
                f"Train CE {losses.mean():.3f} Validation CE {cross_entropy(state[0], valid):.3f}"
            )
for name, split in [("Validation", valid), ("Test", test)]:
    print(f"Final {name} CE {cross_entropy(state[0], split):.3f}")
