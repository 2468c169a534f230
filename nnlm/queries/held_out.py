"""Which cases a model is scored on, and whether they are known to be held out from it."""

from typing import NamedTuple

import numpy as np

from nnlm.data.corpus import Corpus
from nnlm.data.dataset import Dataset
from nnlm.data.sources import SAMPLE, DataSource, is_text, load_dataset, located, source_name
from nnlm.data.text import Text
from nnlm.model.model import Model

_HELD_OUT = ("validation", "test")


class Material(NamedTuple):
    name: str
    parts: dict[str, tuple[Corpus, int]]  # each with the cases that it lost to unknown words
    train: Corpus | None  # known only if the parts are held out from it


def scoring_material(
    model: Model, data: DataSource, encoding: str | None, column: str | None
) -> Material:
    source = SAMPLE if data is None and model.data.get("name") == SAMPLE else located(data)
    if isinstance(source, Dataset) or not is_text(source):
        dataset = load_dataset(source, encoding=encoding, column=column)
        model.vocabulary.check_same_words(dataset.vocabulary, dataset.name)
        # Octave keeps no record, so its models are taken at their data set's word.
        is_from_octave = not model.data and model.seed is None
        if is_from_octave or _is_held_out(dataset, model):
            return _held_out(dataset, [0, 0], model)
        return _whole(dataset.name, Corpus.joined([dataset.train, dataset.valid, dataset.test]), 0)

    # The course's words are lower case, with punctuation apart, as `prose` makes them.
    usual = model.vocabulary.tokeniser.replace("lower", "prose")
    tokeniser = model.data.get("tokeniser") or model.settings.get("tokeniser") or usual
    text = Text(source, tokeniser, encoding=encoding, column=column)
    known = text.encode(model.vocabulary, break_at_rare=True)
    dataset = Dataset.of_text(source_name(source), model.vocabulary, known, hold_out=True)
    n = model.next_word_network().ngram_size
    everything, is_known = _with_unknown_words(text, model)
    if not _is_held_out(dataset, model):
        return _whole(dataset.name, known, everything.count_ngrams(n) - known.count_ngrams(n))
    starts = [len(dataset.train), len(known) - len(dataset.test)]  # counted in known words
    cuts = [*np.searchsorted(np.cumsum(is_known), starts, "right"), len(everything)]
    skipped = [
        everything.part(start, stop).count_ngrams(n) - part.count_ngrams(n)
        for part, start, stop in zip([dataset.valid, dataset.test], cuts, cuts[1:], strict=False)
    ]
    return _held_out(dataset, skipped, model)


def _is_held_out(dataset: Dataset, model: Model) -> bool:
    return dataset.fingerprint == model.data.get("fingerprint")


def _with_unknown_words(text: Text, model: Model) -> tuple[Corpus, np.ndarray]:
    """The whole text, and for each of its tokens whether the model knows it."""
    vocabulary, words = text.all_words(), set(model.vocab)
    corpus = text.encode(vocabulary, break_at_rare=True)
    return corpus, np.array([word in words for word in vocabulary.words], bool)[corpus.tokens]


def _held_out(dataset: Dataset, skipped: list[int], model: Model) -> Material:
    if "init_data" in model.data:  # the model that it started from may have learned these cases
        rest = Corpus.joined([dataset.valid, dataset.test])
        return _whole(f"the end of {dataset.name}", rest, sum(skipped))
    parts = zip([dataset.valid, dataset.test], skipped, strict=True)
    return Material(dataset.name, dict(zip(_HELD_OUT, parts, strict=True)), dataset.train)


def _whole(name: str, corpus: Corpus, skipped: int) -> Material:
    name = f"./{name}" if name.lower() in _HELD_OUT else name  # a file may be named `test`
    return Material(name, {name: (corpus, skipped)}, None)
