"""Does it matter that noise may be a word of the window, which the textbook rules out?

python -m tests.benchmarks.noise_in_window CORPUS.txt
"""

import sys
from unittest.mock import patch

import numpy as np
from numba import njit

import nnlm
from nnlm_plugins.sgd.epoch import Epoch
from tests.benchmarks.measure import sized
from tests.benchmarks.word2vec import quality

SEEDS = range(1, sized(13, 3))  # three cannot tell an effect of 0.01 from chance
train_as_usual = Epoch.train
tallies = []


@njit(nogil=True)
def skip_window_words(words, centre, first, stop, noise):
    """Turn such noise into the target, which the kernel skips. Returns how many there were."""
    hits = 0
    for i in range(len(centre)):
        for k in range(noise.shape[1]):
            if noise[i, k] != words[centre[i]] and noise[i, k] in words[first[i] : stop[i]]:
                noise[i, k] = words[centre[i]]
                hits += 1
    return hits


def train_as_textbook(epoch, windows, noise, rate, lane=0):
    tallies.append((skip_window_words(*windows, noise), noise.size))
    return train_as_usual(epoch, windows, noise, rate, lane)


RULES = {"target only": train_as_usual, "whole window": train_as_textbook}


def classes_found(seed):
    """Twelve words in four classes that take turns: how many have a classmate as neighbour?"""
    rng = np.random.default_rng(0)
    sentences = [
        ["abcd"[(start + i) % 4] + str(rng.integers(3)) for i in range(rng.integers(3, 15))]
        for start in rng.integers(4, size=sized(20_000, 50))
    ]
    model = nnlm.train(sentences, arch="skipgram", sample=0, seed=seed)
    return sum(nnlm.nearest(model, word, 1)[0][0][0] == word[0] for word in model.vocabulary.words)


def main(corpus):
    data = nnlm.load_dataset(corpus, next_word=False)
    for name, train in RULES.items():
        with patch.object(Epoch, "train", train):
            scores = [quality(nnlm.train(data, arch="skipgram", seed=seed)) for seed in SEEDS]
        means, errors = np.mean(scores, axis=0), np.std(scores, axis=0, ddof=1) / len(SEEDS) ** 0.5
        print(f"{name:13} WordSim, SimLex, analogies {means.round(3)} +- {errors.round(3)}")
    hits, draws = np.sum(tallies, axis=0)
    print(f"{hits / draws:.2%} of noise words are another word of their window")
    for name, train in RULES.items():
        with patch.object(Epoch, "train", train):
            print(f"{name:13} {np.mean(list(map(classes_found, SEEDS))):.1f} of 12 toy words right")


if __name__ == "__main__":
    main(sys.argv[1])
