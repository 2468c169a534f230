from dataclasses import dataclass

import numpy as np

import nnlm


@dataclass(frozen=True)
class NCE:
    """Noise-contrastive estimation (Mnih and Teh, 2012): scores learn log p itself."""

    noise: int = nnlm.option(10, "noise words for each case", at_least=1)

    @property
    def word_axes(self):
        return {"table": 0, "bias": 0}

    def initialise(self, spec):
        log_q = np.log(spec.counts / spec.counts.sum())
        table = spec.draw(len(spec.words), spec.hidden_size)
        return {"table": table, "bias": log_q.copy(), "counts": spec.counts}

    def forward(self, arrays, hidden, targets, rng):
        q = arrays["counts"] / arrays["counts"].sum()
        rows = np.column_stack([targets, rng.choice(len(q), (len(targets), self.noise), p=q)])
        vectors = arrays["table"][rows]  # (B, 1 + K, H)
        scores = np.einsum("bkh,bh->bk", vectors, hidden) + arrays["bias"][rows]
        scores -= np.log(self.noise * q[rows]).astype(hidden.dtype)
        is_target = np.arange(1 + self.noise) == 0

        def backward():
            d_scores = nnlm.logistic(scores) - is_target  # (B, 1 + K)
            d_vectors = (d_scores[:, :, None] * hidden[:, None]).reshape(rows.size, -1)
            return np.einsum("bk,bkh->bh", d_scores, vectors), {
                "table": nnlm.Rows(rows.ravel(), d_vectors),
                "bias": nnlm.Rows(rows.ravel(), d_scores.ravel()),
            }

        return float(np.logaddexp(0, np.where(is_target, -scores, scores)).sum()), backward

    def log_probs(self, arrays, hidden):
        return nnlm.log_softmax(hidden @ arrays["table"].T + arrays["bias"])
