"""The Embedding Projector's second file, which holds the words."""

from pathlib import Path

from nnlm.files.reading import PathLike
from nnlm.files.vector_rows import is_number, open_lines

# What TensorFlow's tutorials and PyTorch call the two files.
_USUAL_PAIRS = {
    "vectors.tsv": "metadata.tsv",
    "tensors.tsv": "metadata.tsv",
    "vecs.tsv": "meta.tsv",
}


def labels_path(path: PathLike) -> Path:
    """Where we write the labels, named as gensim names them."""
    vectors = Path(path)
    return vectors.with_name(vectors.stem.removesuffix("_tensor") + "_metadata.tsv")


def find_labels(path: PathLike) -> Path | None:
    vectors = Path(path)
    places = [labels_path(vectors)]
    if vectors.suffix.lower() in (".gz", ".bz2", ".xz"):
        vectors = vectors.with_suffix("")
        places.append(labels_path(vectors))
    if vectors.name in _USUAL_PAIRS:
        places.append(vectors.with_name(_USUAL_PAIRS[vectors.name]))
    return next((place for place in places if place.is_file()), None)


def read_labels(path: Path, vectors: PathLike) -> list[str]:
    """One label a line or, if the first line has a tab, a table below that header."""
    with open_lines(path) as file:
        lines = list(file)
    filled = [line for line in lines if line.strip(" \t")]
    if filled and "\t" in filled[0]:
        return _column_of_words([line.split("\t") for line in filled[1:]])
    # A blank line is either nothing or an empty word, as Keras's padding is. The count tells.
    with open_lines(vectors) as rows:
        has_blanks = len(filled) < len(lines) and len(lines) == sum(map(bool, map(str.strip, rows)))
    return lines if has_blanks else filled


def _column_of_words(rows: list[list[str]]) -> list[str]:
    """The first column that is not all numbers."""
    columns = range(min(map(len, rows), default=0))
    chosen = next((at for at in columns if not all(is_number(row[at]) for row in rows)), 0)
    return [row[chosen] for row in rows]
