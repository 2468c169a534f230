"""The course's two structs, `data` and `model`, in any file that Octave or MATLAB saved.

This is where Octave's orientation and 1-based indices become ours.
"""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import numpy as np

from nnlm import matfile
from nnlm.errors import NnlmError
from nnlm.files import octave_arrays
from nnlm.files.octave_arrays import WEIGHTS, as_cell, as_matrix, checked_weights, size_text
from nnlm.files.reading import PathLike, first_bytes, split_variable
from nnlm.files.writing import FileKind, atomic_write

COURSE_SHA256 = "f2b61a9bd832206f51358c404cc0442c0e3add11fadc2bd8cdbfaece3406cf5c"  # its data.mat
SPLITS = ("trainData", "validData", "testData")


class NothingFoundError(NnlmError):
    """The file is sound, but holds no struct of the kind that was asked for."""


class SavedModel(NamedTuple):
    words: list[str]
    weights: dict[str, np.ndarray]
    seed: int | None = None  # this and `data` are known only if we wrote the file
    data: Mapping[str, str] = {}  # what it learned from, as in `Model.data`
    counts: np.ndarray | None = None  # of the words; `score` needs that of <unk>


def read_data(path: PathLike) -> tuple[list[str], list[np.ndarray]]:
    """The words, and the three splits with one 0-based n-gram a row."""
    with _struct_with(path, (*SPLITS, "vocab"), "data set") as (struct, _):
        return data_from_struct(struct)


def read_model(path: PathLike) -> SavedModel:
    with _struct_with(path, (*WEIGHTS, "vocab"), "model") as (struct, variables):
        words = _words(struct["vocab"])
        weights = checked_weights(struct)
        if len(words) != len(weights["output_bias"]):
            rows = len(weights["output_bias"])
            raise NnlmError(f"vocab has {len(words)} words, but the weights are for {rows}.")
        if struct is not variables.get("model"):  # our notes are about that variable alone
            return SavedModel(words, weights)
        seed = np.ravel(variables.get("nnlm_seed", []))
        notes = variables.get("nnlm_data")
        has_seed = seed.dtype.kind == "f" and seed.size == 1 and np.isfinite(seed[0])
        fields = notes.items() if isinstance(notes, dict) else ()
        data = {name: text for name, text in fields if isinstance(text, str)}
        counts = np.ravel(variables.get("nnlm_counts", []))
        has_counts = counts.dtype == np.int64 and len(counts) == len(words)
        saved = SavedModel(words, weights, int(seed[0]) if has_seed else None, data)
        return saved._replace(counts=counts) if has_counts else saved


def read_bare_weights(path: PathLike) -> dict[str, np.ndarray]:
    """The five parameters alone, as a Python port saves them with `np.savez` or `savemat`."""
    import zipfile

    arrays: dict[str, Any] = {}
    if not first_bytes(split_variable(path)[0]).startswith(b"PK"):
        with suppress(NothingFoundError), _struct_with(path, WEIGHTS, "model") as (struct, _):
            return checked_weights(struct)
        arrays = matfile.read(path)
    else:
        with suppress(zipfile.BadZipFile), np.load(path, allow_pickle=False) as file:
            for name in file:
                with suppress(ValueError, EOFError):  # such as a vocabulary of Python objects
                    arrays[name] = file[name]
    weights = {n: a for n, a in arrays.items() if isinstance(a, np.ndarray) and a.dtype.kind == "f"}
    try:
        return checked_weights(_known_by_shape(weights))
    except NnlmError as error:
        raise NnlmError(f"{path}: {error}") from error


def _known_by_shape(arrays: dict[str, np.ndarray]) -> Mapping[str, np.ndarray]:
    """Only where the shapes leave a choice do the course's names, or else its order, decide."""
    matches = list(itertools.islice(octave_arrays.matches_by_shape(arrays), 2))
    if len(matches) == 1:
        return octave_arrays.matched_weights(arrays, matches[0])
    for names in (WEIGHTS, [f"arr_{i}" for i in range(len(WEIGHTS))]):  # np.savez(file, E, W1, ...)
        if arrays.keys() >= set(names):
            return {ours: arrays[theirs] for ours, theirs in zip(WEIGHTS, names, strict=True)}
    shapes = ", ".join(f"{name} is {size_text(array)}" for name, array in arrays.items()) or "none"
    raise NnlmError(
        f"its shapes do not tell which arrays are the five weights ({shapes[:300]}). Save them "
        f"under the course's names: {', '.join(WEIGHTS)}."
    )


def _is_data_alone(path: PathLike) -> bool:
    import hashlib

    variables = matfile.read(path)
    first, *others = variables.values()
    fields = first if isinstance(first, dict) and not others else variables
    with open(path, "rb") as file:
        is_the_courses = hashlib.file_digest(file, "sha256").hexdigest() == COURSE_SHA256
    return set(fields) == {*SPLITS, "vocab"} and not is_the_courses


def _is_our_model(path: PathLike) -> bool:
    """One that Octave saved is the user's own work, and may have taken hours."""
    is_ours = b"written by nnlm" in first_bytes(path)[:116]
    return is_ours and {name for name in matfile.read(path) if name[:5] != "nnlm_"} == {"model"}


DATA = FileKind("a data set alone, other than the course's own", _is_data_alone)
MODEL = FileKind("a model that nnlm wrote", _is_our_model)


def write_data(
    path: PathLike, words: Sequence[str], splits: Sequence[np.ndarray], overwrite: bool = False
) -> None:
    matrices = dict(zip(SPLITS, (grams.T.astype(np.int32) + 1 for grams in splits), strict=True))
    with atomic_write(path, DATA, overwrite) as file:
        matfile.write(file, {"data": {**matrices, "vocab": as_cell(words)}})


def write_model(path: PathLike, model: SavedModel, overwrite: bool = False) -> None:
    matrices = {name: as_matrix(model.weights[name]).astype(np.float64) for name in WEIGHTS}
    variables: dict[str, Any] = {"model": {**matrices, "vocab": as_cell(model.words)}}
    if model.seed is not None:
        variables["nnlm_seed"] = np.array([[float(model.seed)]])
    if model.data:
        variables["nnlm_data"] = dict(model.data)
    if model.counts is not None:
        variables["nnlm_counts"] = as_matrix(model.counts.astype(np.int64))
    with atomic_write(path, MODEL, overwrite) as file:
        matfile.write(file, variables)


def data_from_struct(struct: Mapping[str, Any]) -> tuple[list[str], list[np.ndarray]]:
    words = _words(struct["vocab"])
    matrices = [octave_arrays.numeric(name, struct[name]) for name in SPLITS]
    n = 4 if 4 in matrices[0].shape else min(matrices[0].shape)
    if n < 2 or matrices[0].size == 0:
        raise NnlmError(f"trainData is {size_text(matrices[0])}, so it holds no n-grams.")
    splits = []
    for name, matrix in zip(SPLITS, matrices, strict=True):
        if matrix.size and n not in matrix.shape:
            raise NnlmError(f"{name} is {size_text(matrix)}, but trainData holds {n}-grams.")
        grams = matrix.T if len(matrix) == n else matrix  # the course's README says N x 4
        splits.append(octave_arrays.zero_based(name, grams.reshape(-1, n), len(words)))
    return words, splits


def _words(cell: Any) -> list[str]:
    is_vector = isinstance(cell, np.ndarray) and cell.size in cell.shape
    if not is_vector or not all(isinstance(word, str) for word in cell.flat):
        raise NnlmError("vocab must be a 1 x V cell of strings.")
    words = list(cell.flat)
    if len(set(words)) < len(words):
        raise NnlmError(f"vocab repeats the word {Counter(words).most_common(1)[0][0]!r}.")
    return words


@contextmanager
def _struct_with(
    path: PathLike, fields: Sequence[str], what: str
) -> Iterator[tuple[Mapping[str, Any], Mapping[str, Any]]]:
    """The one struct with these fields, whatever its name, and all of the file's variables."""
    file, chosen = split_variable(path)
    variables: Mapping[str, Any] = matfile.read(file)
    structs = {name: value for name, value in variables.items() if isinstance(value, dict)}
    if chosen and chosen not in structs:
        held = ", ".join(structs) or "none"
        raise NnlmError(f"{file}: there is no struct named {chosen}. Its structs: {held}.")
    places = {chosen: structs[chosen]} if chosen else {**structs, "the file": variables}
    missing = {name: [f for f in fields if f not in place] for name, place in places.items()}
    complete = [name for name in places if not missing[name]]
    if len(complete) > 1:
        raise NnlmError(
            f"{file}: there is more than one {what}: "
            f"{' and '.join(complete).replace('the file', 'loose variables')}. "
            f"Choose one by writing {file}:{complete[0]}"
        )
    if not complete:
        closest = min(places, key=lambda name: len(missing[name]))
        if set(fields) - {"vocab"} <= set(missing[closest]):
            raise NothingFoundError(f"{file}: there is no {what} here: nothing has {fields[0]}.")
        raise NnlmError(f"{file}: {closest} is missing the field {', '.join(missing[closest])}.")
    try:
        yield places[complete[0]], variables
    except NnlmError as error:
        raise NnlmError(f"{file}: {error}") from error
