"""A few of a model's answers, which its file keeps, so that it notices a changed plugin.

A file holds arrays and not code. Comparing answers, and not text, lets a comment or a faster way
of computing the same thing pass.
"""

import numpy as np

from nnlm.data.corpus import Corpus, Examples
from nnlm.model.network import Network
from nnlm.model.protocols import Arrays
from nnlm.rng import octave_rand

_CASES = 8
_WORDS = 64
_TOKENS = 2000
_TOLERANCE = 1e-4  # of the largest value; float32 rounds differently on another processor
_NAMES = {"log_probs": "predictions", "loss": "loss", "vectors": "word vectors"}


def sample_answers(network: Network, arrays: Arrays, counts: np.ndarray) -> Arrays:
    """Some made-up cases, and the network's answers to them."""
    rng = np.random.default_rng(0)
    tokens = rng.integers(len(counts), size=_TOKENS).astype(np.int32)
    text = Corpus(tokens, np.array([0, _TOKENS]))
    cases = network.architecture.examples(text, counts, rng).take(slice(_CASES))
    return cases._asdict() | _answers(network, arrays, cases)


def changed_answers(network: Network, arrays: Arrays, kept: Arrays) -> list[str]:
    """Which of the kept answers the network no longer gives, in words."""
    now = _answers(network, arrays, Examples(kept["contexts"], kept["targets"]))
    shared = [name for name in _NAMES if name in kept and name in now]
    return [_NAMES[name] for name in shared if not _is_same(kept[name], now[name])]


@np.errstate(all="ignore")
def _answers(network: Network, arrays: Arrays, cases: Examples) -> Arrays:
    vectors = network.word_vectors(arrays)
    words = np.linspace(0, len(vectors) - 1, _WORDS).astype(int)
    hidden, _ = network.architecture.forward(arrays, cases.contexts)
    loss, _ = network.top.forward(arrays, hidden, cases.targets, octave_rand(0))
    answers = {"loss": np.array([float(loss)]), "vectors": vectors[words[:: _WORDS // _CASES]]}
    if log_probs := network.layer_members.log_probs:
        answers["log_probs"] = np.asarray(log_probs(arrays, hidden))[:, words]
    return answers


def _is_same(kept: np.ndarray, now: np.ndarray) -> bool:
    scale = np.abs(kept[np.isfinite(kept)]).max(initial=0)
    return kept.shape == now.shape and np.allclose(kept, now, rtol=0, atol=_TOLERANCE * scale)
