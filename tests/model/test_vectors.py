import numpy as np
import pytest

import nnlm
from tests.support import peer


@pytest.fixture
def gensims(sample_model, here):
    sample_model.save("v.bin")
    return peer("gensim.models").KeyedVectors.load_word2vec_format("v.bin", binary=True)


@pytest.mark.parametrize(
    "query",
    [
        {"positive": "king"},
        {"positive": ["king", "she"], "negative": ["he"], "topn": 3},
        {"positive": [("king", 2.0), "dog"], "restrict_vocab": 40},
        {"negative": "king"},
        {"positive": np.ones(50)},
    ],
)
def test_most_similar_is_gensims(query, sample_model, gensims):
    ours, theirs = (dict(v.most_similar(**query)) for v in (sample_model.vectors, gensims))
    assert list(ours) == list(theirs) and ours == pytest.approx(theirs, abs=1e-5)


def test_lookups_are_gensims(sample_model, gensims):
    vectors = sample_model.vectors
    assert vectors.similarity("king", "dog") == pytest.approx(
        gensims.similarity("king", "dog"), abs=1e-6
    )
    assert np.allclose(vectors[["king", "dog"]], gensims[["king", "dog"]])
    assert "king" in vectors and "paris" not in vectors and len(vectors) == len(gensims)
    with pytest.raises(KeyError):
        vectors["paris"]


@pytest.fixture
def large():
    matrix = np.random.default_rng(0).standard_normal((9000, 40), np.float32)
    matrix[100:110], matrix[200] = matrix[7], 0  # ties, and a zero vector
    return nnlm.Model(nnlm.Vocabulary([f"w{i}" for i in range(9000)]), {nnlm.EMBEDDINGS: matrix})


def assert_neighbours_are_exact(model, row):
    matrix = model.arrays[nnlm.EMBEDDINGS].astype(float)
    cosines = (
        matrix
        @ matrix[row]
        / np.linalg.norm(matrix, axis=1).clip(1e-30)
        / np.linalg.norm(matrix[row])
    )
    right = {
        "cosine": -np.sort(-cosines),
        "euclidean": np.sort(np.linalg.norm(matrix - matrix[row], axis=1)),
    }
    for metric, values in right.items():
        found = nnlm.nearest(model, f"w{row}", 15, metric=metric)
        assert [value for _, value in found] == pytest.approx(values[1:16], abs=1e-4)


@pytest.mark.parametrize("change", ["shrink", "stretch", "replace", "project", "assign", "swap"])
def test_remembered_lengths_follow_the_weights(change, large):
    matrix = large.arrays[nnlm.EMBEDDINGS]
    assert_neighbours_are_exact(large, 3)
    nearest = large.vocabulary.index(nnlm.nearest(large, "w3", 1)[0][0])
    if change in ("shrink", "stretch"):
        matrix[nearest] *= 0.01 if change == "shrink" else 9
    elif change == "replace":
        matrix[5000] = 0.001 * matrix[3]
    elif change == "project":  # across the query, so that no product changes
        across = np.linalg.svd(matrix[3:4])[2][1:20]
        matrix -= matrix @ across.T @ across
    elif change == "assign":
        large.word_embedding_weights = matrix[::-1] * np.arange(1, 9001)[:, None] / 9000
    else:
        matrix[[nearest, 200]] = matrix[[200, nearest]]
    assert_neighbours_are_exact(large, 3)


@pytest.mark.parametrize("options", [{}, {"topn": 1}, {"topn": 3000}, {"restrict_vocab": 5}])
def test_many_words_at_once_equal_a_loop(options, large):
    words = ["w0", "w3", "w8999", "w200"]
    for word, found in zip(
        words, large.vectors.most_similar_to_each(words, **options), strict=True
    ):
        alone = large.vectors.most_similar(word, **options)
        assert [c for _, c in found] == pytest.approx([c for _, c in alone], abs=1e-6)
        assert [w for w, _ in found[:3]] == [w for w, _ in alone[:3]]
