"""Text to a data set in the course's layout."""

import numpy as np

from nnlm.data.dataset import Dataset
from nnlm.data.reading import Reading
from nnlm.data.sources import text_source
from nnlm.data.text import Text, TextSource
from nnlm.errors import NnlmError
from nnlm.files import course_structs
from nnlm.files.reading import PathLike
from nnlm.files.writing import check_output
from nnlm.options import checked
from nnlm.rng import checked_seed, octave_rand


def prepare(
    source: TextSource,
    path: PathLike,
    *,
    vocab_size: int = 250,
    n: int = 4,
    seed: int = 0,
    tokeniser: str = "prose",
    encoding: str | None = None,
    column: str | None = None,
    lines: str | None = None,
    overwrite: bool = False,
) -> Dataset:
    """Write a `data.mat` of the n-grams of the commonest words, shuffled and split 8:1:1."""
    vocab_size = checked("vocab_size", vocab_size, "int", at_least=2)
    n = checked("n", n, "int", at_least=2, at_most=101)
    seed = checked_seed(seed)
    source = text_source(source)
    check_output(path, course_structs.DATA, overwrite, source)
    text = Text(source, Reading(None, tokeniser, encoding, column, lines=lines))
    vocabulary = text.vocabulary(min_count=1, size=vocab_size)
    ngrams = text.encode(vocabulary, break_at_rare=True).ngrams(n)
    if len(ngrams) < 10 * n:
        raise NnlmError(
            f"{text.name}: only {len(ngrams)} {n}-grams consist of its {len(vocabulary)} commonest "
            f"words, and three splits need {10 * n}. Raise --vocab-size, or bring more text. "
            "In Python, that is vocab_size=."
        )
    # Sorting uniform draws gives the same order in every NumPy release; `permutation` may not.
    ngrams = ngrams[np.argsort(octave_rand(seed).random(len(ngrams)), kind="stable")]
    held = len(ngrams) // 10
    splits = np.split(ngrams, [-2 * held, -held])
    course_structs.write_data(path, vocabulary.words, splits, overwrite)
    return Dataset.of_ngrams(str(path), vocabulary.words, splits)
