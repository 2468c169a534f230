"""Arrays in Octave's shapes and with its 1-based indices, checked on their way to ours."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from nnlm.errors import NnlmError

WORD_EMBEDDING_WEIGHTS = "word_embedding_weights"
EMBED_TO_HID_WEIGHTS = "embed_to_hid_weights"
HID_TO_OUTPUT_WEIGHTS = "hid_to_output_weights"
HID_BIAS = "hid_bias"
OUTPUT_BIAS = "output_bias"
MATRICES = (WORD_EMBEDDING_WEIGHTS, EMBED_TO_HID_WEIGHTS, HID_TO_OUTPUT_WEIGHTS)
WEIGHTS = (*MATRICES, HID_BIAS, OUTPUT_BIAS)

# For each of the five weights: the key of its array, and whether that is its transpose.
Match = tuple[tuple[Any, bool], ...]


def as_matrix(array: np.ndarray) -> np.ndarray:
    """A view in Octave's shape, where a bias is a column."""
    return array[:, None] if array.ndim == 1 else array


def as_cell(values: Sequence[Any]) -> np.ndarray:
    """A 1 x N cell."""
    return np.fromiter(values, object, len(values))[None]


def zero_based(name: str, indices: np.ndarray, vocab_size: int) -> np.ndarray:
    """Octave's word indices, checked, as ours."""
    if indices.dtype.kind == "f" and (odd := indices[indices != np.floor(indices)]).size:
        raise NnlmError(f"{name} holds {odd[0]}, but a word index is a whole number.")
    if indices.size and indices.min() < 1:
        raise NnlmError(f"{name} holds the index {indices.min():g}, but word indices start at 1.")
    if indices.size and indices.max() > vocab_size:
        raise NnlmError(
            f"{name} holds the index {indices.max():g}, past the vocabulary of {vocab_size} words."
        )
    return np.ascontiguousarray(indices, np.int32) - 1


def checked_weights(struct: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """Whichever of the five parameters are given, finite and fitting together; biases are flat."""
    weights = {name: numeric(name, struct[name]) for name in WEIGHTS if name in struct}
    vocab_size, numhid1 = weights["word_embedding_weights"].shape
    inputs, numhid2 = weights["embed_to_hid_weights"].shape
    for name, matrix in weights.items():
        if not matrix.size or not np.isfinite(matrix).all():
            raise NnlmError(f"{name} {'holds NaN or Inf' if matrix.size else 'is empty'}.")
    if inputs % numhid1:
        raise NnlmError(
            f"embed_to_hid_weights has {inputs} rows, which is not a multiple of the {numhid1} "
            "columns of word_embedding_weights."
        )
    check_shape("hid_to_output_weights", weights["hid_to_output_weights"], (numhid2, vocab_size))
    for name, length in [("hid_bias", numhid2), ("output_bias", vocab_size)]:
        if name in weights:
            if weights[name].shape != (1, length):
                check_shape(name, weights[name], (length, 1))
            weights[name] = weights[name].ravel()
    return {name: np.ascontiguousarray(array, np.float64) for name, array in weights.items()}


def matches_by_shape(arrays: Mapping[Any, np.ndarray]) -> Iterator[Match]:
    """Each way in which five of these arrays can be the weights, for a context of three words.

    With V, d, 3d and H all different, and no other arrays, there is just one.
    """
    by_shape: dict[tuple[int, ...], list[tuple[Any, bool]]] = defaultdict(list)
    for is_turned in (False, True):
        for key, array in arrays.items():
            if array.size and (array.ndim == 2 or (array.ndim == 1 and not is_turned)):
                by_shape[as_matrix(array.T if is_turned else array).shape].append((key, is_turned))
    for (V, d), (inputs, H) in itertools.product(list(by_shape), repeat=2):
        if inputs == 3 * d:
            shapes = [(V, d), (inputs, H), (H, V), (H, 1), (V, 1)]
            for match in itertools.product(*(by_shape.get(shape, []) for shape in shapes)):
                if len({key for key, _ in match}) == len(WEIGHTS):
                    yield match


def matched_weights(arrays: Mapping[Any, np.ndarray], match: Match) -> dict[str, np.ndarray]:
    """Views of the five arrays, by the course's names and in Octave's shapes."""
    return {
        name: as_matrix(arrays[key].T if is_turned else arrays[key])
        for name, (key, is_turned) in zip(WEIGHTS, match, strict=True)
    }


def numeric(name: str, value: Any) -> np.ndarray:
    """`value` as a real matrix; a flat list is a column."""
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise NnlmError(f"{name} has rows of different lengths.") from error
    if array.dtype.kind not in "iuf" or array.ndim > 2:
        raise NnlmError(f"{name} must be a full matrix of real numbers.")
    return as_matrix(np.atleast_1d(array))


def check_shape(name: str, matrix: np.ndarray, shape: tuple[int, int]) -> None:
    if matrix.shape != shape:
        raise NnlmError(f"{name} is {size_text(matrix)}, but must be {shape[0]} x {shape[1]}.")


def size_text(array: np.ndarray) -> str:
    return " x ".join(map(str, array.shape))
