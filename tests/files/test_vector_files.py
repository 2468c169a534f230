import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import nnlm
from nnlm.files.vector_export import write_vectors
from nnlm.files.vector_files import read_vectors
from tests.support import peer

WORDS = ["café", "12", "nan", "=x", "#", "no\xa0break"]
MATRIX = np.random.default_rng(0).normal(size=(6, 3)).astype(np.float32)
GENSIM_MODES = {
    "word2vec-text": (False, True),
    "word2vec-binary": (True, True),
    "glove": (False, False),
}


@pytest.mark.parametrize("file_format", GENSIM_MODES)
def test_round_trips_through_gensim(file_format, here):
    binary, header = GENSIM_MODES[file_format]
    write_vectors("ours", WORDS, MATRIX, file_format)
    theirs = peer("gensim.models").KeyedVectors.load_word2vec_format(
        "ours", binary=binary, no_header=not header
    )
    assert theirs.index_to_key == WORDS and np.array_equal(theirs.vectors, MATRIX)
    theirs.save_word2vec_format("theirs.gz", binary=binary, write_header=header)
    model = nnlm.load("theirs.gz")
    assert model.vocab == WORDS and np.array_equal(model.vectors.matrix, MATRIX)


def test_projector_files_match_gensims(here):
    write_vectors("ours.vec", WORDS, MATRIX, "word2vec-text")
    peer("gensim.scripts.word2vec2tensor").word2vec2tensor("ours.vec", "theirs")
    nnlm.load("theirs_tensor.tsv").save("ours.tsv")
    assert (here / "ours_metadata.tsv").read_bytes() == (here / "theirs_metadata.tsv").read_bytes()
    assert np.array_equal(np.loadtxt("ours.tsv", np.float32, delimiter="\t"), MATRIX)


@pytest.mark.parametrize("file_format", [*GENSIM_MODES, "projector"])
@given(
    matrix=arrays(
        np.float32,
        st.tuples(st.just(6), st.integers(2, 5)),
        elements=st.floats(width=32, allow_nan=False, allow_infinity=False),
    )
)
def test_any_values_survive(file_format, tmp_path_factory, matrix):
    path = tmp_path_factory.getbasetemp() / f"{file_format}.any"
    write_vectors(path, WORDS, matrix, file_format)
    words, read = read_vectors(path)
    assert words == WORDS and np.array_equal(read, matrix)


@pytest.mark.parametrize(
    "content",
    [
        b"2 2\na 1 2 \nb 3 4 \n",
        b"\xef\xbb\xbf2 2\r\na 1 2\r\n\r\nb 3 4",
        b"\na\t1\t2\nb  3.0  4e0\n\n",
        gzip.compress(b"a 1 2\nb 3 4\n"),
    ],
)
def test_text_as_people_save_it(content, here):
    (here / "file").write_bytes(content)
    model = nnlm.load("file")
    assert model.vocab == ["a", "b"] and model.vectors.matrix.tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"2 2\na 1 2\nb 3\n", r"row 2 \('b'\) has 1 values"),
        (b"2 2\na 1 2\nb 3 4 5\n", "row 2 .* has 3 values"),
        (b"2 2\na 1 2\na 3 4\n", "row 2 .* repeats the word of row 1"),
        (b"2 2\na 1 2\nb nan 4\n", "row 2 .* NaN"),
        (b"2 2\na 1 2\nb x 4\n", "row 2 .*'x'"),
        (b"1 2\na 1 2\nb 3 4\n", "row 2 .* past the 1 rows"),
        (b"99999999999 2\na 1 2\nb 3 4\n", "row 3 is missing"),
        (b"1 99999999999\na 1 2\n", "100,000"),
        (b"2 2\na \0\0\0\0\0\0\0\0\nb \0\0\0\0\0", "row 2 .* has 1 values"),
        (b"2 2\na 1 2\ncaf\xe9 3 4\n", "not UTF-8"),
    ],
)
def test_faults_name_the_row(content, cause, here):
    (here / "bad.vec").write_bytes(content)
    with pytest.raises(nnlm.NnlmError, match=f"bad.vec: .*{cause}"):
        nnlm.load("bad.vec")


@pytest.mark.parametrize("name", ["v.vec", "v.bin", "v.txt"])
def test_a_word_with_a_space_is_refused_by_name(name, here):
    model = nnlm.train([["new york", "is", "big"]] * 50, arch="cbow", trainer="momentum", sample=0)
    with pytest.raises(nnlm.NnlmError, match="'new york'"):
        model.save(name)
    assert not (here / name).exists()
