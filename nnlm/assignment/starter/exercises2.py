"""word2vec: fill in the eight blanks. README2.md has the instructions.

Each function handles one case. V is the size of the vocabulary, and d the length of a vector. A
vector is flat, with the shape (d,), and a table has a vector in each row. Words count from 0.
s is the logistic function, which you wrote in part one and which is `logistic` here.
"""

import heapq
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import ndarray

import nnlm
from nnlm import logistic
from nnlm_plugins.cbow import CBOW
from nnlm_plugins.hs import HierarchicalSoftmax
from nnlm_plugins.skipgram import SkipGram


def numerical_gradient(f: Callable, x: ndarray, step: float = 1e-5) -> ndarray:
    """Blank 1. The gradient of the number f(x) by each element of x, with no calculus.

    Nudge one element up by `step`, and then down, and see how much f changes:

        gradient[i] = (f(x with x[i] + step) - f(x with x[i] - step)) / (2 step)

    x is an array of floats of any shape, and the result has that shape. Leave x as you found it.
    `for i in np.ndindex(x.shape)` goes through the places of an array of any shape.

    The slope of x^2 is 2x:
    >>> numerical_gradient(lambda x: (x**2).sum(), np.array([1.0, 3.0])).round(4)
    array([2., 6.])
    """
    raise NotImplementedError


def noise_distribution(counts: ndarray) -> ndarray:
    """Blank 2. (V,) -> (V,): each word's chance q of being drawn as noise.

    Noise should look like real text, so common words are drawn more often. But a power below 1
    gives the rare words a little more than their share:

        q[w] = counts[w]^0.75 / (the sum of counts^0.75 over all words)

    16^0.75 is 8, so the rare word gets 1/9, and not 1/17:
    >>> noise_distribution(np.array([16, 1])).round(3)
    array([0.889, 0.111])
    """
    raise NotImplementedError


def negative_sampling(x: ndarray, rows: ndarray) -> tuple[float, ndarray, ndarray]:
    """Blank 3. (d,), (1 + K, d) -> loss, d_x (d,), d_rows (1 + K, d).

    Tell the target from K noise words. x is the hidden vector. rows[0] is the target's row of the
    output table, and the others are those of the noise words. A row's score is z = row . x, and
    s(z) is the chance that its word is the target. So with the label y = 1 for the target, and
    y = 0 for noise:

        loss = -log s(z[0]) - (the sum of log s(-z[k]) over the noise words)
        the derivative of the loss by each z = s(z) - y

    Use the chain rule to get from there to d_x and d_rows, the derivatives by x and by rows.
    x goes into every score, so d_x adds up a term for each row. A row goes into one score only.
    Write -log s(z) as np.logaddexp(0, -z), which is still right when z is -1000.

    Both scores are 0 here, so both chances are 1/2, and the loss is 2 log 2:
    >>> loss, d_x, d_rows = negative_sampling(np.array([1.0, 0]), np.array([[0.0, 4], [0, 2]]))
    >>> print(round(loss, 3), d_x.tolist(), (d_rows + 0).tolist())
    1.386 [0.0, -1.0] [[-0.5, 0.0], [0.5, 0.0]]
    """
    raise NotImplementedError


def huffman_tree(counts: ndarray) -> list[tuple[int, int]]:
    """Blank 4. (V,) -> V - 1 pairs: a tree in which common words are near the root.

    At first each word is a node, with the number 0 to V - 1. Take out the two nodes with the
    lowest counts, and put back a new node that has them as its children:

        count of the new node = count of its left child + count of its right child

    The first new node gets the number V, the next V + 1, and so on. Go on until only the root is
    left. Return each new node's (left, right), in the order in which you made them.

    A heap is a list that always has its lowest item at hand. Begin with a sorted list of (count,
    number). `heapq.heappop(heap)` then takes out the lowest pair, and `heapq.heappush(heap, pair)`
    puts one in. Ties, and left and right, are up to you.

    Words 1 and 2 become node 3, with the count 3. That and word 0 become the root:
    >>> huffman_tree(np.array([5, 1, 2]))
    [(1, 2), (3, 0)]
    """
    raise NotImplementedError


def path_loss(x: ndarray, rows: ndarray, lefts: ndarray) -> tuple[float, ndarray, ndarray]:
    """Blank 5. (d,), (L, d), (L,) -> loss, d_x (d,), d_rows (L, d).

    Walk from the root to the target, past L inner nodes. Each has a row, and the score
    z = row . x. The chance of going left there is s(z), and that of going right is s(-z).
    `lefts` is 1 where the path goes left, and 0 where it goes right. The target's probability is
    the product of those chances, so:

        loss = -(the sum of log s(z) over left turns) - (the sum of log s(-z) over right turns)
        the derivative of the loss by each z = s(z) - lefts

    Does this remind you of blank 3? Again, write -log s(z) as np.logaddexp(0, -z).

    Right and then left, each with the chance 1/2, has the probability 1/4 and the loss log 4:
    >>> rows, lefts = np.array([[0.0, 4], [0, 2]]), np.array([0, 1])
    >>> loss, d_x, d_rows = path_loss(np.array([1.0, 0]), rows, lefts)
    >>> print(round(loss, 3), d_x.tolist(), (d_rows + 0).tolist())
    1.386 [0.0, 1.0] [[0.5, 0.0], [-0.5, 0.0]]
    """
    raise NotImplementedError


def context_vector(embeddings: ndarray, context: ndarray) -> ndarray:
    """Blank 6. (V, d), (n,) -> (d,): the vector x from which CBOW predicts a word.

    `context` has the indices of the n words around it. Their order is thrown away:

        x = (embeddings[context[0]] + ... + embeddings[context[n - 1]]) / n

    Word 0 occurs twice, and so counts twice:
    >>> context_vector(np.array([[3.0, 0], [9, 9], [0, 6]]), np.array([0, 2, 0]))
    array([2., 2.])
    """
    raise NotImplementedError


def context_backward(embeddings: ndarray, context: ndarray, d_x: ndarray) -> ndarray:
    """Blank 7. (V, d), (n,), (d,) -> (V, d): the gradient of the embeddings.

    d_x is the derivative of the loss by the x of blank 6. It flows back to the words that made x.
    Return a new table, in which:

        gradient[w] = d_x * (how often w is in the context) / n

    Word 0 made two thirds of x, and word 1 none of it:
    >>> context_backward(np.ones((3, 2)), np.array([0, 2, 0]), np.array([3.0, 6])).tolist()
    [[2.0, 4.0], [0.0, 0.0], [1.0, 2.0]]
    """
    raise NotImplementedError


def skipgram_pairs(sentence: list[int], window: int) -> list[tuple[int, int]]:
    """Blank 8. Every (centre, neighbour) of a sentence of words, in any order.

    In skip-gram, each word predicts each of the words around it. So there is a pair

        (sentence[i], sentence[j])

    for all places i and j of the sentence that are 1 to `window` apart. A sentence may be empty.

    The word in the middle has two neighbours, and those at the ends have one:
    >>> sorted(skipgram_pairs([7, 8, 9], window=1))
    [(7, 8), (8, 7), (8, 9), (9, 8)]
    """
    raise NotImplementedError


# The rest makes plugins of your functions. Read it, and change it if you like.


def case_by_case(results: list[tuple], rows: list[ndarray], dtype: Any) -> tuple[float, Callable]:
    """A batch's loss and backward pass, from each case's results and the rows that it used."""
    losses, d_hidden, d_rows = zip(*results, strict=True)
    gradient = nnlm.Rows(np.concatenate(rows), np.concatenate(d_rows, dtype=dtype))  # repeats add
    return sum(losses), lambda: (np.array(d_hidden, dtype), {"output_rows": gradient})


class MyNegativeSampling:
    """An output layer from blanks 2 and 3."""

    negatives = 5

    def initialise(self, spec: nnlm.OutputSpec) -> dict:
        table = spec.draw(len(spec.words), spec.hidden_size)  # (V, d)
        return {"output_rows": table, "q": np.array(noise_distribution(spec.counts))}

    def forward(self, arrays: dict, hidden: ndarray, targets: ndarray, rng: Any) -> tuple:
        table, q = arrays["output_rows"], arrays["q"]
        noise = rng.choice(len(q), (len(targets), self.negatives), p=q / q.sum())
        rows = [np.append(t, words[words != t]) for t, words in zip(targets, noise, strict=True)]
        results = [negative_sampling(x, table[own]) for x, own in zip(hidden, rows, strict=True)]
        return case_by_case(results, rows, hidden.dtype)

    def log_probs(self, arrays: dict, hidden: ndarray) -> ndarray:
        """To predict, score every word, and make up for how often each was drawn as noise."""
        z = hidden @ arrays["output_rows"].T + np.log(self.negatives * arrays["q"])
        return nnlm.log_softmax(np.log(logistic(z) + 1e-30))


class MyHierarchicalSoftmax(HierarchicalSoftmax):
    """An output layer from blanks 4 and 5. Its parent finds the paths, and makes predictions."""

    loss_is_cross_entropy = True

    def build_tree(self, spec: nnlm.OutputSpec) -> ndarray:
        return np.array(list(huffman_tree(spec.counts)))

    def forward(self, arrays: dict, hidden: ndarray, targets: ndarray, rng: Any) -> tuple:
        results, rows = [], []
        for x, target in zip(hidden, targets, strict=True):
            path = arrays["tree_paths"][target]
            nodes = path[path >= 0]  # -1 pads a short path
            lefts = 1 - arrays["tree_codes"][target, : len(nodes)]
            results.append(path_loss(x, arrays["output_rows"][nodes], lefts))
            rows.append(nodes)
        return case_by_case(results, rows, hidden.dtype)


class MyCBOW(CBOW):
    """An architecture from blanks 6 and 7. Its parent cuts the windows."""

    defaults = dict(CBOW.defaults, trainer="adam")

    def defaults_for(self, dataset: nnlm.Dataset) -> dict:
        return {"numhid1": 32, "window": 2, "epochs": 2}  # small, as Python takes case by case

    def forward(self, arrays: dict, contexts: ndarray) -> tuple:
        table = arrays[nnlm.EMBEDDINGS]
        windows = [words[words >= 0] for words in contexts]  # -1 pads a short window

        def backward(d_hidden: ndarray) -> dict:
            cases = zip(windows, d_hidden, strict=True)
            gradient = sum(np.asarray(context_backward(table, *case)) for case in cases)
            return {nnlm.EMBEDDINGS: np.asarray(gradient, table.dtype)}

        return np.array([context_vector(table, words) for words in windows], table.dtype), backward


class MySkipGram(SkipGram):
    """An architecture from blank 8. Its parent looks up the centre's vector, which is x."""

    defaults = dict(SkipGram.defaults, trainer="adam")

    def defaults_for(self, dataset: nnlm.Dataset) -> dict:
        return {"numhid1": 32, "window": 2, "epochs": 2}  # small, as Python takes case by case

    def examples(self, corpus: nnlm.Corpus, counts: ndarray, rng: Any) -> nnlm.Examples:
        chances = self.keep_probabilities(counts)  # words such as "the" are mostly left out
        pairs = []
        for words in np.split(corpus.tokens, corpus.offsets[1:-1]):
            kept = words[rng.random(len(words)) < chances[words]]
            pairs += list(skipgram_pairs(kept.tolist(), self.window))
        both = np.array(pairs, int).reshape(-1, 2)
        return nnlm.Examples(contexts=both[:, :1], targets=both[:, 1])
