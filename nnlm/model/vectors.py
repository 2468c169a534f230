"""Word vectors compared by cosine, with the names that gensim's users know."""

from collections.abc import Iterable, Iterator

import numpy as np

from nnlm.data.vocabulary import Vocabulary
from nnlm.errors import NnlmError
from nnlm.model.search import Search, all_by_cosine, lengths_of
from nnlm.options import checked

Term = str | np.ndarray | tuple[str | np.ndarray, float]  # a word or a vector, perhaps weighted
Ranking = list[tuple[str, float]]

_MOST_SEARCHES = 4  # kept at a time, one for each `restrict_vocab`


class Vectors:
    def __init__(self, vocabulary: Vocabulary, matrix: np.ndarray) -> None:
        self.vocabulary = vocabulary
        self.matrix = matrix  # (V, d)
        self._searches: dict[int | None, Search] = {}
        self._searched = matrix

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
            row = self.vocabulary.indices.get(words)
            return self.matrix[self.vocabulary.index(words) if row is None else row].copy()
        return self.matrix[[self.vocabulary.index(word) for word in words]]

    @property
    def norms(self) -> np.ndarray:
        """(V,) lengths; 1 for a zero vector, whose cosine with anything is then 0."""
        return lengths_of(self.matrix)

    def similarity(self, word1: str, word2: str) -> float:
        return float(_unit(self[word1]) @ _unit(self[word2]))

    def most_similar(
        self,
        positive: Term | Iterable[Term] | None = None,
        negative: Term | Iterable[Term] | None = None,
        topn: int = 10,
        restrict_vocab: int | None = None,
    ) -> Ranking:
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
            query += weight * (_unit(self[key]) if isinstance(key, str) else np.asarray(key))
        found = self.search(restrict_vocab).by_cosine(_unit(query), topn + len(given))
        return self.ranking(*found, given, topn)

    def most_similar_to_each(
        self, words: Iterable[str], topn: int = 10, restrict_vocab: int | None = None
    ) -> list[Ranking]:
        """`most_similar` for each of many words. It is many times faster than a loop."""
        topn = checked("topn", topn, "int", at_least=1)
        rows = [
            self.vocabulary.index(word) for word in ([words] if isinstance(words, str) else words)
        ]
        matrix, queries = self.matrix[:restrict_vocab], self.matrix[rows]
        if not (rows and len(matrix)):
            return [[] for _ in rows]
        found = all_by_cosine(
            matrix, queries / lengths_of(queries)[:, None], min(topn + 1, len(matrix))
        )
        return [
            self.ranking(best, cosines, {row}, topn)
            for row, best, cosines in zip(rows, *found, strict=True)
        ]

    def search(self, restrict_vocab: int | None = None) -> Search:
        """The search of the first so many rows, which keeps their lengths between queries."""
        if self._searched is not self.matrix or len(self._searches) > _MOST_SEARCHES:
            self._searches, self._searched = {}, self.matrix
        if restrict_vocab not in self._searches:
            self._searches[restrict_vocab] = Search(self.matrix[:restrict_vocab])
        return self._searches[restrict_vocab]

    def ranking(self, rows: np.ndarray, values: np.ndarray, left_out: set[int], k: int) -> Ranking:
        """The first k of these rows that are not left out, as words with their values."""
        words, pairs = self.vocabulary.words, zip(rows.tolist(), values.tolist(), strict=True)
        return [(words[row], value) for row, value in pairs if row not in left_out][:k]

    def __reduce__(self) -> tuple[type, tuple[Vocabulary, np.ndarray]]:
        """A copy must not take over searches, whose views would no longer be of its matrix."""
        return type(self), (self.vocabulary, self.matrix)


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / ((vector @ vector) ** 0.5 or 1)


def _weighted(
    terms: Term | Iterable[Term] | None, sign: float
) -> Iterator[tuple[str | np.ndarray, float]]:
    is_single = isinstance(terms, str) or (isinstance(terms, np.ndarray) and terms.ndim == 1)
    items: list = [] if terms is None else [terms] if is_single else list(terms)
    for item in items:
        yield item if isinstance(item, tuple) else (item, sign)
