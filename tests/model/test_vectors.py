import inspect
import warnings
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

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


@pytest.mark.parametrize(("alpha", "min_alpha"), [(0.025, 0.0001), (0.05, 0.01)])
def test_the_advice_for_min_alpha_gives_gensims_last_rate(alpha, min_alpha):
    from nnlm_plugins.sgd.trainer import SGD

    with pytest.raises(nnlm.NnlmError, match="final_share, .* min_alpha / alpha"):
        nnlm.train("sample", arch="cbow", min_alpha=min_alpha)
    assert SGD(alpha, final_share=min_alpha / alpha).rate(1) == pytest.approx(min_alpha)


WORDS = [f"w{i}" for i in range(12)]
MATRIX = np.random.default_rng(0).standard_normal((12, 5), np.float32)
ROWS = st.integers(0, 11)
KEYS = st.sampled_from(WORDS) | ROWS | ROWS.map(np.int64)
VECTORS = st.integers(1, 99).map(lambda seed: np.random.default_rng(seed).normal(size=5))
WEIGHTS = st.sampled_from([2, 0.37, -1.61])
TERMS = (
    KEYS
    | VECTORS
    | st.tuples(KEYS | VECTORS, WEIGHTS)
    | st.tuples(st.sampled_from(WORDS), WEIGHTS).map(list)
)
SIDES = st.none() | KEYS | VECTORS | st.lists(TERMS, max_size=3) | st.just(MATRIX[:2])
LIMITS = st.none() | st.integers(-14, 14)
ANY_KEYS = KEYS | st.sampled_from(["W1", "nothing", 12, -1, None, 1.5])
CALLS = {  # each method's arguments, in gensim's order
    "most_similar": [SIDES, SIDES, LIMITS, st.integers(0, 14), LIMITS, LIMITS, st.none()],
    "similar_by_vector": [TERMS, LIMITS, LIMITS],
    "similarity": [KEYS, KEYS],
    "get_vector": [KEYS, st.booleans()],
    # Two words are always equally far from their mean.
    "doesnt_match": [st.permutations([*WORDS[:3], 3, 4, 5, "W7", 12]).map(lambda keys: keys[:5])],
    "__getitem__": [KEYS | st.lists(KEYS, min_size=1) | st.just(np.array([3, 1]))],
    "__contains__": [ANY_KEYS],
    "__len__": [],
}


def both(words=WORDS, matrix=MATRIX):
    theirs = peer("gensim.models").KeyedVectors(matrix.shape[1])
    theirs.add_vectors(words, matrix)
    return nnlm.Vectors(words, matrix), theirs


def test_every_shared_method_has_gensims_parameters():
    ours, theirs = map(type, both())
    methods = {name for name, member in vars(ours).items() if inspect.isfunction(member)}
    shared = {name for name in methods if inspect.isfunction(getattr(theirs, name, None))}
    tested_apart = {"get_mean_vector", "n_similarity", "save_word2vec_format"}
    assert shared - {"__init__"} == {*CALLS, *tested_apart}
    for name in shared - {"__init__"}:
        a, b = (inspect.signature(getattr(kind, name)).parameters for kind in (ours, theirs))
        assert [(n, p.default) for n, p in a.items()] == [(n, p.default) for n, p in b.items()]


@pytest.mark.parametrize("name", CALLS)
@settings(max_examples=150)
@given(data=st.data())
def test_any_call_gives_gensims_answer(name, data):
    ours, theirs = (getattr(vectors, name) for vectors in both())
    parameters = inspect.signature(theirs).parameters.values()
    values = [data.draw(strategy) for strategy in CALLS[name]]
    by_position = data.draw(st.integers(0, len(values)))
    keywords = {
        parameter.name: value
        for parameter, value in list(zip(parameters, values, strict=True))[by_position:]
        if parameter.default is parameter.empty or data.draw(st.booleans())
    }
    try:
        right = theirs(*values[:by_position], **keywords)
    except ValueError:  # there are no terms
        with pytest.raises(nnlm.NnlmError):
            ours(*values[:by_position], **keywords)
        return
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        found = ours(*values[:by_position], **keywords)
    if isinstance(right, list):
        assert [c for _, c in found] == pytest.approx([c for _, c in right], abs=1e-5)
        if len({round(c, 4) for _, c in right}) == len(right) and any(c for _, c in right):
            assert [word for word, _ in found] == [word for word, _ in right]
    else:
        assert np.shape(found) == np.shape(right) and found == pytest.approx(right, abs=1e-5)


def test_a_large_search_is_clipped_and_an_indexer_is_asked():
    matrix = np.random.default_rng(0).standard_normal((9000, 40), np.float32)
    ours, theirs = both([f"w{i}" for i in range(9000)], matrix)
    for clip in [(1000,), (500, 8500), (0, 8000)]:
        a, b = (dict(v.most_similar("w2000", None, 5, *clip)) for v in (ours, theirs))
        assert list(a) == list(b) and a == pytest.approx(b, abs=1e-5)
    indexer = SimpleNamespace(most_similar=lambda vector, count: vector[:count])
    a, b = (v.most_similar("w1", "w2", 3, indexer=indexer) for v in (ours, theirs))
    assert a == pytest.approx(b, abs=1e-6)


@pytest.mark.parametrize(
    "call",
    [
        lambda v: v.most_similar("w1", None, 3, -2),
        lambda v: v.most_similar("w1", topn=0.0),
        lambda v: v.most_similar([("w1", 1, 2)]),
        lambda v: v.most_similar([("w1", np.nan)]),
        lambda v: v.most_similar(np.ones(1)),
        lambda v: v.most_similar(np.full(5, np.nan)),
        lambda v: v.most_similar(np.array(WORDS[:5])),
        lambda v: v.most_similar(12),
        lambda v: v.similar_by_vector([1, 0, 0, 0, 0]),
        lambda v: v.similarity(WORDS[:5], WORDS[:5]),
        lambda v: v[True],
        lambda v: v[1.5],
    ],
)
def test_a_call_without_a_sound_answer_is_refused(call):
    with pytest.raises(nnlm.NnlmError):
        call(nnlm.Vectors(WORDS, MATRIX))


@given(
    words=st.lists(KEYS | st.just("paris"), min_size=1, max_size=6),
    flags=st.tuples(st.booleans(), st.booleans()),
    is_weighted=st.booleans(),
)
def test_means_are_gensims(words, flags, is_weighted):
    ours, theirs = both()
    keys = [*words, np.ones(5, np.float32)] if is_weighted else words
    weights = list(np.linspace(-1, 2, len(keys))) if is_weighted else None
    means = (vectors.get_mean_vector(keys, weights, *flags) for vectors in (ours, theirs))
    assert np.allclose(*means, atol=1e-5)
    similarity = theirs.n_similarity(words, WORDS[:2])
    assert ours.n_similarity(words, WORDS[:2]) == pytest.approx(similarity, abs=1e-5)


@pytest.mark.parametrize("options", [{}, {"binary": True}, {"write_header": False, "prefix": "_"}])
def test_saved_vectors_are_gensims(options, sample_model, gensims):
    for word, count in zip(sample_model.vocab, sample_model.vocabulary.counts, strict=True):
        gensims.set_vecattr(word, "count", count)
    sample_model.wv.save_word2vec_format("ours", "our counts", **options)
    gensims.save_word2vec_format("theirs", "their counts", **options)
    how = {"binary": "binary" in options, "no_header": "write_header" in options}
    ours, theirs = (gensims.load_word2vec_format(name, **how) for name in ("ours", "theirs"))
    assert ours.index_to_key == theirs.index_to_key and np.array_equal(ours.vectors, theirs.vectors)
    assert Path("our counts").read_bytes() == Path("their counts").read_bytes()
