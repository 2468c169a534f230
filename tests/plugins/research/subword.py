import zlib
from dataclasses import dataclass

import numpy as np

import nnlm


@dataclass(frozen=True)
class Subword(nnlm.NGram):
    """A word's vector is its own row plus those of its first and last two letters."""

    buckets: int = nnlm.option(64, "rows that the pairs of letters are hashed to", at_least=1)

    @property
    def word_axes(self):
        return {**nnlm.NGram.word_axes, "pieces": None}

    def initialise(self, vocab_size, randn, rng, words):
        ends = [(f"<{word[:2]}", f"{word[-2:]}>") for word in words]
        spelling = [[zlib.crc32(end.encode()) % self.buckets for end in pair] for pair in ends]
        return super().initialise(vocab_size, randn, rng) | {
            "pieces": self.init_wt * randn(self.buckets, self.numhid1),
            "spelling": np.array(spelling),  # (V, 2)
        }

    def word_vectors(self, arrays):
        return arrays[nnlm.EMBEDDINGS] + arrays["pieces"][arrays["spelling"]].sum(axis=1)

    def forward(self, arrays, contexts):
        vectors = arrays[nnlm.EMBEDDINGS] + arrays["pieces"][arrays["spelling"]].sum(axis=1)
        hidden, parents_backward = super().forward(arrays | {nnlm.EMBEDDINGS: vectors}, contexts)

        def backward(d_hidden):
            gradients = parents_backward(d_hidden)
            words, values = gradients[nnlm.EMBEDDINGS]
            pieces = nnlm.Rows(arrays["spelling"][words].ravel(), np.repeat(values, 2, axis=0))
            return gradients | {"pieces": pieces}

        return hidden, backward
