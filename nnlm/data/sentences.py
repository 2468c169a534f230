"""Text as the literature counts it: every word is a case, and so is the end of each sentence.

A rare or unknown word is read as <unk>. Each line is a sentence, and </s> is its last token.
"""

import itertools
from collections.abc import Iterable

import numpy as np

from nnlm.data.corpus import Corpus
from nnlm.data.text import Text
from nnlm.data.vocabulary import END, START, UNKNOWN, Vocabulary

_BLOCK = 1 << 16  # tokens at a time, as the corpus is on disk


def boundaries_of(vocabulary: Vocabulary) -> tuple[str, ...]:
    """The markers that part two sentences. Only a model of format 3 can have <s> as a word."""
    return (END,) if START in vocabulary.indices else (START, END)


def in_sentences(text: Text, vocabulary: Vocabulary, boundaries: Iterable[str] = (END,)) -> Corpus:
    """A text in the words of a vocabulary that has <unk> and </s>."""
    end, unknown = vocabulary.indices[END], vocabulary.indices[UNKNOWN]
    return text.encode_sentences(vocabulary.indices, unknown, end, boundaries)


def cut_between_sentences(corpus: Corpus, sizes: list[int]) -> list[Corpus]:
    """The start of the corpus, and then parts of about these sizes from its end."""
    cuts = [len(corpus)]
    for size in reversed(sizes):
        place = cuts[0] - size
        start = int(corpus.offsets[np.searchsorted(corpus.offsets, place, "right") - 1])
        cuts.insert(0, start if place - start <= size // 2 else place)  # a long line is cut
    return [corpus.part(*ends) for ends in itertools.pairwise([0, *cuts])]


def training_vocabulary(text: Text, held_out: list[int], min_count: int) -> Vocabulary:
    """The commonest first, counted without the parts of these sizes at the text's end."""
    markers = [END, UNKNOWN]
    words = list(dict.fromkeys([*markers, *text.all_words().words]))
    train, *_ = cut_between_sentences(in_sentences(text, Vocabulary(words)), held_out)
    counts = np.zeros(len(words), np.int64)
    for start in range(0, len(train), _BLOCK):
        np.add.at(counts, train.tokens[start : start + _BLOCK], 1)
    text.check_enough_words(counts[len(markers) :], words[len(markers) :], min_count)
    is_kept = counts >= min_count
    is_kept[: len(markers)] = True
    counts[words.index(UNKNOWN)] += counts[~is_kept].sum()
    kept = np.flatnonzero(is_kept)
    kept = kept[np.argsort(-counts[kept], kind="stable")]
    return Vocabulary([words[i] for i in kept], counts[kept], text.tokeniser)
