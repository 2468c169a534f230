"""p(word) = p(its class) p(word | its class): about 2 sqrt(V) scores a case instead of V."""

import math
from dataclasses import dataclass

import numpy as np

import nnlm
from nnlm import Arrays, Gradients, OutputBackward, OutputSpec, Rows, log_softmax


@dataclass(frozen=True)
class ClassSoftmax:
    """A softmax over classes of similar frequency, then one over the words of a class."""

    class_size: int | None = nnlm.option(None, "words in a class; None is sqrt(V)", at_least=1)
    loss_is_cross_entropy = True
    independent_cases = True  # no case affects another's loss, so a batch may be cut into parts

    def initialise(self, spec: OutputSpec) -> Arrays:
        words = len(spec.counts)
        size = self.class_size or math.isqrt(len(spec.counts))
        C = math.ceil(words / size)  # classes, each of S = size seats
        return {
            "classes": spec.draw(C, spec.hidden_size),  # (C, H)
            "words": spec.draw(C * size, spec.hidden_size).reshape(C, size, -1),  # (C, S, H)
            "seat": np.argsort(np.argsort(-spec.counts, kind="stable")),  # (V,), by frequency
            "empty": np.where(np.arange(C * size) < words, 0, -1e9).reshape(C, size),  # spare seats
        }

    def forward(
        self, arrays: Arrays, hidden: np.ndarray, targets: np.ndarray, rng: np.random.Generator
    ) -> tuple[float, OutputBackward]:
        log_p, backward = self._targets(arrays, hidden, targets)
        return -float(log_p.sum()), backward

    def target_log_probs(
        self, arrays: Arrays, hidden: np.ndarray, targets: np.ndarray
    ) -> np.ndarray:
        """Validation needs only these, and so can skip the other classes."""
        return self._targets(arrays, hidden, targets)[0]

    def _targets(
        self, arrays: Arrays, hidden: np.ndarray, targets: np.ndarray
    ) -> tuple[np.ndarray, OutputBackward]:
        case = np.arange(len(targets))
        group, seat = np.divmod(arrays["seat"][targets], arrays["words"].shape[1])  # (B,) each
        rivals = arrays["words"][group]  # (B, S, H): the target's class
        log_class = log_softmax(hidden @ arrays["classes"].T)  # (B, C)
        log_word = log_softmax(np.einsum("bsh,bh->bs", rivals, hidden) + arrays["empty"][group])

        def backward() -> tuple[np.ndarray, Gradients]:
            d_class, d_word = np.exp(log_class), np.exp(log_word)  # p minus one-hot, twice
            d_class[case, group] -= 1
            d_word[case, seat] -= 1
            d_hidden = d_class @ arrays["classes"] + np.einsum("bs,bsh->bh", d_word, rivals)
            d_rivals = Rows(group, d_word[:, :, None] * hidden[:, None])  # repeated classes add
            return d_hidden, {"classes": d_class.T @ hidden, "words": d_rivals}

        return log_class[case, group] + log_word[case, seat], backward  # (B,)

    def log_probs(self, arrays: Arrays, hidden: np.ndarray) -> np.ndarray:
        scores = np.tensordot(hidden, arrays["words"], (1, 2)) + arrays["empty"]  # (B, C, S)
        log_word = log_softmax(scores.reshape(-1, scores.shape[2])).reshape(scores.shape)
        log_seat = log_softmax(hidden @ arrays["classes"].T)[:, :, None] + log_word
        return log_seat.reshape(len(hidden), -1)[:, arrays["seat"]]  # (B, V)


@nnlm.hookimpl
def nnlm_output_layers() -> dict[str, type]:
    return {"classes": ClassSoftmax}
