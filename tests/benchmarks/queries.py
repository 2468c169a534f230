"""Queries on 100,000 x 300 vectors, beside gensim in the same process.

python -m tests.benchmarks.queries
"""

import tempfile
import timeit
from contextlib import suppress
from pathlib import Path
from statistics import median

import numpy as np
from gensim.models import KeyedVectors

import nnlm
from tests.benchmarks.measure import sized


def unknown(vectors):
    with suppress(KeyError):
        vectors["nothing"]


def compare(name, ours, theirs, number, rounds=9):
    """Medians of rounds that take turns."""
    number, rounds = sized((number, rounds), (1, 1))
    times = [
        [timeit.timeit(f, number=number) / number for f in (ours, theirs)] for _ in range(rounds)
    ]
    a, b = map(median, zip(*times, strict=True))
    print(f"{name:34} {a * 1e3:10.5f} ms  gensim {b * 1e3:10.5f} ms {b / a:6.2f}x", flush=True)


def main(path):
    words = [f"word{i}" for i in range(sized(100_000, 200))]
    matrix = np.random.default_rng(0).standard_normal((len(words), 300), np.float32)
    nnlm.Model(nnlm.Vocabulary(words), {nnlm.EMBEDDINGS: matrix}).save(path)

    def load():
        return KeyedVectors.load_word2vec_format(path, binary=True)

    compare("load word2vec binary", lambda: nnlm.load(path), load, 1, 5)
    model, theirs, some = nnlm.load(path), load(), words[::100]
    ours = model.vectors
    for name, options in [
        ("most_similar", {}),
        ("restrict_vocab=10000", {"restrict_vocab": 10_000}),
    ]:
        compare(
            name, *(lambda v=v, o=options: v.most_similar("word7", **o) for v in (ours, theirs)), 40
        )
    for metric in ("cosine", "euclidean"):
        compare(
            f"nnlm.nearest, {metric}",
            lambda metric=metric: nnlm.nearest(model, "word7", metric=metric),
            lambda: theirs.most_similar("word7"),
            40,
        )
    compare("vectors[word]", lambda: ours["word7"], lambda: theirs["word7"], 20_000)
    compare(
        "similarity", *(lambda v=v: v.similarity("word1", "word2") for v in (ours, theirs)), 2000
    )
    compare("an unknown word", lambda: unknown(ours), lambda: unknown(theirs), 2000)
    compare(
        "neighbours of 1,000 words",
        lambda: ours.most_similar_to_each(some),
        lambda: [theirs.most_similar(word) for word in some],
        1,
        3,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(str(Path(folder, "vectors.bin")))
