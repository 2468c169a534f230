"""How well a model predicts text."""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np

from nnlm import cores
from nnlm.data.corpus import Corpus
from nnlm.data.repeats import found_among, hashed_rows
from nnlm.data.sources import SAMPLE, DataSource
from nnlm.data.vocabulary import UNKNOWN
from nnlm.display import Displayed, Table
from nnlm.errors import NnlmError
from nnlm.model.history import CE_MEANING
from nnlm.model.model import Model
from nnlm.model.scoring import Split, case_losses, on_the_cores
from nnlm.options import checked
from nnlm.queries.held_out import ScoredData, data_to_score
from nnlm.training.progress import new_bar

_WORTH_SEARCHING = 5e7  # cases times words; a layer's search may need Numba, which is slow to load
_TOP_K_MEANING = "top-k is the share of cases whose right word is among the model's k likeliest."
_SEEN_MEANING = "A context, the words before the right one, is seen if the training text has it."


class Score(NamedTuple):
    cases: int
    ce: float
    perplexity: float
    top_k: dict[int, float]  # the share of targets among the k likeliest words


class Evaluation(Displayed, dict[str, dict[str, Score]]):
    """Scores by split, then by contexts ("all", "seen", "unseen")."""

    def __init__(self, data_name: str, held_out: bool) -> None:
        self.data_name = data_name
        self.held_out = held_out  # whether the model is known not to have trained on these cases
        self.unknown: dict[str, int] = {}  # by split: words that were read as <unk>
        self._notes = ["The data is the made-up sample."] if data_name == SAMPLE else []

    def account_for(self, name: str, found: ScoredData, model: Model) -> None:
        """Say what became of each word of a split."""
        n = model.next_word_network().ngram_size
        corpus = found.parts[name]
        cases = corpus.count_ngrams(n)
        self.unknown[name] = 0
        if corpus.boundary is not None:
            ends = np.count_nonzero(corpus.tokens == corpus.boundary)
            unknown = int(np.count_nonzero(corpus.tokens == model.vocabulary.indices[UNKNOWN]))
            self.unknown[name] = unknown
            self._notes.append(
                f"{name}: scored all {cases - ends:,} words and {ends:,} ends of sentences; "
                f"{unknown:,} words were read as {UNKNOWN}."
            )
        elif found.is_text:
            among = f" of {found.words:,}" if found.words else ""
            self._notes.append(
                f"{name}: scored only {cases:,}{among} words, those that end a {n}-gram of known "
                "words inside a line."
            )
        if not self.held_out:
            self._notes.append(
                f"{name} is not known to be held out: the model may have learned it."
            )

    def _tables(self) -> list[Table]:
        rows = [
            [split, contexts, f"{score.cases:,}", score.ce, score.perplexity, *score.top_k.values()]
            for split, groups in self.items()
            for contexts, score in groups.items()
        ]
        header = ["split" if self.held_out else "data", "contexts", "cases", "CE", "perplexity"]
        header += [f"top-{k}" for groups in list(self.values())[:1] for k in groups["all"].top_k]
        notes = [*self._notes, CE_MEANING, _TOP_K_MEANING]
        if any(len(groups) > 1 for groups in self.values()):
            notes.append(_SEEN_MEANING)
        return [Table(header, rows, text_columns=2, notes=notes)]


def evaluate(
    model: Model,
    data: DataSource = None,
    ks: Sequence[int] = (1, 5, 10),
    *,
    encoding: str | None = None,
    column: str | None = None,
    progress: bool = False,
) -> Evaluation:
    """Cross entropy, perplexity and top-k accuracy: `evaluate(model)["test"]["all"].ce`.

    The model's own data, which is the default, gives "validation" and "test" if those are known to
    be held out. There, a context is "seen" if the training split has it. Any other data is scored
    whole, under its own name. `progress` shows a bar.
    """
    network = model.next_word_network()
    ks = [checked("k", k, "int", at_least=1) for k in ks]
    found = data_to_score(model, data, encoding, column)
    result = Evaluation(found.name, found.held_out)
    for name, part in found.parts.items():
        if not (split := Split(network, part)):
            continue
        result.account_for(name, found, model)
        losses, ranks = _losses_and_ranks(
            model, split, max(ks, default=1), name if progress else None
        )
        groups = {"all": np.ones(len(split), bool)}
        if found.train:
            seen = _seen_in(found.train, split, model)
            groups |= {"seen": seen, "unseen": ~seen}
        result[name] = {
            group: _score(losses[cases], ranks[cases], ks)
            for group, cases in groups.items()
            if cases.any()
        }
    if not result:
        raise NnlmError(f"{found.name}: there is no n-gram of words that the model knows.")
    return result


def _losses_and_ranks(
    model: Model, split: Split, most: int, bar: str | None
) -> tuple[np.ndarray, np.ndarray]:
    """Each case's loss, and how many words `predict` lists before its target, up to `most`."""
    network = model.next_word_network()
    scorer = network.target_scorer
    is_large = len(split) * len(model.vocab) >= _WORTH_SEARCHING
    ranker = network.layer_members.target_ranks if is_large else None
    chunks = split.chunks(model.arrays, targets_only=bool(scorer and ranker))
    shape = "{l_bar}{bar}| {remaining} left"
    shown = new_bar(desc=bar, total=len(chunks), leave=False, bar_format=shape) if bar else None

    def score(chunk: slice) -> tuple[np.ndarray, np.ndarray]:
        if scorer and ranker:
            given = model.arrays, *split.hidden_and_targets(model.arrays, chunk)
            own = scorer(*given)
            ranks = ranker(*given, min(most, len(model.vocab)))
        else:
            log_probs, rows, targets = split.score(model.arrays, chunk)
            own = log_probs[rows, targets]
            ranks = _ranks(np.ascontiguousarray(log_probs), rows, targets)
        if shown is not None:
            shown.update()
        return case_losses(own), ranks

    with cores.working(), nullcontext() if shown is None else shown:
        losses, ranks = map(np.concatenate, zip(*on_the_cores(score, chunks), strict=True))
    return losses, ranks


def _ranks(log_probs: np.ndarray, rows: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Ties go in index order. A few cases at a time, so that their rivals stay in the cache."""
    ranks = np.empty(len(rows), int)
    piece = max(1, 2**16 // log_probs.shape[1])
    for start in range(0, len(rows), piece):
        at = slice(start, start + piece)
        rivals = log_probs[rows[at]]
        own = log_probs[rows[at], targets[at], None]
        is_before = rivals > own
        if np.count_nonzero(ties := rivals == own) > len(own):
            is_before |= ties & (np.arange(rivals.shape[1]) < targets[at, None])
        ranks[at] = np.add.reduce(is_before.view(np.uint8), axis=1, dtype=np.int32)
    return ranks


def _seen_in(train: Corpus, split: Split, model: Model) -> np.ndarray:
    """Contexts are compared by hashes of 64 bits."""
    width = split.contexts.shape[1]
    blocks = (train.part(*block) for block in model.next_word_network().blocks(train))
    theirs = (hashed_rows(block.ngrams(width + 1)[:, :-1]) for block in blocks)
    return found_among(hashed_rows(split.contexts), theirs)[split.context_of]


def _score(losses: np.ndarray, ranks: np.ndarray, ks: Sequence[int]) -> Score:
    ce = float(losses.mean())
    return Score(len(losses), ce, math.exp(ce), {k: float((ranks < k).mean()) for k in ks})
