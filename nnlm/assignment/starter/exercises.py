"""Learning word representations: fill in the five blanks. README.md has the instructions.

As in the course, one case is a column. B is the batch size, V the size of the vocabulary,
D = 3 * numhid1 the size of the embedding layer, and H = numhid2 that of the hidden layer.
"""

import numpy as np
from numpy import ndarray


def hidden_state(inputs_to_hidden_units: ndarray) -> ndarray:
    """Blank 1. (H, B) -> (H, B): the hidden units are logistic."""
    raise NotImplementedError


def softmax_inputs(
    hid_to_output_weights: ndarray, hidden_layer_state: ndarray, output_bias: ndarray
) -> ndarray:
    """Blank 2. (H, V), (H, B), (V, 1) -> (V, B): each output unit's total input."""
    raise NotImplementedError


def embed_to_hid_gradient(
    embedding_layer_state: ndarray, back_propagated_deriv_1: ndarray
) -> ndarray:
    """Blank 3. (D, B), (H, B) -> (D, H): embed_to_hid_weights's gradient, summed over cases."""
    raise NotImplementedError


def hid_bias_gradient(back_propagated_deriv_1: ndarray) -> ndarray:
    """Blank 4. (H, B) -> (H, 1): the gradient of hid_bias, summed over cases."""
    raise NotImplementedError


def embedding_deriv(embed_to_hid_weights: ndarray, back_propagated_deriv_1: ndarray) -> ndarray:
    """Blank 5. (D, H), (H, B) -> (D, B): the derivative of the loss by the embedding layer."""
    raise NotImplementedError


# The rest is done for you. Read it to see where each blank is used.


def fprop(input_batch: ndarray, weights: dict[str, ndarray]) -> tuple[ndarray, ndarray, ndarray]:
    """Propagate a batch forward, and return the states of the three layers.

    input_batch: (3, B) word indices, from 0.
    weights: by name, word_embedding_weights (V, numhid1), embed_to_hid_weights (D, H),
        hid_to_output_weights (H, V), hid_bias (H, 1) and output_bias (V, 1).
    Returns: embedding (D, B), hidden (H, B) and output (V, B), which holds probabilities.
    """
    vectors = weights["word_embedding_weights"][input_batch.T]  # (B, 3, numhid1)
    embedding = vectors.reshape(len(vectors), -1).T  # (D, B), the first word on top

    inputs = weights["embed_to_hid_weights"].T @ embedding + weights["hid_bias"]  # (H, B)
    hidden = hidden_state(inputs)  # (H, B)

    inputs = softmax_inputs(weights["hid_to_output_weights"], hidden, weights["output_bias"])
    output = np.exp(inputs - inputs.max(axis=0))  # the shift cancels out, and prevents overflow
    return embedding, hidden, output / output.sum(axis=0)


def backprop(
    input_batch: ndarray, targets: ndarray, states: tuple[ndarray, ...], weights: dict[str, ndarray]
) -> dict[str, ndarray]:
    """The gradient of the cross entropy by each of the weights, summed over the batch.

    input_batch: (3, B) word indices, from 0.
    targets: (B,) the indices of the words that came next.
    states: what `fprop` returned: embedding (D, B), hidden (H, B) and output (V, B).
    weights: as for `fprop`.
    Returns: a gradient for each of the weights, with that one's name and shape.
    """
    embedding, hidden, output = states
    error_deriv = output.copy()  # (V, B): by the softmax's inputs, it is output minus target
    error_deriv[targets, np.arange(len(targets))] -= 1

    # back_propagated_deriv_1, (H, B): by the hidden units' inputs
    deriv_1 = (weights["hid_to_output_weights"] @ error_deriv) * hidden * (1 - hidden)
    # back_propagated_deriv_2, (D, B): by the embedding layer
    deriv_2 = embedding_deriv(weights["embed_to_hid_weights"], deriv_1)

    by_word = np.zeros_like(weights["word_embedding_weights"])  # (V, numhid1)
    slices = deriv_2.T.reshape(input_batch.size, -1)  # one row for each word of each case
    np.add.at(by_word, input_batch.T.ravel(), slices)  # a word that occurs twice gets both
    return {
        "word_embedding_weights": by_word,
        "embed_to_hid_weights": embed_to_hid_gradient(embedding, deriv_1),
        "hid_bias": hid_bias_gradient(deriv_1),
        "hid_to_output_weights": hidden @ error_deriv.T,
        "output_bias": error_deriv.sum(axis=1, keepdims=True),
    }
