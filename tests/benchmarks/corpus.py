"""Reading a corpus beside gensim's vocabulary scan, and training on one ten times as long.

python -m tests.benchmarks.corpus CORPUS.txt
"""

import sys
import tempfile
import timeit
from pathlib import Path
from statistics import median

from gensim.models import Word2Vec

import nnlm
from tests.benchmarks.measure import NNLM, measure, sized


def main(corpus, folder):
    readers = [
        lambda: nnlm.load_dataset(corpus, next_word=False).fingerprint,
        lambda: Word2Vec().scan_vocab(corpus_file=corpus),
    ]
    turns = [[timeit.timeit(read, number=1) for read in readers] for _ in range(sized(7, 1))]
    ours, theirs = map(median, zip(*turns, strict=True))
    print(f"reading and encoding {ours:.2f} s; gensim's scan {theirs:.2f} s; {ours / theirs:.2f}x")

    longer = folder / "longer.txt"
    longer.write_bytes(Path(corpus).read_bytes() * 10)
    train = [*NNLM, "train", "--arch", "skipgram", "--save", folder / "model.h5"]
    measure([*train, "--data", "sample"])  # fills the compile cache
    once = measure([*train, "--data", corpus, "--min-count", 5])
    tenfold = measure([*train, "--data", longer, "--min-count", 50])
    for name in ("seconds", "anonymous_mb"):
        a, b = getattr(once, name), getattr(tenfold, name)
        print(f"{name}: {a:.1f} once, {b:.1f} tenfold; {b / a:.2f}x")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch))
