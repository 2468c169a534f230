"""Which cases a model is scored on, and whether they are known to be held out from it."""

from typing import NamedTuple

from nnlm.data.corpus import Corpus
from nnlm.data.dataset import Dataset, fingerprint_of
from nnlm.data.sources import DataSource, is_text, load_dataset, located, read_texts
from nnlm.data.splitting import boundaries_of, in_sentences
from nnlm.model.model import Model
from nnlm.model.origins import given_splits, is_held_out, is_its_data, own_data, reading_of

_HELD_OUT = {"valid": "validation", "test": "test"}


class ScoredData(NamedTuple):
    name: str
    parts: dict[str, Corpus]
    held_out: bool
    train: Corpus | None = None  # if it is at hand, and the parts are held out from it
    is_text: bool = True
    words: int | None = None  # of a text that is scored whole, with those that the model lacks


def data_to_score(
    model: Model, data: DataSource, encoding: str | None, column: str | None
) -> ScoredData:
    source = own_data(model) if data is None else located(data)
    reading = reading_of(model)
    if isinstance(source, Dataset) or not is_text(source):
        dataset = load_dataset(source, encoding=encoding, column=column)
        model.vocabulary.check_same_words(dataset.vocabulary, dataset.name)
        if is_its_data(model, dataset):
            found = _own_splits(dataset, model)
        else:
            everything = Corpus.joined([dataset.train, dataset.valid, dataset.test])
            found = _whole(dataset.name, everything)
        return found._replace(is_text=dataset.ngram_size is None)

    if data is None:
        encoding = encoding or reading.encoding
        column = column or reading.column
    # The course's words are lower case, with punctuation apart, as `prose` makes them.
    tokeniser = reading.tokeniser or "prose"
    reading = reading._replace(tokeniser=tokeniser, encoding=encoding, column=column)
    texts = read_texts(source, reading, next_word=True)
    dataset = texts.dataset(model.vocabulary)
    if is_its_data(model, dataset):
        return _own_splits(dataset, model)
    if model.knows_sentences:
        corpus = in_sentences(texts.whole, model.vocabulary, boundaries_of(model.vocabulary))
    else:
        corpus = texts.encoded(texts.whole, model.vocabulary)
    found = _whole(dataset.name, corpus)
    if split := _given_split_of(model, corpus):
        found = ScoredData(dataset.name, {_HELD_OUT[split]: corpus}, held_out=True)
    return found._replace(words=texts.whole.length)


def _given_split_of(model: Model, corpus: Corpus) -> str | None:
    """The split that its run was given this very text for, if that was held out."""
    if model.history.valid_ce is None:
        return None
    fingerprint = fingerprint_of(model.vocabulary, corpus)
    splits = ["valid"] if model.history.test_ce is None else _HELD_OUT
    return next((s for s in splits if model.data.get(f"{s}_fingerprint") == fingerprint), None)


def _own_splits(dataset: Dataset, model: Model) -> ScoredData:
    parts = [dataset.valid, dataset.test]
    if is_held_out(model, dataset):
        named = dict(zip(_HELD_OUT.values(), parts, strict=True))
        if dataset.test_repeats_validation:
            del named["test"]
        return ScoredData(dataset.name, named, held_out=True, train=dataset.train)
    given = list(given_splits(model).values())
    if given and "valid" not in model.data:
        given.insert(0, f"part of {dataset.name}")
    return _whole(" and ".join(given) or f"part of {dataset.name}", Corpus.joined(parts))


def _whole(name: str, part: Corpus) -> ScoredData:
    name = f"./{name}" if name.lower() in _HELD_OUT.values() else name  # a file may be named `test`
    return ScoredData(name, {name: part}, held_out=False)
