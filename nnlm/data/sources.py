"""From whatever a user names as data to a `Dataset`."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

from nnlm import matfile
from nnlm.data.dataset import SAMPLE_FINGERPRINT, Dataset
from nnlm.data.fetching import find_course_data
from nnlm.data.from_python import Sentences
from nnlm.data.reading import CASES, OPTIONS, SENTENCES, Reading
from nnlm.data.splitting import Texts
from nnlm.data.text import Paths, Text, TextSource, opened
from nnlm.data.vocabulary import END, START
from nnlm.errors import NnlmError, log
from nnlm.files import course_structs
from nnlm.files.bundled import bundled
from nnlm.files.corpus_files import holds_table
from nnlm.files.reading import first_bytes, split_variable
from nnlm.options import checked, one_of


@dataclass(frozen=True)
class Splits:
    """Training text, with validation or test text of the user's own."""

    train: TextSource
    given: Mapping[str, TextSource]  # by "valid" and "test"


Source = TextSource | Splits | Dataset
DataSource = Source | None
Address = str | list[str] | dict[str, Any] | None
SAMPLE = "sample"
FROM_PYTHON = "text from Python"
NAMES_FROM_PYTHON = (FROM_PYTHON, "token lists")  # as models record it; before format 5, the second
DEFAULT_MIN_COUNT = 5


def located(data: DataSource) -> Source:
    """`data` itself or, for None, the course's file."""
    if data is None:
        return find_course_data()
    return data if isinstance(data, Dataset | Splits) else text_source(data)


def with_splits(data: DataSource, valid: TextSource | None, test: TextSource | None) -> DataSource:
    """`data` with these held-out texts, in place of any that it had."""
    given = {name: text for name, text in [("valid", valid), ("test", test)] if text is not None}
    if not given:
        return data
    if data is None or isinstance(data, Dataset) or not is_text(source := located(data)):
        raise NnlmError(
            f"{next(iter(given))} goes with training text, which data must name. A data set has "
            "its own validation and test splits."
        )
    given = {name: text_source(text) for name, text in given.items()}
    for name, text in given.items():
        if not is_text(text):
            raise NnlmError(f"{name} must be text, and {source_name(text)} is a data set.")
    if isinstance(source, Splits):
        return Splits(source.train, {**source.given, **given})
    return Splits(text_source(source), given)  # type: ignore[arg-type]


def text_source(data: TextSource) -> TextSource:
    """`data`, checked. A list of `Path` objects names several files."""
    if not isinstance(data, os.PathLike | Iterable):
        raise NnlmError(
            f"data must be a path, 'sample', strings or lists of tokens; got {data!r:.60}."
        )
    if isinstance(data, list | tuple) and data and all(isinstance(p, os.PathLike) for p in data):
        data = Paths(data)
    if "" in paths_of(data):
        raise NnlmError("The data's path is empty. Name a file or a folder.")
    if isinstance(data, Paths) and (other := [path for path in data if not is_text(path)]):
        raise NnlmError(f"Only texts can be read together, and {other[0]} is a data set.")
    return data


def paths_of(source: DataSource) -> list[str]:
    """The files and folders that were named; none for data from Python."""
    if isinstance(source, Splits):
        return [path for text in (source.train, *source.given.values()) for path in paths_of(text)]
    if isinstance(source, Paths):
        return [os.fspath(path) for path in source]
    return [os.fspath(source)] if isinstance(source, str | os.PathLike) else []


def address_of(source: Source) -> Address:
    """Absolute paths, as plain data, by which to find it again; None for data from Python."""
    if isinstance(source, Splits):
        texts = {"train": source.train, **source.given}
        return {name: address_of(text) for name, text in texts.items()}
    paths = [path if source == SAMPLE else os.path.abspath(path) for path in paths_of(source)]
    return paths[0] if len(paths) == 1 else paths or None


def source_at(address: Address, train: DataSource = None) -> DataSource:
    """The reverse of `address_of`. `train`, if given, takes the place of the training text."""
    if not isinstance(address, dict):
        if train is not None:
            return train
        return Paths(address) if isinstance(address, list) else address
    if isinstance(train, Dataset):
        return train
    valid, test = (cast(TextSource | None, source_at(address.get(n))) for n in ("valid", "test"))
    train = source_at(address["train"], train)
    return None if train is None else with_splits(train, valid, test)


def file_of(source: object) -> str:
    return str(bundled("data", "sample.mat")) if source == SAMPLE else str(source)


def source_name(source: Source) -> str:
    """What a model records: no folders, which are the user's own business."""
    if isinstance(source, Splits):
        return source_name(source.train)
    return ", ".join(Path(os.path.abspath(p)).name for p in paths_of(source)) or FROM_PYTHON


def is_text(source: Source) -> bool:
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


def is_running_text(source: Source) -> bool:
    """Text, even if it has been read already."""
    return not source.ngram_size if isinstance(source, Dataset) else is_text(source)


def load_dataset(
    data: DataSource = None,
    *,
    valid: TextSource | None = None,
    test: TextSource | None = None,
    min_count: int | None = None,
    tokeniser: str | None = None,
    encoding: str | None = None,
    column: str | None = None,
    cases: str | None = None,
    lines: str | None = None,
    next_word: bool = True,
) -> Dataset:
    """Load the course's data (None), "sample", a file of Octave's, or text in any form.

    The keywords apply to text, and mean what they do in `train`. For a `next_word` model the text
    keeps its punctuation, and has validation and test splits: `valid` and `test`, or some lines.
    """
    reading = Reading(min_count, tokeniser, encoding, column, cases, lines)
    return read_dataset(located(with_splits(data, valid, test)), reading, next_word)


def read_dataset(
    source: Source,
    reading: Reading,
    next_word: bool,
    encode: Callable[[Texts], Dataset] = Texts.dataset,
) -> Dataset:
    """`encode` chooses the vocabulary of a text."""
    if isinstance(source, Dataset) or not is_text(source):
        name = source.name if isinstance(source, Dataset) else source_name(source)
        for option, value in zip(OPTIONS, reading, strict=False):
            if value is not None and (option, value) != ("min_count", 1):
                raise NnlmError(f"{option} applies to text; {name} has a fixed vocabulary.")
        if isinstance(source, Dataset):
            return source
        return _named_truly(Dataset.of_ngrams(name, *course_structs.read_data(file_of(source))))
    return encode(read_texts(source, reading, next_word))


def read_texts(source: TextSource | Splits, reading: Reading, next_word: bool) -> Texts:
    """`column` applies to those of the texts that are tables. With none, it is an error."""
    train, given = _unpacked(source)
    training_text = opened(train)
    are_tokens = isinstance(training_text, Sentences) and not training_text.are_strings
    reading = _with_defaults(reading, next_word, are_tokens)
    has_table = reading.column and holds_table(paths_of(source))
    markers = [START, END] if reading.cases == SENTENCES else [START]

    def read(text: Paths | Sentences) -> Text:
        own = reading
        if paths_of(source) and isinstance(text, Sentences):  # beside files
            own = reading._replace(encoding=None, column=None)
        elif has_table and isinstance(text, Paths) and not holds_table(text):
            own = reading._replace(column=None)
        return Text(text, own, markers if reading.edition >= 4 else ())

    held_out = {name: read(opened(text)) for name, text in given.items()}  # faults show at once
    names = {name: source_name(text) for name, text in given.items()}
    return Texts(source_name(train), read(training_text), held_out, names, reading)


def _with_defaults(reading: Reading, next_word: bool, are_tokens: bool) -> Reading:
    if reading.cases and not next_word:
        raise NnlmError(
            "cases is for a model that predicts the next word, which word2vec does not."
        )
    usual_tokeniser = "prose" if next_word else "words"
    return reading._replace(
        min_count=checked("min_count", reading.min_count, "int", DEFAULT_MIN_COUNT, at_least=1),
        tokeniser=reading.tokeniser or ("none" if are_tokens else usual_tokeniser),
        cases=one_of("cases", reading.cases or SENTENCES, CASES) if next_word else None,
    )


def _unpacked(source: TextSource | Splits) -> tuple[TextSource, Mapping[str, TextSource]]:
    return (source.train, source.given) if isinstance(source, Splits) else (source, {})


def _named_truly(dataset: Dataset) -> Dataset:
    """A copy of the sample must not pass for the course's data."""
    if dataset.fingerprint != SAMPLE_FINGERPRINT:
        return dataset
    if dataset.name not in (SAMPLE, "sample.mat"):
        log.warning(f"{dataset.name} holds the made-up sample, and not the course's data.")
    return replace(dataset, name=SAMPLE)
