"""Which cases a model is scored on, and whether they are known to be held out from it."""

from typing import NamedTuple

import numpy as np

from nnlm.data.corpus import Corpus
from nnlm.data.dataset import Dataset, fingerprint_of
from nnlm.data.reading import NGRAMS
from nnlm.data.sources import DataSource, is_text, load_dataset, located, read_texts, source_name
from nnlm.data.splitting import Texts, boundaries_of, in_sentences
from nnlm.data.text import Text
from nnlm.model.model import Model
from nnlm.model.origins import given_splits, is_held_out, is_its_data, own_data, reading_of

_HELD_OUT = {"valid": "validation", "test": "test"}


class Cases(NamedTuple):
    corpus: Corpus
    written: Corpus | None = None  # under `ngrams`, its text with the unknown words still in it


class ScoredData(NamedTuple):
    name: str
    parts: dict[str, Cases]
    held_out: bool
    train: Corpus | None = None  # if it is at hand, and the parts are held out from it
    is_text: bool = True


def data_to_score(
    model: Model, data: DataSource, encoding: str | None, column: str | None
) -> ScoredData:
    source, reading = own_data(model) if data is None else located(data), reading_of(model)
    if isinstance(source, Dataset) or not is_text(source):
        dataset = load_dataset(source, encoding=encoding, column=column)
        model.vocabulary.check_same_words(dataset.vocabulary, dataset.name)
        if is_its_data(model, dataset):
            found = _own_splits(dataset, [Cases(dataset.valid), Cases(dataset.test)], model)
        else:
            everything = Corpus.joined([dataset.train, dataset.valid, dataset.test])
            found = _whole(dataset.name, Cases(everything))
        return found._replace(is_text=dataset.ngram_size is None)

    if data is None:
        encoding, column = encoding or reading.encoding, column or reading.column
    # The course's words are lower case, with punctuation apart, as `prose` makes them.
    tokeniser = reading.tokeniser or "prose"
    reading = reading._replace(tokeniser=tokeniser, encoding=encoding, column=column)
    texts = read_texts(source, reading)
    splits = texts.splits(model.vocabulary)
    dataset = Dataset(source_name(source), model.vocabulary, *splits, reading=reading)
    if is_its_data(model, dataset):
        written = _written_splits(texts, dataset) if reading.cases == NGRAMS else [None, None]
        return _own_splits(dataset, list(map(Cases, [dataset.valid, dataset.test], written)), model)
    if model.knows_sentences:
        corpus = in_sentences(texts.train, model.vocabulary, boundaries_of(model.vocabulary))
    else:
        corpus = texts.encoded(texts.train, model.vocabulary)
    part = Cases(corpus, _as_written(texts.train) if reading.cases == NGRAMS else None)
    if split := _given_split_of(model, corpus):
        return ScoredData(dataset.name, {_HELD_OUT[split]: part}, held_out=True)
    return _whole(dataset.name, part)


def _given_split_of(model: Model, corpus: Corpus) -> str | None:
    """The split that its run was given this very text for, if that was held out."""
    if model.history.valid_ce is None:
        return None
    fingerprint = fingerprint_of(model.vocabulary, corpus)
    splits = ["valid"] if model.history.test_ce is None else _HELD_OUT
    return next((s for s in splits if model.data.get(f"{s}_fingerprint") == fingerprint), None)


def _as_written(text: Text) -> Corpus:
    return text.encode(text.all_words(), break_at_rare=True)


def _written_splits(texts: Texts, dataset: Dataset) -> list[Corpus | None]:
    """The validation and test texts, with every word."""
    found = {name: _as_written(text) for name, text in texts.given.items()}
    everything = _as_written(texts.train)
    is_known = np.array([w in dataset.vocabulary.indices for w in texts.train.all_words().words])
    starts = [len(dataset.train), len(dataset.train) + len(dataset.valid)][: len(texts.cut_off)]
    known_so_far = np.cumsum(is_known[everything.tokens])
    cuts = [*np.searchsorted(known_so_far, starts, "right"), len(everything)]
    for name, start, stop in zip(texts.cut_off, cuts, cuts[1:], strict=False):
        found[name] = everything.part(start, stop)
    return [found.get(name) for name in _HELD_OUT]


def _own_splits(dataset: Dataset, parts: list[Cases], model: Model) -> ScoredData:
    if is_held_out(model, dataset):
        named = dict(zip(_HELD_OUT.values(), parts, strict=True))
        if dataset.test_repeats_validation:
            del named["test"]
        return ScoredData(dataset.name, named, held_out=True, train=dataset.train)
    written = [part.written for part in parts if part.written is not None]
    corpus = Corpus.joined([part.corpus for part in parts])
    both = Cases(corpus, Corpus.joined(written) if written else None)
    given = list(given_splits(model).values())
    if given and "valid" not in model.data:
        given.insert(0, f"the end of {dataset.name}")
    return _whole(" and ".join(given) or f"the end of {dataset.name}", both)


def _whole(name: str, part: Cases) -> ScoredData:
    name = f"./{name}" if name.lower() in _HELD_OUT.values() else name  # a file may be named `test`
    return ScoredData(name, {name: part}, held_out=False)
