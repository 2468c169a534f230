"""Data so small that training on it and drawing it take no time."""

import numpy as np

import nnlm
from nnlm.files.course_structs import write_data

ASKED_ABOUT = "life in new york day could he she his they"


def write_few_words(path):
    """Those 4-grams of the sample that have only 20 words, among them all that the docs use."""
    sample = nnlm.load_dataset("sample")
    words = sample.vocabulary.words
    frequent = [words[index] for index in np.argsort(-sample.vocabulary.counts, kind="stable")]
    kept = list(dict.fromkeys([*ASKED_ABOUT.split(), *frequent]))[:20]
    renumbered = np.array([kept.index(word) if word in kept else -1 for word in words])
    splits = [renumbered[corpus.ngrams(4)] for corpus in (sample.train, sample.valid, sample.test)]
    write_data(path, kept, [grams[(grams >= 0).all(axis=1)][:500] for grams in splits])
    return kept
