"""From whatever a user names as data to a `Dataset`."""

import os
from collections.abc import Iterable
from pathlib import Path

from nnlm import matfile
from nnlm.data.course_file import find_course_data
from nnlm.data.dataset import Dataset
from nnlm.data.text import Text, TextSource
from nnlm.errors import NnlmError
from nnlm.files import course_structs
from nnlm.files.bundled import bundled
from nnlm.files.reading import first_bytes, split_variable

DataSource = TextSource | Dataset | None
SAMPLE = "sample"
DEFAULT_MIN_COUNT = 5


def located(data: DataSource) -> TextSource | Dataset:
    """`data` itself or, for None, the course's file."""
    if not isinstance(data, os.PathLike | Iterable | Dataset | None):
        raise NnlmError(f"data must be a path, 'sample' or lists of tokens; got {data!r:.60}.")
    return find_course_data() if data is None else data


def file_of(source: object) -> str:
    return str(bundled("data", "sample.mat")) if source == SAMPLE else str(source)


def source_name(source: TextSource) -> str:
    """What a model records: no folders, which are the user's own business."""
    return Path(source).name if isinstance(source, str | os.PathLike) else "token lists"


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
    next_word: bool = True,
) -> Dataset:
    """Load the course's data (None), "sample", a file of Octave's, text, or lists of tokens.

    The keywords apply to text. For a `next_word` model it keeps its punctuation, breaks at rare
    words and holds out validation and test splits; for word2vec it does none of these.
    """
    source = located(data)
    if isinstance(source, Dataset):
        return source
    is_path = isinstance(source, str | os.PathLike)
    name = source_name(source)
    if is_text(source):
        usual = "none" if not is_path else "prose" if next_word else "words"
        text = Text(source, tokeniser or usual)
        vocabulary = text.vocabulary(min_count or DEFAULT_MIN_COUNT)
        corpus = text.encode(vocabulary, break_at_rare=next_word)
        return Dataset.of_text(name, vocabulary, corpus, hold_out=next_word)
    if tokeniser or (min_count or 1) > 1:
        raise NnlmError(f"min_count and tokeniser apply to text; {name} has a fixed vocabulary.")
    return Dataset.of_ngrams(name, *course_structs.read_data(file_of(source)))
