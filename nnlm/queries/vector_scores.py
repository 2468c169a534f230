"""The usual tests of word vectors, scored as gensim scores them."""

import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from nnlm.errors import NnlmError
from nnlm.files.reading import PathLike
from nnlm.files.word_lists import read_analogies, read_pairs
from nnlm.model.model import Model
from nnlm.model.vectors import Vectors
from nnlm.options import checked

TOP_WORDS = 300_000  # gensim's default too


class AnalogyScore(NamedTuple):
    accuracy: float
    correct: int
    asked: int
    skipped: int  # for an unknown word
    sections: dict[str, tuple[int, int]]  # correct, asked


class PairScore(NamedTuple):
    spearman: float
    pearson: float
    asked: int
    skipped: int


def evaluate_analogies(
    model: Model | Vectors, path: PathLike, top: int = TOP_WORDS, *, encoding: str | None = None
) -> AnalogyScore:
    """How often d is nearest by cosine to b - a + c, among the `top` first words, ignoring case."""
    index, canonical, unit = _folded(model, top)
    sections = {}
    skipped = 0
    by_section = read_analogies(path, encoding)
    for name, questions in by_section.items():
        ids = np.array([[index.get(_key(word), -1) for word in q] for q in questions])  # (Q, 4)
        known = ids[(ids >= 0).all(axis=1)]
        skipped += len(ids) - len(known)
        correct = 0
        piece = max(1, 2**23 // len(unit))
        for start in range(0, len(known), piece):
            a, b, c, d = known[start : start + piece].T
            cosines = (unit[b] - unit[a] + unit[c]) @ unit.T  # (piece, V)
            for given in (a, b, c):
                cosines[canonical == given[:, None]] = -np.inf  # in any letter case
            correct += int((canonical[cosines.argmax(axis=1)] == d).sum())
        sections[name] = (correct, len(known))
    correct, asked = map(sum, zip(*sections.values(), strict=True))
    if not asked:
        words = (word for questions in by_section.values() for q in questions for word in q)
        raise NnlmError(
            f"{path}: each of its {skipped} questions has an unknown word."
            + _first_unknown(words, index, model, top)
        )
    return AnalogyScore(correct / asked, correct, asked, skipped, sections)


def evaluate_pairs(
    model: Model | Vectors, path: PathLike, top: int = TOP_WORDS, *, encoding: str | None = None
) -> PairScore:
    """The correlation of cosine similarity with the file's scores, ignoring case."""
    from scipy import stats

    index, _, unit = _folded(model, top)
    pairs = read_pairs(path, encoding)
    known = [
        (score, float(unit[index[_key(a)]] @ unit[index[_key(b)]]))
        for a, b, score in pairs
        if _key(a) in index and _key(b) in index
    ]
    if len(known) < 2 or np.ptp(known, axis=0).min() == 0:
        raise NnlmError(
            f"{path}: the model knows {len(known)} of its {len(pairs)} pairs, and a correlation "
            "needs at least two that differ."
            + _first_unknown((word for pair in pairs for word in pair[:2]), index, model, top)
        )
    scores, cosines = zip(*known, strict=True)
    spearman = stats.spearmanr(scores, cosines)[0]
    pearson = stats.pearsonr(scores, cosines)[0]
    return PairScore(float(spearman), float(pearson), len(known), len(pairs) - len(known))


def _first_unknown(
    words: Iterable[str], index: dict[str, int], model: Model | Vectors, top: int
) -> str:
    """A sentence with an example, which shows a cause such as the tag in `cat-n`."""
    word = next((word for word in words if _key(word) not in index), None)
    if word is None:
        return ""
    among = f" among its first {top:,} words" if len(Model.of(model).vectors) > top else ""
    return f" For example, the model has no {word[:40]!r}{among}."


def _key(word: str) -> str:
    return unicodedata.normalize("NFC", word).upper()


def _folded(model: Model | Vectors, top: int) -> tuple[dict[str, int], np.ndarray, np.ndarray]:
    """The first index of each upper-cased word, that index for every word, and unit vectors."""
    top = checked("top", top, "int", at_least=2)
    vectors = Model.of(model).vectors
    index: dict[str, int] = {}
    canonical = [
        index.setdefault(_key(word), i) for i, word in enumerate(vectors.index_to_key[:top])
    ]
    return index, np.array(canonical), vectors.matrix[:top] / vectors.norms[:top, None]
