"""The course's nine routines, with Octave's names, argument order, shapes and 1-based indices.

One case is a column here. The maths itself is in `nnlm.model.maths`, where a case is a row.
"""

from __future__ import annotations  # so that help() shows the types by their names

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nnlm.api import training
from nnlm.api.keywords import options_among, with_option_help
from nnlm.api.loading import course_model
from nnlm.cores import one_blas_thread
from nnlm.data.sources import DataSource, load_dataset
from nnlm.errors import NnlmError, UnknownWordError
from nnlm.files import octave_arrays
from nnlm.files.course_structs import SavedModel
from nnlm.files.octave_arrays import WEIGHTS, as_matrix, checked_weights, zero_based
from nnlm.model import maths
from nnlm.model.gradients import dense
from nnlm.model.model import Model
from nnlm.options import checked
from nnlm.queries import neighbours, next_word, printing
from nnlm.rng import OctaveRandn, checked_seed
from nnlm.training.console import Console

__all__ = [
    "analogy",
    "backprop",
    "display_nearest_words",
    "fprop",
    "gen_rand_text",
    "load_data",
    "predict_next_word",
    "train",
    "word_distance",
]


def load_data(N: int, data: DataSource = None) -> tuple[Any, ...]:
    """Load the data, and cut its training cases into M batches of N. Any left over are dropped.

    `data` is None for the course's data, "sample" for the bundled made-up data, or a path.

    Returns:
    train_input (3, N, M) and train_target (1, N, M): word indices, from 1.
    valid_input (3, cases) and valid_target (1, cases).
    test_input and test_target, likewise.
    vocab: a list, so the word with index i is `vocab[i - 1]`.
    """
    N = checked("N", N, "int", at_least=1)
    dataset = load_dataset(data)
    n = dataset.ngram_size or 4
    train, valid, test = (c.ngrams(n).T + 1 for c in (dataset.train, dataset.valid, dataset.test))
    M = train.shape[1] // N
    if M == 0:
        raise NnlmError(f"A batch of {N} is larger than the {train.shape[1]} training cases.")
    train = train[:, : N * M].reshape((n, N, M), order="F")
    vocab = dataset.vocabulary.words
    return train[:-1], train[-1:], valid[:-1], valid[-1:], test[:-1], test[-1:], vocab


def fprop(
    input_batch: ArrayLike,
    word_embedding_weights: ArrayLike,
    embed_to_hid_weights: ArrayLike,
    hid_to_output_weights: ArrayLike,
    hid_bias: ArrayLike,
    output_bias: ArrayLike,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Propagate a batch forward, and return the state of each of the three layers.

    One case is a column. B is the number of cases, and V the number of words.

    input_batch: (3, B) word indices, from 1.
    word_embedding_weights: (V, numhid1), one row a word.
    embed_to_hid_weights: (3 * numhid1, numhid2).
    hid_to_output_weights: (numhid2, V).
    hid_bias: (numhid2, 1).
    output_bias: (V, 1).

    Returns:
    embedding_layer_state: (3 * numhid1, B), the three words' vectors with the first on top.
    hidden_layer_state: (numhid2, B), the logistic units.
    output_layer_state: (V, B), each word's probability of coming next.
    """
    E, W1, W2, b1, b2 = _weights(
        word_embedding_weights, embed_to_hid_weights, hid_to_output_weights, hid_bias, output_bias
    )
    e = maths.embed(E, _contexts(input_batch, E, W1))
    with one_blas_thread():
        h = maths.logistic(maths.affine(e, W1, b1))
        p = maths.softmax(maths.affine(h, W2, b2))
    return e.T, h.T, p.T


def backprop(
    input_batch: ArrayLike,
    target_batch: ArrayLike,
    embedding_layer_state: ArrayLike,
    hidden_layer_state: ArrayLike,
    output_layer_state: ArrayLike,
    word_embedding_weights: ArrayLike,
    embed_to_hid_weights: ArrayLike,
    hid_to_output_weights: ArrayLike,
) -> tuple[np.ndarray, ...]:
    """Propagate the error back, and return the gradient of the cross entropy by each weight.

    `target_batch` is (1, B) word indices, from 1. The three states are those that `fprop` returned.
    The five gradients are sums over the batch, in the order and the shapes of `fprop`'s weights.
    """
    E, W1, W2 = _weights(word_embedding_weights, embed_to_hid_weights, hid_to_output_weights)
    contexts = _contexts(input_batch, E, W1)
    B = len(contexts)
    targets = _cases("target_batch", np.reshape(target_batch, (1, -1)), 1, B)
    targets = zero_based("target_batch", targets, len(E)).ravel()
    e = _cases("embedding_layer_state", embedding_layer_state, len(W1), B)
    h = _cases("hidden_layer_state", hidden_layer_state, len(W2), B)
    p = _cases("output_layer_state", output_layer_state, len(E), B).astype(float)

    with one_blas_thread():
        d_h, dW2, db2 = maths.affine_backward(h, W2, maths.cross_entropy_backward(p, targets))
        d_e, dW1, db1 = maths.affine_backward(e, W1, maths.logistic_backward(h, d_h))
    dE = dense(maths.embed_backward(contexts, d_e), E)
    return dE, dW1, dW2, as_matrix(db1), as_matrix(db2)


@with_option_help
def train(
    epochs: int,
    data: DataSource = None,
    *,
    seed: int | None = None,
    numhid1: int | None = None,
    numhid2: int | None = None,
    batchsize: int | None = None,
    learning_rate: float | None = None,
    momentum: float | None = None,
    init_wt: float | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Model:
    """Train the course's network, print the course's log, and return the model.

    To see how it works, read `nnlm.loop.train`, which computes the same in 25 lines.

    data: None for the course's data, "sample" for the bundled made-up data, or a path.
    {options}
    progress: Whether to show a progress bar too. By default a terminal gets one.
    options: Any other keyword of `nnlm.train`.
    """
    options = {"preset": "course"} | options | options_among(locals())
    listeners = [Console(progress), *options.pop("listeners", ())]
    model = training.train(data, listeners=listeners, **options)
    print(f"Training took {model.history.seconds:.2f} seconds")
    return model


def randn(seed: int) -> Callable[[int, int], np.ndarray]:
    """Octave's `randn(rows, columns)` after `randn('state', seed)`. Each call draws on."""
    return OctaveRandn(checked_seed(seed))


def as_model(vocab: Sequence[str], *weights: ArrayLike) -> Model:
    """A model for the queries, from the words and the five weights in `fprop`'s order."""
    if len(weights) != len(WEIGHTS):
        raise NnlmError(f"as_model takes vocab, and then {', '.join(WEIGHTS)}.")
    arrays = {name: array.copy() for name, array in zip(WEIGHTS, _weights(*weights), strict=True)}
    if len(vocab) != (rows := len(arrays["output_bias"])):
        raise NnlmError(f"There are {len(vocab)} words, but weights for {rows}.")
    return course_model(SavedModel(list(vocab), arrays))


def predict_next_word(word1: str, word2: str, word3: str, model: Model, k: int) -> None:
    """Print the k likeliest fourth words."""
    with _query(model):
        found = next_word.predict(next_word.as_in_the_course(model), [word1, word2, word3], k)
        print(printing.prediction_text(found))


def display_nearest_words(word: str, model: Model, k: int) -> None:
    """Print the k nearest words by Euclidean distance."""
    with _query(model):
        found = neighbours.nearest(model, word, k, metric="euclidean", markers=True)
        print(printing.neighbours_text(found))


def word_distance(word1: str, word2: str, model: Model) -> float | None:
    """The Euclidean distance between two words; None if one is unknown."""
    with _query(model):
        return neighbours.distance(model, word1, word2)
    return None


def analogy(word1: str, word2: str, word3: str, model: Model, rule: str = "distance") -> None:
    """Print the word4 that is as far from word3 as word2 is from word1 (or use rule="offset")."""
    with _query(model):
        found = neighbours.analogy(model, word1, word2, word3, rule=rule, markers=True)
        print(printing.analogy_text(model, found))


def gen_rand_text(words: Sequence[str], model: Model, k: int | None = None, **options: Any) -> None:
    """Print random text from three words on, and then each added word's probability.

    The options are those of `nnlm.generate`, such as `seed=S` for Octave's `rand('state', S)`.
    """
    with _query(model):
        options.setdefault("rule", "article")
        result = next_word.generate(next_word.as_in_the_course(model), words, k, **options)
        print(printing.generated_text(result))
        if options.get("seed") is None:
            print(f"Seed {result.seed}.", file=sys.stderr)


@contextmanager
def _query(model: Model) -> Iterator[None]:
    """As in Octave, an unknown word is a printed sentence and not an error."""
    if not isinstance(model, Model):
        raise NnlmError(f"model must come from train or nnlm.load; got {model!r:.40}.")
    try:
        yield
    except UnknownWordError as error:
        print(error.sentence)
        if error.hint:
            print(error.hint, file=sys.stderr)


def _weights(*weights: ArrayLike) -> list[np.ndarray]:
    return list(checked_weights(dict(zip(WEIGHTS, weights, strict=False))).values())


def _contexts(input_batch: ArrayLike, E: np.ndarray, W1: np.ndarray) -> np.ndarray:
    cases = _cases("input_batch", input_batch, len(W1) // E.shape[1])
    if not len(cases):
        raise NnlmError("input_batch is empty.")
    return zero_based("input_batch", cases, len(E))


def _cases(name: str, value: ArrayLike, rows: int, columns: int | None = None) -> np.ndarray:
    """One case a column, checked, as one case a row."""
    matrix = octave_arrays.numeric(name, value)
    octave_arrays.check_shape(name, matrix, (rows, columns or matrix.shape[1]))
    return matrix.T
