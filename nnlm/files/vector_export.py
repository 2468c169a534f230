"""Writing word vectors in other tools' formats. `vector_files` reads them."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from nnlm.errors import NnlmError
from nnlm.files.reading import PathLike
from nnlm.files.vector_files import labels_path
from nnlm.files.writing import atomic_write


def check_words(words: Iterable[str], file_format: str) -> None:
    """Refuse a word that the format would split in two."""
    separator = re.compile(r"[\t\r\n]" if file_format == "projector" else r"[ \t\r\n]")
    for word in words:
        if not word.strip() or separator.search(word):
            raise NnlmError(
                f"The word {word!r} is blank or holds white space, which the {file_format} format "
                "cannot store. Join its parts with '_', or save as .h5."
            )


def write_vectors(
    path: PathLike, words: Sequence[str], matrix: np.ndarray, file_format: str
) -> None:
    check_words(words, file_format)
    matrix = matrix.astype("<f4")
    separator = "\t" if file_format == "projector" else " "
    numbers = separator.join(["%.9g"] * matrix.shape[1]) + "\n"  # nine digits restore a float32
    with atomic_write(path) as file:
        if file_format.startswith("word2vec"):
            file.write(b"%d %d\n" % matrix.shape)
        for word, row in zip(words, matrix, strict=True):
            if file_format != "projector":
                file.write(word.encode() + b" ")
            if file_format == "word2vec-binary":
                file.write(row.tobytes() + b"\n")
            else:
                file.write((numbers % tuple(row.tolist())).encode())
        if file_format == "projector":
            with atomic_write(labels_path(path)) as labels:
                labels.write("".join(word + "\n" for word in words).encode())
