"""The steps of word2vec for one case at a time, and Octave's numbers for them.

Part two of the assignment is judged by those numbers. These functions stand in for a student's
while another of theirs is judged, and show what a known mistake would give.
"""

import heapq
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from nnlm.checks.dumps import ONE_PASS, Comparison, compare
from nnlm.model import maths

Case = dict[str, Any]
_MATRICES = ("rows", "d_rows", "embeddings", "d_embeddings", "pairs")
_NUMBERS = ("loss", "turns", "window")
_WHOLE = ("counts", "turns", "labels", "context", "sentence", "window", "pairs")


def numerical_gradient(f: Callable[..., Any], x: np.ndarray, step: float = 1e-5) -> np.ndarray:
    nudges = step * np.eye(x.size).reshape(-1, *x.shape)
    return np.reshape([f(x + nudge) - f(x - nudge) for nudge in nudges], x.shape) / (2 * step)


def noise_distribution(counts: np.ndarray, power: float = 0.75) -> np.ndarray:
    return counts**power / (counts**power).sum()


def path_loss(x: np.ndarray, rows: np.ndarray, labels: np.ndarray) -> tuple[Any, ...]:
    scores = rows @ x
    d_scores = maths.logistic(scores) - labels
    loss = np.logaddexp(0, (1 - 2 * labels) * scores).sum()
    return loss, d_scores @ rows, np.outer(d_scores, x)


def negative_sampling(x: np.ndarray, rows: np.ndarray) -> tuple[Any, ...]:
    return path_loss(x, rows, np.eye(len(rows), dtype=int)[0])


def huffman_tree(counts: np.ndarray, joined: Callable[[int, int], int] = int.__add__) -> np.ndarray:
    """`joined` gives a new node's count from those of its children."""
    heap = sorted((count, word) for word, count in enumerate(counts.tolist()))
    children: list[tuple[int, int]] = []
    while len(heap) > 1:
        (first_count, first), (second_count, second) = heapq.heappop(heap), heapq.heappop(heap)
        heapq.heappush(heap, (joined(first_count, second_count), len(counts) + len(children)))
        children.append((first, second))
    return np.array(children)


def depths_of(children: np.ndarray) -> np.ndarray:
    """(2 V - 1,): each node's turns from the root, which is last; -1 if it is out of reach."""
    words = len(children) + 1
    depths = np.full(2 * words - 1, -1)
    level = np.array([2 * words - 2])
    for depth in range(words):
        depths[level] = depth
        level = children[level[level >= words] - words].ravel()
    return depths


def total_turns(children: np.ndarray, counts: np.ndarray) -> int:
    """Over a whole text. A tree is optimal if no other has fewer."""
    return int(depths_of(children)[: len(counts)] @ counts)


def context_vector(embeddings: np.ndarray, context: np.ndarray) -> np.ndarray:
    return embeddings[context].mean(axis=0)


def context_backward(embeddings: np.ndarray, context: np.ndarray, d_x: np.ndarray) -> np.ndarray:
    return np.outer(np.bincount(context, minlength=len(embeddings)) / len(context), d_x)


def skipgram_pairs(sentence: Sequence[int], window: int) -> list[tuple[int, int]]:
    return pairs_at(sentence, [gap for gap in range(-window, window + 1) if gap])


def pairs_at(sentence: Sequence[int], gaps: Sequence[int]) -> list[tuple[int, int]]:
    places = range(len(sentence))
    return [(sentence[i], sentence[i + gap]) for i in places for gap in gaps if i + gap in places]


def cases_in(dump: Mapping[str, Any], kind: str) -> list[Case]:
    """With flat vectors, and contexts that count from 0."""

    def plain(name: str, value: np.ndarray) -> Any:
        value = value.astype(np.int64) - (name == "context") if name in _WHOLE else value
        if name in _NUMBERS:
            return value.item()
        return value if name in _MATRICES else value.ravel()

    return [{name: plain(name, value) for name, value in case.items()} for case in dump[kind].flat]


def replay_steps(dump: Mapping[str, Any]) -> Iterator[Comparison]:
    for case in cases_in(dump, "counts"):
        counts = case["counts"]
        yield compare("noise distribution", noise_distribution(counts), case["q"], ONE_PASS)
        yield compare("Huffman tree", total_turns(huffman_tree(counts), counts), case["turns"], 0)
    for case in [*cases_in(dump, "noise"), *cases_in(dump, "paths")]:
        results = path_loss(case["x"], case["rows"], case["labels"])
        for name, ours in zip(("loss", "d_x", "d_rows"), results, strict=True):
            size = max(1, np.abs(case[name]).max())
            yield compare(f"{name}, by its size", ours / size, case[name] / size, ONE_PASS)
    for case in cases_in(dump, "contexts"):
        given = case["embeddings"], case["context"]
        size = np.abs(case["x"]).max()
        yield compare("x, by its size", context_vector(*given) / size, case["x"] / size, ONE_PASS)
        backward = context_backward(*given, case["d_x"])
        yield compare("d_embeddings", backward, case["d_embeddings"], ONE_PASS)
    for case in cases_in(dump, "pairs"):
        pairs = np.ravel(skipgram_pairs(case["sentence"], case["window"]))
        yield compare("pairs", [len(pairs), *pairs], [case["pairs"].size, *case["pairs"].flat], 0)
