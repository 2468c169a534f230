"""Writing word vectors in other tools' formats. `vector_files` reads them."""

import re
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from nnlm.errors import NnlmError
from nnlm.files.reading import PathLike, first_bytes, open_binary
from nnlm.files.vector_files import holds_vectors
from nnlm.files.vector_labels import find_labels, labels_path
from nnlm.files.writing import FileKind, atomic_write, same_bytes

_COUNT = re.compile(rb"(\S+ \d+\r?\n){2}")


def outputs(
    path: PathLike, file_format: str, words: Sequence[str] | None
) -> dict[PathLike, FileKind]:
    """The files that `write_vectors` writes: for the Projector the labels, and then the vectors."""
    noun = "a file of word vectors that has a header or the same words"
    vectors = FileKind(noun, lambda old: holds_vectors(old, words))
    if file_format != "projector":
        return {path: vectors}
    labels = FileKind(
        f"the labels of {path}",
        lambda old: _are_labels_of(old, Path(path)),
        supersedes=lambda new, old: True,  # if they differ, they have moved with their vectors
    )
    labelled = vectors._replace(
        supersedes=lambda new, old: same_bytes(new, old) and _has_labels(path, words or ()),
        companions=_labels_to_copy,
    )
    return {labels_path(path): labels, path: labelled}


def write_vectors(
    path: PathLike,
    words: Sequence[str],
    matrix: np.ndarray,
    file_format: str,
    overwrite: bool = False,
) -> None:
    _check_words(words, file_format)
    matrix = np.ascontiguousarray(matrix, "<f4")
    separator = "\t" if file_format == "projector" else " "
    numbers = separator.join(["%.9g"] * matrix.shape[1]) + "\n"  # nine digits restore a float32
    with ExitStack() as stack:  # the vectors take their place first, while the old labels stand
        *labels, file = (
            stack.enter_context(atomic_write(name, kind, overwrite))
            for name, kind in outputs(path, file_format, words).items()
        )
        if file_format.startswith("word2vec"):
            file.write(b"%d %d\n" % matrix.shape)
        for word, row in zip(words, matrix, strict=True):
            if labels:
                labels[0].write(word.encode() + b"\n")
            else:
                file.write(word.encode() + b" ")
            if file_format == "word2vec-binary":
                file.write(row.tobytes() + b"\n")
            else:
                file.write((numbers % tuple(row.tolist())).encode())


def write_counts(path: PathLike, words: Sequence[str], counts: Sequence[int]) -> None:
    """A word and its count on each line, as the original word2vec saves its vocabulary."""
    kind = FileKind("a list of words and counts", lambda old: bool(_COUNT.match(first_bytes(old))))
    with atomic_write(path, kind) as file:
        file.writelines(f"{w} {count}\n".encode() for w, count in zip(words, counts, strict=True))


def _check_words(words: Iterable[str], file_format: str) -> None:
    """Refuse a word that the format would split in two."""
    separator = re.compile(r"[\t\r\n]" if file_format == "projector" else r"[ \t\r\n]")
    for word in words:
        if not word.strip(" ") or separator.search(word):
            raise NnlmError(
                f"The word {word!r} is blank or holds white space, which the {file_format} format "
                "cannot store. Join its parts with '_', or save as .h5 or .tsv."
            )


def _are_labels_of(labels: Path, vectors: Path) -> bool:
    """One label for each row and no more: further columns are the user's own notes."""
    with open_binary(labels) as names, open_binary(vectors) as rows:
        is_plain = [b"\t" not in line for line in names]
        is_one_each = len(is_plain) == sum(1 for _ in rows)
    return all(is_plain) and is_one_each and holds_vectors(vectors, ())


def _has_labels(vectors: PathLike, words: Iterable[str]) -> bool:
    labels = find_labels(vectors)
    return labels is not None and labels.read_bytes().splitlines() == [w.encode() for w in words]


def _labels_to_copy(vectors: Path, moved: Path) -> dict[Path, Path]:
    labels = find_labels(vectors)
    return {labels: labels_path(moved)} if labels else {}
