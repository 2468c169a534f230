"""Which format a file name asks for, and whether a model can be written in it."""

from collections.abc import Sequence
from pathlib import Path

from nnlm.errors import NnlmError
from nnlm.files import course_structs, vector_export
from nnlm.files.archive import ARCHIVE
from nnlm.files.reading import PathLike
from nnlm.files.writing import check_output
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
    file_format = FORMAT_OF_EXTENSION.get(Path(path).suffix.lower()) if chosen is None else chosen
    if file_format is None:
        endings = ", ".join(FORMAT_OF_EXTENSION)
        raise NnlmError(f"Cannot write {path or 'a file'}: its name must end in {endings}.")
    file_format = one_of("format", file_format, FORMATS)
    if file_format == "octave" and not (network and network.is_the_courses):
        raise NnlmError(
            f"Cannot write {path}: Octave's fprop computes only ngram with logistic units and "
            "softmax, and would misread this model. Save it as .h5, or its vectors as .vec. "
            "On text, the preset `course` trains a model that Octave can read."
        )
    return file_format


def check_model_output(
    path: PathLike,
    file_format: str,
    overwrite: bool,
    *inputs: object,
    words: Sequence[str] | None = None,
) -> None:
    """Fail before any work if `Model.save` would refuse a file, as far as `words` are known."""
    kinds = {"nnlm": ARCHIVE, "octave": course_structs.MODEL}
    outputs = (
        {path: kinds[file_format]}
        if file_format in kinds
        else vector_export.outputs(path, file_format, words)
    )
    for file, kind in outputs.items():
        check_output(file, kind, overwrite, *inputs)
