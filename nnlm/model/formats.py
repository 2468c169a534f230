"""Which format a file name asks for, and whether a model can be written in it."""

from pathlib import Path

from nnlm.errors import NnlmError
from nnlm.files import course_structs, vector_files
from nnlm.files.reading import PathLike, first_bytes
from nnlm.model.network import Network
from nnlm.options import one_of

FORMAT_OF_EXTENSION = {
    ".h5": "nnlm",
    ".hdf5": "nnlm",
    ".mat": "octave",
    ".vec": "word2vec-text",
    ".bin": "word2vec-binary",
    ".txt": "glove",
    ".glove": "glove",
    ".tsv": "projector",
}
FORMATS = tuple(dict.fromkeys(FORMAT_OF_EXTENSION.values()))


def save_format(path: PathLike, network: Network | None, chosen: str | None = None) -> str:
    file_format = chosen or FORMAT_OF_EXTENSION.get(Path(path).suffix.lower())
    if file_format is None:
        raise NnlmError(
            f"Cannot write {path}: its name must end in {', '.join(FORMAT_OF_EXTENSION)}."
        )
    file_format = one_of("format", file_format, FORMATS)
    if file_format == "octave" and not (network and network.is_the_courses):
        raise NnlmError(
            f"Cannot write {path}: Octave's fprop computes only ngram with logistic units and "
            "softmax, and would misread this model. Save it as .h5, or its vectors as .vec."
        )
    return file_format


def check_replaceable(path: PathLike, file_format: str) -> None:
    """Data shares these extensions with models, so one slip of a name would destroy it."""
    if file_format == "octave" and course_structs.holds(path, course_structs.SPLITS):
        raise NnlmError(f"Cannot write {path}: it holds a data set. Use another name.")
    if Path(path).suffix.lower() in (".txt", ".tsv") and Path(path).is_file():
        head = first_bytes(path)
        if head and not vector_files.looks_like_vectors(head):
            raise NnlmError(f"Cannot write {path}: it holds text, not vectors. Use another name.")
