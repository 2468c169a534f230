"""Reading vector files, beside gensim.

python -m tests.benchmarks.vector_files
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from nnlm.files.vector_export import write_vectors
from nnlm.files.vector_files import read_vectors
from tests.benchmarks.measure import sized, timed


def main():
    from gensim.models import KeyedVectors

    for file_format, rows in (
        ("word2vec-binary", sized(100_000, 20)),
        ("word2vec-text", sized(20_000, 20)),
    ):
        matrix = np.random.default_rng(0).normal(size=(rows, 300)).astype(np.float32)
        words = [f"word{number}" for number in range(rows)]
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "vectors")
            write_vectors(path, words, matrix, file_format)
            assert np.array_equal(read_vectors(path)[1], matrix)
            peer = partial(KeyedVectors.load_word2vec_format, path, binary="binary" in file_format)
            runs = [(timed(partial(read_vectors, path)), timed(peer)) for _ in range(3)]
        ours, theirs = np.min(runs, axis=0)
        print(f"{file_format}, {rows:,} x 300: {ours:.2f} s, gensim {theirs:.2f} s,", end=" ")
        print(f"{theirs / ours:.1f} times as fast")


if __name__ == "__main__":
    main()
