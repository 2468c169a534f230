"""What a model learned from: where that data is, how it was read, and what was held out."""

import itertools
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from nnlm.data.dataset import COURSE_FINGERPRINT, PUBLISHED, SAMPLE_FINGERPRINT, Dataset
from nnlm.data.fetching import course_data_paths, find_course_data
from nnlm.data.reading import NGRAMS, SENTENCES, Reading, recorded_reading
from nnlm.data.sources import NAMES_FROM_PYTHON, SAMPLE, Source, Splits, is_text, read_dataset
from nnlm.data.text import Paths, TextSource
from nnlm.errors import NnlmError
from nnlm.model.model import Model


def is_its_data(model: Model, dataset: Dataset) -> bool:
    """Octave keeps no record, so for its models the words must tell."""
    if "fingerprint" in model.data:
        return model.data["fingerprint"] == dataset.fingerprint
    has_its_words = model.vocab == dataset.vocabulary.words
    return model.network is not None and dataset.ngram_size is not None and has_its_words


def is_held_out(model: Model, dataset: Dataset) -> bool:
    """Whether the model is known not to have learned this data's validation and test cases.

    The log, the history, `evaluate` and sweeps all follow this one answer.
    """
    if not is_its_data(model, dataset) or dataset.repeated_splits:
        return False
    if "fingerprint" not in model.data:  # the same words may have been split in another way
        return dataset.fingerprint in PUBLISHED
    return model.data.get("init_data", "same") == "same"  # and so held out from its start too


def reading_of(model: Model) -> Reading:
    """How the model's text was read. The options are None where it had no text."""
    reading = recorded_reading(model.data, model.settings)
    if not model.is_next_word:
        return reading
    return reading._replace(cases=SENTENCES if model.knows_sentences else NGRAMS)


def read_as_by(model: Model, source: Source) -> Dataset:
    """The data set that the model's run made of this source, whatever the defaults are now."""
    reading = reading_of(model) if is_text(source) else Reading()
    return read_dataset(source, reading, model.is_next_word, lambda t: t.dataset(model.vocabulary))


def given_splits(model: Model) -> dict[str, str]:
    """The names of the held-out texts that its run was given, by "valid" and "test"."""
    return {split: model.data[split] for split in ("valid", "test") if split in model.data}


def own_data(model: Model) -> Source:
    """The data to use when none is named: the model's own, which is found by its content."""
    if model.network is None:  # word vectors say nothing of their text
        return find_course_data()
    for source in _candidates(model):
        with suppress(NnlmError):
            if is_its_data(model, read_as_by(model, source)):
                return source
    name = model.data.get("name")
    if name is None:
        cause = "This model does not record its data, and the course's was not found or has other "
        cause += "words."
    elif name in NAMES_FROM_PYTHON:
        cause = "This model learned from strings or lists of tokens in Python."
    else:
        cause = f"This model learned from {name}. It records no folder, and no file of that name "
        cause += "in the current one has the same content."
    advice = "Name the data with --data (data= in Python)"
    if splits := given_splits(model):
        names = " and ".join(splits.values())
        advice = f"Its held-out text was {names}, which must be there too. {advice}"
    if model.data.get("fingerprint") in (None, COURSE_FINGERPRINT):
        advice += ", or run `nnlm fetch` for the course's"
    raise NnlmError(f"{cause} {advice}.")


def _candidates(model: Model) -> Iterator[Source]:
    if model.source is not None:
        yield model.source
    fingerprint = model.data.get("fingerprint")
    if fingerprint == SAMPLE_FINGERPRINT:
        yield SAMPLE
    splits = given_splits(model)
    places = (_here(model.data.get(key, "")) for key in ("name", *splits))
    for train, *held_out in itertools.product(*places):
        yield Splits(train, dict(zip(splits, held_out, strict=True))) if splits else train
    for path in course_data_paths():  # $NNLM_DATA may name other data than the course's
        if fingerprint in (None, COURSE_FINGERPRINT) or Path(path).name == model.data.get("name"):
            yield path
    if fingerprint is None:
        yield SAMPLE


def _here(name: str) -> Iterator[TextSource]:
    """What a recorded name may mean in this folder. Several files are recorded as "a, b"."""
    for names in dict.fromkeys([(name,), tuple(name.split(", "))]):
        if all(n == Path(n).name and (os.path.isfile(n) or os.path.isdir(n)) for n in names):
            yield Paths(names) if len(names) > 1 else names[0]
