"""Word vectors compared by cosine, with the names that gensim's users know."""

import warnings
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from nnlm.data.vocabulary import Vocabulary
from nnlm.errors import NnlmError
from nnlm.files.octave_arrays import numeric, size_text
from nnlm.model.search import Search, all_by_cosine, lengths_of
from nnlm.options import checked

Term = str | np.ndarray | tuple[str | np.ndarray, float]  # a word or a vector, perhaps weighted
Ranking = list[tuple[str, float]]

_MOST_SEARCHES = 4  # kept at a time, one for each `restrict_vocab`


class Vectors:
    """Words with their vectors, like gensim's KeyedVectors: `Vectors(words, matrix)`.

    `matrix` has one row for each word. `vectors[word]` is a copy of that row.
    """

    def __init__(self, words: Sequence[str] | Vocabulary, matrix: ArrayLike) -> None:
        if not isinstance(words, Vocabulary):
            if isinstance(words, str) or not all(isinstance(word, str) for word in words):
                raise NnlmError("Vectors takes a list of words, and then a matrix.")
            words, matrix = Vocabulary(words), numeric("matrix", matrix)
            if len(matrix) != len(words) or not matrix.size or not np.isfinite(matrix).all():
                raise NnlmError(
                    f"The matrix needs a row of finite numbers for each of {len(words):,} words; "
                    f"it is {size_text(matrix)}."
                )
            matrix = matrix if matrix.dtype == np.float64 else matrix.astype(np.float32, copy=False)
        self.vocabulary = words
        self.matrix = self._searched = np.asarray(matrix)  # (V, d)
        self._searches: dict[int | None, Search] = {}

    def __repr__(self) -> str:
        return f"<Vectors: {len(self):,} words, {self.vector_size} dimensions>"

    @property
    def index_to_key(self) -> list[str]:
        """The words, in the order of the rows."""
        return self.vocabulary.words

    @property
    def key_to_index(self) -> dict[str, int]:
        """Each word's row."""
        return self.vocabulary.indices

    @property
    def vectors(self) -> np.ndarray:
        """gensim's name for `matrix`."""
        return self.matrix

    @property
    def vector_size(self) -> int:
        """The length of one vector."""
        return self.matrix.shape[1]

    def __len__(self) -> int:
        return len(self.matrix)

    def __iter__(self) -> Iterator[str]:
        return iter(self.vocabulary.words)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self.vocabulary.find(word) is not None

    def __getitem__(self, words: str | int | Iterable[str]) -> np.ndarray:
        """A copy of one word's vector, or of several as rows. A number is a row's index."""
        if isinstance(words, str):
            row = self.vocabulary.indices.get(words)
            return self.matrix[self.vocabulary.index(words) if row is None else row].copy()
        if isinstance(words, int | np.integer):
            return self.matrix[words].copy()
        return self.matrix[[self.vocabulary.index(word) for word in words]]

    @property
    def norms(self) -> np.ndarray:
        """(V,) lengths; 1 for a zero vector, whose cosine with anything is then 0."""
        return lengths_of(self.matrix)

    def get_vector(self, key: str | int, norm: bool = False) -> np.ndarray:
        """A copy of a word's vector; with `norm`, scaled to length 1."""
        return _unit(self[key]) if norm else self[key]

    def doesnt_match(self, words: Iterable[str]) -> str:
        """The word that is least like their mean. Unknown words are left out, with a warning."""
        words = words.split() if isinstance(words, str) else list(words)
        if not (known := [word for word in words if word in self]):
            raise NnlmError("doesnt_match needs at least one word that the model knows.")
        if unknown := [word for word in words if word not in known]:
            warnings.warn(
                f"Left out, as they are unknown: {', '.join(map(str, unknown))}", stacklevel=2
            )
        units = np.array([self.get_vector(word, norm=True) for word in known])
        return min(zip(units @ units.mean(axis=0), known, strict=True))[1]

    def similar_by_vector(
        self, vector: ArrayLike, topn: int = 10, restrict_vocab: int | None = None
    ) -> Ranking:
        """The words nearest by cosine to a vector."""
        return self.most_similar([np.asarray(vector)], None, topn, restrict_vocab)

    def similarity(self, word1: str, word2: str) -> float:
        """The cosine of two words' vectors: 1 if they point the same way, and 0 at right angles."""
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
        matrix, queries = self._first(restrict_vocab), self.matrix[rows]
        if not rows:
            return []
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
            self._searches[restrict_vocab] = Search(self._first(restrict_vocab))
        return self._searches[restrict_vocab]

    def _first(self, rows: int | None) -> np.ndarray:
        return (
            self.matrix
            if rows is None
            else self.matrix[: checked("restrict_vocab", rows, "int", at_least=1)]
        )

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
