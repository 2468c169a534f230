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


@pytest.mark.parametrize(
    "change", ["shrink", "stretch", "replace", "project", "assign", "swap", "mask"]
)
def test_remembered_lengths_follow_the_weights(change, large):
    matrix = large.arrays[nnlm.EMBEDDINGS]
    if change == "mask":  # one far row, which differs from the query only where that is zero
        matrix[3, 20:], matrix[4000, :20], matrix[4000, 20:] = 0, matrix[3, :20], 10
    assert_neighbours_are_exact(large, 3)
    nearest = large.vocabulary.index(nnlm.nearest(large, "w3", 1)[0][0])
    if change in ("shrink", "stretch"):
        matrix[nearest] *= 0.01 if change == "shrink" else 9
    elif change == "replace":
        matrix[5000] = 0.001 * matrix[3]
    elif change == "project":  # across the query, so that no product changes
        across = np.linalg.svd(matrix[3:4])[2][1:20]
        matrix -= matrix @ across.T @ across
    elif change == "mask":
        matrix[4000, 20:] = 0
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


def test_gensims_other_names_do_what_its_do(sample_model, gensims):
    ours = sample_model.wv
    assert ours.key_to_index == gensims.key_to_index and np.allclose(ours.vectors, gensims.vectors)
    for norm in (False, True):
        assert np.allclose(
            ours.get_vector("king", norm=norm), gensims.get_vector("king", norm=norm)
        )
    rng = np.random.default_rng(0)
    for words in (
        list(map(str, rng.choice(ours.index_to_key, 5, replace=False))) for _ in range(50)
    ):
        assert ours.doesnt_match(words) == gensims.doesnt_match(words)
    with pytest.warns(UserWarning, match="paris"):
        assert ours.doesnt_match([*words, "paris"]) == gensims.doesnt_match(words)
    a, b = (dict(v.similar_by_vector(gensims["king"], 5, 60)) for v in (ours, gensims))
    assert list(a) == list(b) and a == pytest.approx(b, abs=1e-5)
    cosine = nnlm.distance(sample_model, "king", "dog", metric="cosine")
    assert cosine == pytest.approx(gensims.distance("king", "dog"), abs=1e-6)
    theirs = type(gensims).load_word2vec_format("v.bin", binary=True, limit=9)
    first = nnlm.load("v.bin", limit=9).wv
    assert first.index_to_key == theirs.index_to_key and np.array_equal(
        first.matrix, theirs.vectors
    )


def test_vectors_from_anywhere_can_be_scored(gensims, here):
    vectors = nnlm.Vectors(gensims.index_to_key, gensims.vectors)
    (here / "p").write_text("king\tqueen\t8\nhe\tshe\t7\ndog\tcould\t1\nday\the\t2\n")
    (here / "q").write_text(": a\neat ate write wrote\nhe she day could\n")
    assert nnlm.evaluate_pairs(vectors, "p").pearson == pytest.approx(
        gensims.evaluate_word_pairs("p")[0][0], abs=1e-5
    )
    assert (
        nnlm.evaluate_analogies(vectors, "q").accuracy
        == gensims.evaluate_word_analogies("q")[0]
        == 0.5
    )
    assert nnlm.Vectors(["a", "b"], [[1, 0], [1, 1]]).similarity("a", "b") == pytest.approx(
        0.5**0.5
    )
    assert nnlm.nearest(vectors, "king") == vectors.most_similar("king")
    assert np.array_equal(vectors.get_vector(3), gensims.get_vector(3))
    for matrix in ([[1, 2]], [[1], [np.nan]]):
        with pytest.raises(nnlm.NnlmError, match="for each of 2 words"):
            nnlm.Vectors(["a", "b"], matrix)


def test_a_keyword_of_gensims_names_ours(cli):
    with pytest.raises(
        nnlm.NnlmError, match="'vector_size' is gensim's name for it. Here it is numhid1"
    ):
        nnlm.train("sample", arch="cbow", vector_size=10)
    assert "here it is threads" in cli.refuses("train", "--workers", 2)
