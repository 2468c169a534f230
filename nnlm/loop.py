"""The course's training loop, whole. Read this first, and copy it to change it.

`nnlm.course.train` computes the same weights, faster, and adds validation, the log and checkpoints.
"""

import numpy as np

from nnlm import course
from nnlm.data.sources import DataSource
from nnlm.model.model import Model


def train(epochs: int, data: DataSource = None, seed: int = 42) -> Model:
    """Train the course's network as the course does, and print each epoch's cross entropy."""
    batchsize = 100
    learning_rate = 0.1
    momentum = 0.9
    numhid1 = 50
    numhid2 = 200
    init_wt = 0.01
    inputs, targets, *_, vocab = course.load_data(batchsize, data)  # (3, 100, M) and (1, 100, M)

    draw = course.randn(seed)  # Octave's own random numbers
    E = init_wt * draw(len(vocab), numhid1)  # word_embedding_weights: one row a word
    W1 = init_wt * draw(len(inputs) * numhid1, numhid2)  # embed_to_hid_weights
    W2 = init_wt * draw(numhid2, len(vocab))  # hid_to_output_weights
    weights = [E, W1, W2, np.zeros((numhid2, 1)), np.zeros((len(vocab), 1))]  # and the two biases
    deltas = [np.zeros_like(w) for w in weights]

    for epoch in range(1, epochs + 1):
        losses = []
        for m in range(inputs.shape[2]):
            words, target = inputs[:, :, m], targets[:, :, m]  # one case a column
            e, h, p = course.fprop(words, *weights)  # the three layers' states
            right = p[target - 1, range(batchsize)]  # the probability of each right word
            losses.append(-np.log(right + np.exp(-30)).mean())
            gradients = course.backprop(words, target, e, h, p, E, W1, W2)  # sums over the batch
            for w, delta, gradient in zip(weights, deltas, gradients, strict=True):
                delta[:] = momentum * delta + gradient / batchsize
                w -= learning_rate * delta
        print(f"Epoch {epoch}: training cross entropy {np.mean(losses):.3f}")
    return course.as_model(vocab, *weights)
