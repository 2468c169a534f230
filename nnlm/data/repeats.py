"""How much of one text is a copy of another."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from nnlm.data.corpus import Corpus

RUN = 10  # words in a row: unrelated texts share few runs this long, even over 250 words
_SHORTEST_FRAGMENT = 4  # words; the course's way cuts lines at rare words, into common scraps
_BLOCK = 1 << 16
_FILTER_BITS = 22
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Copies(NamedTuple):
    of_training: tuple[str, ...] = ()  # among "validation" and "test"
    test_of_validation: bool = False


def copies_among(train: Corpus, valid: Corpus, test: Corpus, whole_lines: bool = True) -> Copies:
    """A copy repeats over half. Fresh text repeats too: a tenth of the course's sentences do."""

    def is_copy(text: Corpus, source: Corpus) -> bool:
        return repeated_share(text, source, whole_lines) > 0.5

    held_out = {"validation": valid, "test": test}
    of_training = tuple(name for name, text in held_out.items() if is_copy(text, train))
    return Copies(of_training, is_copy(test, valid))


def repeated_share(text: Corpus, source: Corpus, whole_lines: bool = True) -> float:
    """The share of `text` that lies in whole lines, or in runs of words, which `source` has too.

    Runs ignore line ends, so a copy is found whether its lines were shuffled or wrapped again.
    """
    if not len(text):
        return 0.0
    blocks = source.blocks(_BLOCK)
    lines = np.diff(text.offsets)
    end = text.boundary if whole_lines and text.boundary is not None else -1  # no part of a run
    is_word = text.tokens != end
    in_run = np.zeros(len(text), bool)
    if length := min(RUN, is_word.sum()):
        theirs = (source.tokens[start : stop + length - 1] for start, stop in blocks)
        their_runs = (_hashed_runs(tokens[tokens != end], length) for tokens in theirs)
        starts_run = found_among(_hashed_runs(text.tokens[is_word], length), their_runs)
        in_run[is_word] = np.convolve(starts_run, np.ones(length, bool))
    if not whole_lines:
        return float(in_run.mean())

    their_lines = (_hashed_lines(source.part(*block)) for block in blocks)
    is_line = found_among(_hashed_lines(text), their_lines)
    if text.boundary is None:
        is_line &= lines >= _SHORTEST_FRAGMENT
    return float(np.mean(in_run | np.repeat(is_line, lines)))


def found_among(hashes: np.ndarray, blocks: Iterable[np.ndarray]) -> np.ndarray:
    """For each hash, whether one of the blocks has it."""
    may_be_ours = np.zeros(1 << _FILTER_BITS, bool)  # spares most of theirs a search
    may_be_ours[hashes >> (64 - _FILTER_BITS)] = True
    distinct, place_of = np.unique(hashes, return_inverse=True)
    is_found = np.zeros(len(distinct), bool)
    for theirs in blocks:
        theirs = theirs[may_be_ours[theirs >> (64 - _FILTER_BITS)]]
        places = np.searchsorted(distinct, theirs) % len(distinct)
        is_found[places[distinct[places] == theirs]] = True
    return is_found[place_of]


def hashed_rows(words: np.ndarray) -> np.ndarray:
    hashes = np.zeros(len(words), np.uint64)
    for column in words.T:
        hashes += column.astype(np.uint64)
        hashes *= _MIXER
    return hashes


def _hashed_runs(tokens: np.ndarray, length: int) -> np.ndarray:
    if len(tokens) < length:
        return np.zeros(0, np.uint64)
    return hashed_rows(np.lib.stride_tricks.sliding_window_view(tokens, length))


def _hashed_lines(text: Corpus) -> np.ndarray:
    starts = text.offsets[:-1]
    lengths = np.diff(text.offsets)
    places = np.arange(len(text)) - np.repeat(starts, lengths)  # of each word in its line
    factors = np.cumprod(np.full(lengths.max(), _MIXER))
    return np.add.reduceat((text.tokens.astype(np.uint64) + 1) * factors[places], starts)
