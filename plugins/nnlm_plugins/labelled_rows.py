"""What HS and NS share: logistic losses on a few labelled rows of an output table."""

import numpy as np

from nnlm import Arrays, Gradients, OutputBackward, OutputSpec, Rows, logistic

TABLE, BIAS = "output_rows", "output_row_bias"
SKIP = -1  # in place of a row


def new_table(rows: int, spec: OutputSpec) -> Arrays:
    table = {TABLE: spec.draw(rows, spec.hidden_size)}
    return table | {BIAS: np.zeros(rows)} if spec.bias else table


def all_scores(arrays: Arrays, hidden: np.ndarray) -> np.ndarray:
    return hidden @ arrays[TABLE].T + arrays.get(BIAS, 0)  # (B, rows)


def log_logistic(z: np.ndarray) -> np.ndarray:
    return np.minimum(z, 0) - np.log1p(np.exp(-np.abs(z)))


def logistic_losses(
    arrays: Arrays, hidden: np.ndarray, rows: np.ndarray, labels: np.ndarray
) -> tuple[float, OutputBackward]:
    """`rows` is (B, K), and `labels` is true where a row's score should be high."""
    used = rows != SKIP  # (B, K)
    vectors = arrays[TABLE][rows]  # (B, K, H)
    scores = (vectors @ hidden[:, :, None])[:, :, 0]  # (B, K)
    if BIAS in arrays:
        scores += arrays[BIAS][rows]
    loss = -log_logistic(np.where(labels, scores, -scores)[used]).sum(dtype=np.float64)

    def backward() -> tuple[np.ndarray, Gradients]:
        d_scores = (logistic(scores) - labels) * used  # (B, K)
        d_hidden = (d_scores[:, None, :] @ vectors)[:, 0]  # (B, H)
        d_vectors = hidden[used.nonzero()[0]]  # (N, H), for the N rows in use
        d_vectors *= d_scores[used][:, None]
        gradients: Gradients = {TABLE: Rows(rows[used], d_vectors)}
        if BIAS in arrays:
            gradients[BIAS] = Rows(rows[used], d_scores[used])
        return d_hidden, gradients

    return float(loss), backward
