"""How much of one text is a copy of another."""

import numpy as np

from nnlm.data.corpus import Corpus

RUN = 10  # words in a row: unrelated texts share few runs this long, even over 250 words
_BLOCK, _FILTER_BITS = 1 << 16, 22
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def repeated_share(text: Corpus, source: Corpus) -> float:
    """The share of `text` that lies in runs of words which `source` has too.

    Line ends are ignored, so a copy is found whether its lines were shuffled or wrapped again.
    """
    length = min(RUN, len(text))
    if not length:
        return 0.0
    runs = _hashed_runs(text.tokens, length)
    may_be_ours = np.zeros(1 << _FILTER_BITS, bool)  # spares most of the source a search
    may_be_ours[runs >> (64 - _FILTER_BITS)] = True
    distinct, run_of = np.unique(runs, return_inverse=True)
    is_found = np.zeros(len(distinct), bool)
    for start in range(0, len(source) - length + 1, _BLOCK):
        theirs = _hashed_runs(source.tokens[start : start + _BLOCK + length - 1], length)
        theirs = theirs[may_be_ours[theirs >> (64 - _FILTER_BITS)]]
        places = np.searchsorted(distinct, theirs) % len(distinct)
        is_found[places[distinct[places] == theirs]] = True
    return float(np.mean(np.convolve(is_found[run_of], np.ones(length, bool))))


def _hashed_runs(tokens: np.ndarray, length: int) -> np.ndarray:
    words, count = tokens.astype(np.uint64), len(tokens) - length + 1
    hashes = np.zeros(count, np.uint64)
    for place in range(length):
        hashes += words[place : place + count]
        hashes *= _MIXER
    return hashes
