"""Tokenised text as 6-grams for the peers, counted as the literature does, and without nnlm."""

from collections import Counter
from pathlib import Path

import numpy as np


def read_cases(train, test):
    """Both texts' cases, and how often each word is a training target."""
    texts = [
        [line.split() for line in Path(path).read_text().splitlines()] for path in (train, test)
    ]
    counts = Counter(word for line in texts[0] for word in [*line, "</s>"])
    index = {word: number for number, word in enumerate(counts)}

    def cases(lines):
        ids = np.array([index[w] for line in lines for w in [*["</s>"] * 5, *line, "</s>"]], "i4")
        is_target = [place >= 5 for line in lines for place in range(len(line) + 6)]
        return np.lib.stride_tricks.sliding_window_view(ids, 6)[is_target[5:]]

    return *map(cases, texts), np.array(list(counts.values()))
