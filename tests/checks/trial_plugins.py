"""Plugins that are right, and from which the tests make wrong ones."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

import nnlm


def softmax_loss(scores, columns):
    """The summed cross entropy, and its gradient."""
    log_p, cases = nnlm.log_softmax(scores), np.arange(len(scores))
    d_scores = np.exp(log_p)
    d_scores[cases, columns] -= 1
    return -float(log_p[cases, columns].sum()), d_scores


@dataclass(frozen=True)
class Adaptive:
    """Grave et al. (2017). A tail that holds none of a batch's targets gets no gradient."""

    cutoffs: tuple[int, ...] = nnlm.option((100, 2000), "where each tail starts", at_least=1)
    loss_is_cross_entropy = independent_cases = True
    tail_factor = 1

    def tails(self, words):
        return list(itertools.pairwise([*(cut for cut in self.cutoffs if cut < words), words]))

    def initialise(self, spec):
        words, size = len(spec.words), spec.hidden_size
        tails = self.tails(words)
        arrays = {f"tail{i}": spec.draw(size, b - a) for i, (a, b) in enumerate(tails)}
        head = spec.draw(size, min(words, self.cutoffs[0]) + len(tails))
        return arrays | {"head": head, "rank": np.argsort(np.argsort(-spec.counts, kind="stable"))}

    def forward(self, arrays, hidden, targets, rng):
        ranks = arrays["rank"][targets]
        columns, loss, d_hidden, gradients = ranks.copy(), 0.0, np.zeros_like(hidden), {}
        for i, (start, stop) in enumerate(self.tails(len(arrays["rank"]))):
            if (inside := (start <= ranks) & (ranks < stop)).any():
                columns[inside], tail = self.cutoffs[0] + i, arrays[f"tail{i}"]
                own, d_scores = softmax_loss(hidden[inside] @ tail, ranks[inside] - start)
                loss, d_hidden[inside] = loss + own, d_scores @ tail.T
                gradients[f"tail{i}"] = self.tail_factor * hidden[inside].T @ d_scores
        own, d_scores = softmax_loss(hidden @ arrays["head"], columns)
        gradients["head"] = hidden.T @ d_scores
        return loss + own, lambda: (d_hidden + d_scores @ arrays["head"].T, gradients)

    def log_probs(self, arrays, hidden):
        head, first = nnlm.log_softmax(hidden @ arrays["head"]), self.cutoffs[0]
        tails = [
            head[:, [first + i]] + nnlm.log_softmax(hidden @ arrays[f"tail{i}"])
            for i in range(len(self.tails(len(arrays["rank"]))))
        ]
        return np.hstack([head[:, :first], *tails])[:, arrays["rank"]]


@dataclass(frozen=True)
class Sampled:
    """A softmax over each target and noise words that the whole batch shares."""

    noise: int = 512
    independent_cases = True

    def initialise(self, spec):
        return {"table": spec.draw(len(spec.words), spec.hidden_size)}

    def draw_noise(self, words, targets, rng):
        return rng.integers(words, size=self.noise)

    def forward(self, arrays, hidden, targets, rng):
        noise = self.draw_noise(len(arrays["table"]), targets, rng)
        right, wrong = arrays["table"][targets], arrays["table"][noise]
        log_expected = math.log(self.noise / len(arrays["table"]))
        rivals = np.where(noise == targets[:, None], -1e9, hidden @ wrong.T - log_expected)
        loss, d_scores = softmax_loss(np.column_stack([np.vecdot(hidden, right), rivals]), 0)
        d_right, d_wrong = d_scores[:, :1], d_scores[:, 1:]
        rows = nnlm.Rows(np.r_[targets, noise], np.vstack([d_right * hidden, d_wrong.T @ hidden]))
        return loss, lambda: (d_right * right + d_wrong @ wrong, {"table": rows})

    def log_probs(self, arrays, hidden):
        return nnlm.log_softmax(hidden @ arrays["table"].T)


class BatchNorm(nnlm.NGram):
    """It overrides a method, and so does not inherit the claim that cases are independent."""

    def training_forward(self, arrays, contexts, rng):
        hidden, backward = self.forward(arrays, contexts)
        scale = 1 / np.sqrt(hidden.var(axis=0) + 0.1)
        normed = (hidden - hidden.mean(axis=0)) * scale

        def own_backward(d):
            return backward(scale * (d - d.mean(axis=0) - normed * (d * normed).mean(axis=0)))

        return normed, own_backward
