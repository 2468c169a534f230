"""What HS and NS share: logistic losses on a few labelled rows of an output table."""

from typing import Any

import numpy as np

from nnlm import Arrays, Gradients, OutputBackward, OutputSpec, Rows, is_compiled_step, logistic

TABLE, BIAS = "output_rows", "output_row_bias"
SKIP = -1  # in place of a row


def new_table(rows: int, spec: OutputSpec) -> Arrays:
    table = {TABLE: spec.draw(rows, spec.hidden_size)}
    return table | {BIAS: np.zeros(rows)} if spec.bias else table


def log_logistic(z: np.ndarray) -> np.ndarray:
    return np.minimum(z, 0) - np.log1p(np.exp(-np.abs(z)))


def logistic_losses(
    arrays: Arrays, hidden: np.ndarray, rows: np.ndarray, labels: np.ndarray
) -> tuple[np.ndarray, OutputBackward]:
    """Each case's loss. `rows` and `labels` are (B, K); a true label wants a high score."""
    pairs = pair_products()
    used = np.flatnonzero(rows != SKIP)  # (N,): each is a pair of a case and a row
    cases = used // rows.shape[1]  # (N,)
    labels = labels.ravel()[used]  # (N,)
    distinct, row = pairs.distinct(rows.ravel()[used])  # (U,), and (N,) into it
    vectors = arrays[TABLE][distinct]  # (U, H)
    scores = pairs.dots(hidden, cases, vectors, row)  # (N,)
    if BIAS in arrays:
        scores += arrays[BIAS][distinct][row]
    losses = np.bincount(cases, -log_logistic(np.where(labels, scores, -scores)), len(hidden))

    def backward() -> tuple[np.ndarray, Gradients]:
        d_scores = logistic(scores) - labels  # (N,)
        d_hidden = pairs.sums(len(hidden), cases, d_scores, vectors, row)  # (B, H)
        d_vectors = pairs.sums(len(distinct), row, d_scores, hidden, cases)  # (U, H)
        gradients: Gradients = {TABLE: Rows(distinct, d_vectors)}
        if BIAS in arrays:
            gradients[BIAS] = Rows(distinct, np.bincount(row, d_scores).astype(hidden.dtype))
        return d_hidden, gradients

    return losses, backward


class _NumPyPairs:
    @staticmethod
    def distinct(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row once, and for each of `rows` its place among those."""
        return np.unique(rows, return_inverse=True)

    @staticmethod
    def dots(first: np.ndarray, i: np.ndarray, second: np.ndarray, j: np.ndarray) -> np.ndarray:
        """(N,): first[i[n]] . second[j[n]]"""
        return np.vecdot(first[i], second[j])

    @staticmethod
    def sums(
        rows: int, i: np.ndarray, scales: np.ndarray, source: np.ndarray, j: np.ndarray
    ) -> np.ndarray:
        """(rows, H): row i[n] gets scales[n] * source[j[n]], for each n."""
        weights = np.bincount(i * len(source) + j, scales, rows * len(source))
        return weights.reshape(rows, -1).astype(source.dtype) @ source


def pair_products() -> Any:
    """`distinct`, `dots` and `sums`: compiled if the run has loaded Numba, and else in NumPy."""
    if not is_compiled_step():
        return _NumPyPairs
    from nnlm_plugins import row_pairs

    return row_pairs
