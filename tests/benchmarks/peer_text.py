"""Tokenised text as cases for the peers, counted as the literature does, and without nnlm."""

from collections import Counter
from pathlib import Path

import numpy as np

REACH, CONTEXT, SIZE, UNITS, NOISE, BATCH = 30, 2, 224, 384, 1024, 512
FADING = np.power.outer([0.7, 0.95], np.arange(REACH)[::-1]).astype("f4")  # (2, REACH)
INPUTS = (CONTEXT + len(FADING)) * SIZE


def read_cases(train):
    """The text's cases, with 0 for </s>, and how often each word is a target."""
    lines = [line.split() for line in Path(train).read_text().splitlines()]
    counts = Counter(word for line in lines for word in ["</s>", *line])
    index = {word: number for number, word in enumerate(counts)}
    ids = np.array([index[w] for line in lines for w in [*["</s>"] * REACH, *line, "</s>"]], "i4")
    is_target = [place >= REACH for line in lines for place in range(len(line) + REACH + 1)]
    cases = np.lib.stride_tricks.sliding_window_view(ids, REACH + 1)[is_target[REACH:]]
    return cases, np.array(list(counts.values()))
