"""Word vectors compared by cosine, with the names that gensim's users know."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from nnlm.data.vocabulary import Vocabulary
from nnlm.errors import NnlmError
from nnlm.options import checked

Term = str | np.ndarray | tuple[str | np.ndarray, float]  # a word or a vector, perhaps weighted


class Vectors:
    def __init__(self, vocabulary: Vocabulary, matrix: np.ndarray) -> None:
        self.vocabulary = vocabulary
        self.matrix = matrix  # (V, d)

    @property
    def index_to_key(self) -> list[str]:
        return self.vocabulary.words

    @property
    def vector_size(self) -> int:
        return self.matrix.shape[1]

    def __len__(self) -> int:
        return len(self.matrix)

    def __iter__(self) -> Iterator[str]:
        return iter(self.vocabulary.words)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self.vocabulary.find(word) is not None

    def __getitem__(self, words: str | Iterable[str]) -> np.ndarray:
        """A copy of one word's vector, or of several as rows."""
        if isinstance(words, str):
            return self.matrix[self.vocabulary.index(words)].copy()
        return self.matrix[[self.vocabulary.index(word) for word in words]]

    @cached_property
    def norms(self) -> np.ndarray:
        """(V,) lengths; 1 for a zero vector, whose cosine with anything is then 0."""
        norms = np.sqrt(np.einsum("vd,vd->v", self.matrix, self.matrix))
        return np.where(norms > 0, norms, 1)

    def similarity(self, word1: str, word2: str) -> float:
        return float(_unit(self[word1]) @ _unit(self[word2]))

    def most_similar(
        self,
        positive: Term | Iterable[Term] | None = None,
        negative: Term | Iterable[Term] | None = None,
        topn: int = 10,
        restrict_vocab: int | None = None,
    ) -> list[tuple[str, float]]:
        """The words nearest to the sum of these unit vectors, less the words that were given."""
        topn = checked("topn", topn, "int", at_least=1)
        query, given = np.zeros(self.vector_size, self.matrix.dtype), set()
        terms = [*_weighted(positive, 1.0), *_weighted(negative, -1.0)]
        if not terms:
            raise NnlmError("most_similar needs at least one word or vector.")
        for key, weight in terms:
            if isinstance(key, str):
                given.add(self.vocabulary.index(key))
            elif np.shape(key) != query.shape:
                raise NnlmError(f"A vector must have shape {query.shape}; got {np.shape(key)}.")
            query += weight * (_unit(self[key]) if isinstance(key, str) else key)
        cosines = (self.matrix @ _unit(query) / self.norms)[:restrict_vocab]
        best = np.argsort(-cosines, kind="stable")[: topn + len(given)].tolist()
        return [(self.index_to_key[i], float(cosines[i])) for i in best if i not in given][:topn]


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / (np.linalg.norm(vector) or 1)


def _weighted(
    terms: Term | Iterable[Term] | None, sign: float
) -> Iterator[tuple[str | np.ndarray, float]]:
    is_single = isinstance(terms, str) or (isinstance(terms, np.ndarray) and terms.ndim == 1)
    items: list = [] if terms is None else [terms] if is_single else list(terms)
    for item in items:
        yield item if isinstance(item, tuple) else (item, sign)
