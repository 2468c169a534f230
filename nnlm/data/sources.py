"""From whatever a user names as data to a `Dataset`."""

import logging
import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from nnlm import matfile
from nnlm.data.dataset import SAMPLE_FINGERPRINT, Dataset
from nnlm.data.fetching import find_course_data
from nnlm.data.text import Paths, Text, TextSource
from nnlm.errors import NnlmError
from nnlm.files import course_structs
from nnlm.files.bundled import bundled
from nnlm.files.reading import first_bytes, split_variable
from nnlm.options import checked

DataSource = TextSource | Dataset | None
SAMPLE = "sample"
TOKEN_LISTS = "token lists"
DEFAULT_MIN_COUNT = 5


def located(data: DataSource) -> TextSource | Dataset:
    """`data` itself or, for None, the course's file."""
    if data is None:
        return find_course_data()
    return data if isinstance(data, Dataset) else text_source(data)


def text_source(data: TextSource) -> TextSource:
    """`data`, checked. A list of `Path` objects names several files."""
    if not isinstance(data, os.PathLike | Iterable):
        raise NnlmError(f"data must be a path, 'sample' or lists of tokens; got {data!r:.60}.")
    if isinstance(data, list | tuple) and data and all(isinstance(p, os.PathLike) for p in data):
        data = Paths(data)
    if "" in paths_of(data):
        raise NnlmError("The data's path is empty. Name a file or a folder.")
    if isinstance(data, Paths) and (other := [path for path in data if not is_text(path)]):
        raise NnlmError(f"Only texts can be read together, and {other[0]} is a data set.")
    return data


def paths_of(source: TextSource | Dataset) -> list[str]:
    """The files and folders that were named; none for data from Python."""
    if isinstance(source, Paths):
        return [os.fspath(path) for path in source]
    return [os.fspath(source)] if isinstance(source, str | os.PathLike) else []


def file_of(source: object) -> str:
    return str(bundled("data", "sample.mat")) if source == SAMPLE else str(source)


def source_name(source: TextSource) -> str:
    """What a model records: no folders, which are the user's own business."""
    return ", ".join(Path(os.path.abspath(p)).name for p in paths_of(source)) or TOKEN_LISTS


def is_text(source: TextSource | Dataset) -> bool:
    if isinstance(source, Dataset):
        return False
    if not isinstance(source, str | os.PathLike):
        return True
    path = split_variable(source)[0]
    if source == SAMPLE or path.suffix.lower() == ".mat":  # a broken one is not a corpus
        return False
    if path.exists() and not path.is_file():  # a folder, or a pipe that can be read only once
        return True
    return not matfile.recognises(first_bytes(path))


def load_dataset(
    data: DataSource = None,
    *,
    min_count: int | None = None,
    tokeniser: str | None = None,
    encoding: str | None = None,
    column: str | None = None,
    next_word: bool = True,
) -> Dataset:
    """Load the course's data (None), "sample", a file of Octave's, text, or lists of tokens.

    The keywords apply to text. For a `next_word` model it keeps its punctuation, breaks at rare
    words and holds out validation and test splits; for word2vec it does none of these.
    """
    source = located(data)
    if isinstance(source, Dataset) or not is_text(source):
        name = source.name if isinstance(source, Dataset) else source_name(source)
        given = {"tokeniser": tokeniser, "encoding": encoding, "column": column}
        for option, value in (given | {"min_count": None if min_count == 1 else min_count}).items():
            if value is not None:
                raise NnlmError(f"{option} applies to text; {name} has a fixed vocabulary.")
        if isinstance(source, Dataset):
            return source
        return _named_truly(Dataset.of_ngrams(name, *course_structs.read_data(file_of(source))))
    usual = "none" if not paths_of(source) else "prose" if next_word else "words"
    min_count = DEFAULT_MIN_COUNT if min_count is None else min_count
    min_count = checked("min_count", min_count, "int", at_least=1)
    text = Text(source, tokeniser or usual, encoding=encoding, column=column)
    vocabulary = text.vocabulary(min_count)
    corpus = text.encode(vocabulary, break_at_rare=next_word)
    return Dataset.of_text(source_name(source), vocabulary, corpus, next_word, min_count)


def _named_truly(dataset: Dataset) -> Dataset:
    """A copy of the sample must not pass for the course's data."""
    if dataset.fingerprint != SAMPLE_FINGERPRINT:
        return dataset
    if dataset.name not in (SAMPLE, "sample.mat"):
        logging.getLogger("nnlm").warning(
            f"{dataset.name} holds the made-up sample, and not the course's data."
        )
    return replace(dataset, name=SAMPLE)
