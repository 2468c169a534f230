"""How well a model predicts held-out text."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nnlm.data.corpus import Corpus
from nnlm.data.dataset import Dataset
from nnlm.data.sources import SAMPLE, DataSource, is_text, load_dataset, located, source_name
from nnlm.data.text import Text
from nnlm.errors import NnlmError
from nnlm.model.model import Model
from nnlm.model.scoring import Split, case_losses, context_keys
from nnlm.options import checked


class Score(NamedTuple):
    cases: int
    ce: float
    perplexity: float
    top_k: dict[int, float]  # the share of targets among the k likeliest words


def evaluate(
    model: Model, data: DataSource = None, ks: Sequence[int] = (1, 5, 10)
) -> dict[str, dict[str, Score]]:
    """Scores by split ("validation", "test"), then by contexts ("all", "seen", "unseen").

    A context is seen if the training split has it. Text other than what the model was trained
    on is scored whole, as "test".
    """
    network = model.next_word_network()
    ks = [checked("k", k, "int", at_least=1) for k in ks]
    dataset = _dataset_for(model, data)
    scores = {}
    for name, corpus in [("validation", dataset.valid), ("test", dataset.test)]:
        if not (split := Split(network, corpus)):
            continue
        losses, ranks = _losses_and_ranks(model, split)
        groups = {"all": np.ones(len(split), bool)}
        if len(dataset.train):
            seen = _seen_in(dataset.train, split, model)
            groups |= {"seen": seen, "unseen": ~seen}
        scores[name] = {
            group: _score(losses[cases], ranks[cases], ks)
            for group, cases in groups.items()
            if cases.any()
        }
    if not scores:
        raise NnlmError(f"{dataset.name}: it has no held-out n-gram of words that the model knows.")
    return scores


def _dataset_for(model: Model, data: DataSource) -> Dataset:
    source = SAMPLE if data is None and model.data.get("name") == SAMPLE else located(data)
    if isinstance(source, Dataset) or not is_text(source):
        dataset = load_dataset(source)
        model.vocabulary.check_same_words(dataset.vocabulary, dataset.name)
        return dataset
    # The course's words are lower case, with punctuation apart, as `prose` makes them.
    tokeniser = model.settings.get("tokeniser") or model.vocabulary.tokeniser.replace(
        "lower", "prose"
    )
    corpus = Text(source, tokeniser).encode(model.vocabulary, break_at_rare=True)
    dataset = Dataset.of_text(source_name(source), model.vocabulary, corpus, hold_out=True)
    if dataset.fingerprint == model.data.get("fingerprint"):
        return dataset
    return Dataset(dataset.name, model.vocabulary, corpus.part(0, 0), corpus.part(0, 0), corpus)


def _losses_and_ranks(model: Model, split: Split) -> tuple[np.ndarray, np.ndarray]:
    """For each case: its loss, and how many words `predict` would list before its target."""
    losses, ranks = [], []
    words, piece = np.arange(len(model.vocab)), max(1, 2**20 // len(model.vocab))
    for chunk in split.chunks(model.arrays):
        log_probs, rows, targets = split.score(model.arrays, chunk)
        chosen = log_probs[rows, targets]
        losses.append(case_losses(chosen))
        for start in range(0, len(rows), piece):
            at = slice(start, start + piece)
            rivals, own = log_probs[rows[at]], chosen[at, None]
            ranks.append(
                ((rivals > own) | (rivals == own) & (words < targets[at, None])).sum(axis=1)
            )
    return np.concatenate(losses), np.concatenate(ranks)


def _seen_in(train: Corpus, split: Split, model: Model) -> np.ndarray:
    keys = context_keys(split.contexts)
    seen = np.zeros(len(keys), bool)
    for block in model.next_word_network().blocks(train):
        contexts = train.part(*block).ngrams(split.contexts.shape[1] + 1)[:, :-1]
        seen |= np.isin(keys, context_keys(contexts))
    return seen[split.context_of]


def _score(losses: np.ndarray, ranks: np.ndarray, ks: Sequence[int]) -> Score:
    ce = float(losses.mean())
    return Score(len(losses), ce, math.exp(ce), {k: float((ranks < k).mean()) for k in ks})
