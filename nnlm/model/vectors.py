"""Word vectors compared by cosine, with the names that gensim's users know."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nnlm.data.vocabulary import Vocabulary
from nnlm.display import Ranking
from nnlm.errors import NnlmError, UnknownWordError
from nnlm.files.octave_arrays import numeric, size_text
from nnlm.files.reading import PathLike
from nnlm.files.vector_export import write_counts, write_vectors
from nnlm.model.search import Search, all_by_cosine, lengths_of
from nnlm.options import checked

Key = str | int | np.integer  # a word, or the index of its row
Term = Key | np.ndarray | tuple[Key | np.ndarray, float]  # a key or a vector, perhaps weighted
Terms = Term | Iterable[Term] | None

_MOST_SEARCHES = 4  # kept at a time, one for each range of rows


class Vectors:
    """Words with their vectors, like gensim's KeyedVectors: `Vectors(words, matrix)`.

    `matrix` has one row for each word. `vectors[word]` is a copy of that row.
    """

    def __init__(self, words: Sequence[str] | Vocabulary, matrix: ArrayLike) -> None:
        if not isinstance(words, Vocabulary):
            if isinstance(words, str) or not all(isinstance(word, str) for word in words):
                raise NnlmError("Vectors takes a list of words, and then a matrix.")
            words = Vocabulary(words)
            matrix = numeric("matrix", matrix)
            if len(matrix) != len(words) or not matrix.size or not np.isfinite(matrix).all():
                raise NnlmError(
                    f"The matrix needs a row of finite numbers for each of {len(words):,} words; "
                    f"it is {size_text(matrix)}."
                )
            matrix = matrix if matrix.dtype == np.float64 else matrix.astype(np.float32, copy=False)
        self.vocabulary = words
        self.matrix = self._searched = np.asarray(matrix)  # (V, d)
        self._searches: dict[range, Search] = {}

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

    def __contains__(self, key: object) -> bool:
        """Whether this very spelling is in `key_to_index`, or this number is a row's index."""
        if isinstance(key, str):
            return key in self.vocabulary.indices
        return isinstance(key, int | np.integer) and 0 <= int(key) < len(self)

    def __getitem__(self, key_or_keys: Key | Iterable[Key]) -> np.ndarray:
        """A copy of one word's vector, or of several as rows. A number is a row's index."""
        if isinstance(key_or_keys, str) or not isinstance(key_or_keys, Iterable):
            return self.matrix[self._row(key_or_keys)].copy()
        return self.matrix[[self._row(key) for key in key_or_keys]]

    def _row(self, key: Key) -> int:
        if isinstance(key, str):
            row = self.vocabulary.indices.get(key)
            return self.vocabulary.index(key) if row is None else row
        if not isinstance(key, int | np.integer) or isinstance(key, bool):
            raise NnlmError(f"A key must be a word or the index of a row; got {key!r}.")
        if not -len(self) <= int(key) < len(self):
            raise UnknownWordError(str(key), [])
        return int(key) % len(self)

    @property
    def norms(self) -> np.ndarray:
        """(V,) lengths; 1 for a zero vector, whose cosine with anything is then 0."""
        return lengths_of(self.matrix)

    def get_vector(self, key: Key, norm: bool = False) -> np.ndarray:
        """A copy of a word's vector; with `norm`, scaled to length 1."""
        vector = self.matrix[self._row(key)]
        return _unit(vector) if norm else vector.copy()

    def doesnt_match(self, words: Iterable[Key]) -> Key:
        """The word that is least like their mean. Unknown words are left out, with a warning."""
        words = words.split() if isinstance(words, str) else list(words)
        if not (known := [word for word in words if word in self]):
            raise NnlmError("doesnt_match needs at least one word that the model knows.")
        if unknown := [word for word in words if word not in self]:
            warnings.warn(f"Left out, as they are unknown: {', '.join(map(str, unknown))}")
        units = np.array([self.get_vector(word, norm=True) for word in known])
        likeness = units @ units.mean(axis=0)
        return known[min(range(len(known)), key=lambda at: (likeness[at], str(known[at])))]

    def similar_by_vector(
        self, vector: ArrayLike, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Any:
        """The words nearest by cosine to a vector, as `most_similar` gives them."""
        terms: list[Any] = [vector]
        return self.most_similar(terms, topn=topn, restrict_vocab=restrict_vocab)

    def similarity(self, w1: Key, w2: Key) -> float:
        """The cosine of two words' vectors: 1 if they point the same way, and 0 at right angles."""
        return float(self.get_vector(w1, norm=True) @ self.get_vector(w2, norm=True))

    def get_mean_vector(
        self,
        keys: Iterable[Any],
        weights: ArrayLike | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> np.ndarray:
        """The mean of some words' vectors, such as those of `model.tokenise(text)`.

        Each is first scaled to length 1, unless `pre_normalize` is False. Unknown words are left
        out, unless `ignore_missing` is False. With no known word, the mean is all zeros.
        """
        if isinstance(keys, str):
            raise NnlmError("This takes a list of words, such as model.tokenise(text).")
        keys = list(keys)
        if not keys:
            raise NnlmError("A mean needs at least one word.")
        shares = np.ones(len(keys)) if weights is None else np.asarray(weights, float)
        if shares.shape != (len(keys),) or not np.isfinite(shares).all():
            raise NnlmError(f"There must be one finite weight for each of the {len(keys)} words.")
        is_vector = [isinstance(key, np.ndarray) for key in keys]
        words = [at for at in range(len(keys)) if not is_vector[at]]
        if ignore_missing:
            words = [at for at in words if keys[at] in self]
        vectors = self.matrix[[self._row(keys[at]) for at in words]]
        word_shares = shares[words] / lengths_of(vectors) if pre_normalize else shares[words]
        total = word_shares @ vectors
        for at in np.flatnonzero(is_vector):
            total += shares[at] * self._checked_vector(keys[at])
        total /= np.abs(shares[words]).sum() + np.abs(shares[is_vector]).sum() or 1
        return (_unit(total) if post_normalize else total).astype(self.matrix.dtype)

    def n_similarity(self, ws1: Iterable[Key], ws2: Iterable[Key]) -> float:
        """The cosine of the mean vectors of two lists of words."""
        first = self.get_mean_vector(ws1, pre_normalize=False, post_normalize=True)
        second = self.get_mean_vector(ws2, pre_normalize=False, post_normalize=True)
        return float(first @ second)

    def save_word2vec_format(
        self,
        fname: PathLike,
        fvocab: PathLike | None = None,
        binary: bool = False,
        total_vec: int | None = None,
        write_header: bool = True,
        prefix: str = "",
        append: bool = False,
        sort_attr: str = "count",
    ) -> None:
        """Write the vectors under any name, with the commonest word first.

        Without the header, that is GloVe's format. `fvocab` gets each word with its count. As with
        `Model.save`, what a file held is never lost, so `append` and `total_vec` are refused.
        """
        if append or total_vec not in (None, len(self)) or (binary and not write_header):
            raise NnlmError(
                "nnlm writes only whole files: no append, and no binary without a header."
            )
        if Path(fname).suffix.lower() in (".gz", ".bz2", ".xz"):
            raise NnlmError(f"Cannot write {fname}: nnlm writes no compressed files.")
        if not np.isfinite(self.matrix).all():
            raise NnlmError(f"Cannot write {fname}: the vectors hold NaN or Inf.")
        counts = self.vocabulary.counts
        order = np.argsort(-counts, kind="stable") if sort_attr == "count" else np.arange(len(self))
        words = [prefix + self.index_to_key[row] for row in order.tolist()]
        text_format = "word2vec-text" if write_header else "glove"
        write_vectors(
            fname, words, self.matrix[order], "word2vec-binary" if binary else text_format
        )
        if fvocab is not None:
            write_counts(fvocab, words, counts[order].tolist())

    def most_similar(
        self,
        positive: Terms = None,
        negative: Terms = None,
        topn: int | None = 10,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
        indexer: Any = None,
    ) -> Any:
        """The words nearest to the sum of these unit vectors, less the words that were given.

        The result is a list of (word, cosine). With `topn=None` it is an array of the cosines of
        all the rows searched. Those are `[clip_start:clip_end]`, or else `[:restrict_vocab]` if
        that is given. An `indexer`, such as gensim's AnnoyIndexer, does the search instead.
        """
        if isinstance(topn, int | np.integer) and topn < 1:
            return []
        query, given = self._query([*_weighted(positive, 1.0), *_weighted(negative, -1.0)])
        if restrict_vocab:
            rows = self._rows(0, checked("restrict_vocab", restrict_vocab, "int"))
        else:
            start = checked("clip_start", clip_start, "int", at_least=0)
            rows = self._rows(start, checked("clip_end", clip_end or 0, "int"))
        if topn is None:
            searched = self.matrix[rows.start : rows.stop]
            return searched @ query / lengths_of(searched)
        count = checked("topn", topn, "int", at_least=1)
        if indexer is not None:
            return indexer.most_similar(query, count)
        best, cosines = self.search(rows).by_cosine(query, count + len(given))
        return self.ranking(best + rows.start, cosines, given, count)

    def _query(self, terms: list[tuple[Any, float]]) -> tuple[np.ndarray, set[int]]:
        """The direction of the terms' weighted sum, and the rows that they name."""
        if not terms:
            raise NnlmError("most_similar needs at least one word or vector.")
        query = np.zeros(self.vector_size, self.matrix.dtype)
        given = set()
        for term, weight in terms:
            if isinstance(term, Key):
                given.add(row := self._row(term))
                vector = _unit(self.matrix[row])
            else:
                vector = self._checked_vector(term)
            query += weight * vector
        return _unit(query), given

    def _checked_vector(self, term: Any) -> np.ndarray:
        vector = np.asarray(term)
        if vector.shape != (self.vector_size,):
            raise NnlmError(f"A vector must have shape {(self.vector_size,)}; got {vector.shape}.")
        if vector.dtype.kind not in "biuf" or not np.isfinite(vector).all():
            raise NnlmError("A vector must hold finite numbers.")
        return vector

    def _rows(self, start: int, stop: int) -> range:
        """As in gensim, a stop of 0 is no limit, and a negative one counts from the end."""
        return range(len(self))[start : stop or None]

    def most_similar_to_each(
        self, words: Iterable[Key], topn: int = 10, restrict_vocab: int | None = None
    ) -> list[Ranking]:
        """`most_similar` for each of many words. It is many times faster than a loop."""
        topn = checked("topn", topn, "int", at_least=1)
        rows = [self._row(word) for word in ([words] if isinstance(words, str) else words)]
        if restrict_vocab is not None:
            restrict_vocab = checked("restrict_vocab", restrict_vocab, "int", at_least=1)
        matrix, queries = self.matrix[:restrict_vocab], self.matrix[rows]
        if not rows:
            return []
        units = queries / lengths_of(queries)[:, None]
        found = all_by_cosine(matrix, units, min(topn + 1, len(matrix)))
        return [
            self.ranking(best, cosines, {row}, topn)
            for row, best, cosines in zip(rows, *found, strict=True)
        ]

    def search(self, rows: range | None = None) -> Search:
        """The search of these rows, or of all, which keeps their lengths between queries."""
        if rows is None:
            rows = range(len(self))
        if self._searched is not self.matrix or len(self._searches) > _MOST_SEARCHES:
            self._searches = {}
            self._searched = self.matrix
        if rows not in self._searches:
            self._searches[rows] = Search(self.matrix[rows.start : rows.stop])
        return self._searches[rows]

    def ranking(self, rows: np.ndarray, values: np.ndarray, left_out: set[int], k: int) -> Ranking:
        """The first k of these rows that are not left out, as words with their values."""
        words = self.vocabulary.words
        pairs = zip(rows.tolist(), values.tolist(), strict=True)
        return Ranking([(words[row], value) for row, value in pairs if row not in left_out][:k])

    def __reduce__(self) -> tuple[type, tuple[Vocabulary, np.ndarray]]:
        """A copy must not take over searches, whose views would no longer be of its matrix."""
        return type(self), (self.vocabulary, self.matrix)


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / ((vector @ vector) ** 0.5 or 1)


def _weighted(terms: Any, sign: float) -> Iterator[tuple[Any, float]]:
    """Each key or vector with its weight. As in gensim, a weight of its own replaces the sign."""
    if terms is None:
        return
    is_vector = isinstance(terms, np.ndarray) and terms.ndim < 2
    if is_vector or isinstance(terms, str) or not isinstance(terms, Iterable):
        terms = [terms]
    for term in terms:
        first = term[0] if isinstance(term, list | tuple) and term else None
        if not isinstance(first, Key | np.ndarray):
            yield term, sign
        elif len(term) == 2 and (isinstance(term, tuple) or isinstance(first, str | np.ndarray)):
            yield first, checked("A weight", term[1], "float")
        else:  # gensim would read the list [1, 0] as row 1 with a weight of 0
            raise NnlmError(
                "Write a weighted word or row as a tuple (key, weight), and a vector as a NumPy "
                f"array; got {term!r:.60}."
            )
