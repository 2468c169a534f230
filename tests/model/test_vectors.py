import numpy as np
import pytest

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
