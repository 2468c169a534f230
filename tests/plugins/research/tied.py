from dataclasses import dataclass

import numpy as np

import nnlm


@dataclass(frozen=True)
class TiedSoftmax:
    """A softmax whose weights are the embeddings (Press and Wolf, 2017)."""

    loss_is_cross_entropy = True

    @property
    def word_axes(self):
        return {"projection": None, "tied_bias": 0}

    def initialise(self, spec):
        size = (spec.hidden_size, spec.embedding_size)
        projection = spec.rng.normal(scale=spec.hidden_size**-0.5, size=size)
        return {"projection": projection, "tied_bias": np.zeros(len(spec.words))}

    def log_probs(self, arrays, hidden):
        projected = hidden @ arrays["projection"]  # (B, d)
        return nnlm.log_softmax(projected @ arrays[nnlm.EMBEDDINGS].T + arrays["tied_bias"])

    def forward(self, arrays, hidden, targets, rng):
        log_p, cases = self.log_probs(arrays, hidden), np.arange(len(targets))

        def backward():
            d_scores = np.exp(log_p)  # (B, V): p minus the one-hot targets
            d_scores[cases, targets] -= 1
            d_projected = d_scores @ arrays[nnlm.EMBEDDINGS]  # (B, d)
            return d_projected @ arrays["projection"].T, {
                nnlm.EMBEDDINGS: d_scores.T @ (hidden @ arrays["projection"]),
                "projection": hidden.T @ d_projected,
                "tied_bias": d_scores.sum(axis=0),
            }

        return -float(log_p[cases, targets].sum()), backward
