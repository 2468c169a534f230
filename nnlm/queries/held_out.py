"""Which cases a model is scored on, and whether they are known to be held out from it."""

from typing import NamedTuple

import numpy as np

from nnlm.data.corpus import Corpus
from nnlm.data.dataset import Dataset
from nnlm.data.sources import DataSource, is_text, load_dataset, located, source_name
from nnlm.data.text import Text
from nnlm.model.model import Model
from nnlm.model.origins import is_held_out, is_its_data, own_data, reading_of

_HELD_OUT = ("validation", "test")


class Material(NamedTuple):
    name: str
    parts: dict[str, tuple[Corpus, int]]  # each with the cases that it lost to unknown words
    train: Corpus | None  # known only if the parts are held out from it


def scoring_material(
    model: Model, data: DataSource, encoding: str | None, column: str | None
) -> Material:
    source, reading = own_data(model) if data is None else located(data), reading_of(model)
    if isinstance(source, Dataset) or not is_text(source):
        dataset = load_dataset(source, encoding=encoding, column=column)
        model.vocabulary.check_same_words(dataset.vocabulary, dataset.name)
        if is_its_data(model, dataset):
            return _own_splits(dataset, [0, 0], model)
        return _whole(dataset.name, Corpus.joined([dataset.train, dataset.valid, dataset.test]), 0)

    if data is None:
        encoding, column = encoding or reading["encoding"], column or reading["column"]
    # The course's words are lower case, with punctuation apart, as `prose` makes them.
    text = Text(source, reading["tokeniser"] or "prose", encoding=encoding, column=column)
    known = text.encode(model.vocabulary, break_at_rare=True)
    dataset = Dataset.of_text(source_name(source), model.vocabulary, known, hold_out=True)
    n = model.next_word_network().ngram_size
    everything, is_known = _with_unknown_words(text, model)
    if not is_its_data(model, dataset):
        return _whole(dataset.name, known, everything.count_ngrams(n) - known.count_ngrams(n))
    starts = [len(dataset.train), len(known) - len(dataset.test)]  # counted in known words
    cuts = [*np.searchsorted(np.cumsum(is_known), starts, "right"), len(everything)]
    skipped = [
        everything.part(start, stop).count_ngrams(n) - part.count_ngrams(n)
        for part, start, stop in zip([dataset.valid, dataset.test], cuts, cuts[1:], strict=False)
    ]
    return _own_splits(dataset, skipped, model)


def _with_unknown_words(text: Text, model: Model) -> tuple[Corpus, np.ndarray]:
    """The whole text, and for each of its tokens whether the model knows it."""
    vocabulary, words = text.all_words(), set(model.vocab)
    corpus = text.encode(vocabulary, break_at_rare=True)
    return corpus, np.array([word in words for word in vocabulary.words], bool)[corpus.tokens]


def _own_splits(dataset: Dataset, skipped: list[int], model: Model) -> Material:
    if not is_held_out(model, dataset):
        rest = Corpus.joined([dataset.valid, dataset.test])
        return _whole(f"the end of {dataset.name}", rest, sum(skipped))
    parts = zip([dataset.valid, dataset.test], skipped, strict=True)
    return Material(dataset.name, dict(zip(_HELD_OUT, parts, strict=True)), dataset.train)


def _whole(name: str, corpus: Corpus, skipped: int) -> Material:
    name = f"./{name}" if name.lower() in _HELD_OUT else name  # a file may be named `test`
    return Material(name, {name: (corpus, skipped)}, None)
