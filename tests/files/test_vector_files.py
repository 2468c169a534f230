import gzip
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import nnlm
from nnlm.files.vector_export import write_vectors
from nnlm.files.vector_files import holds_vectors, read_vectors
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
    write_vectors(path, WORDS, matrix, file_format, overwrite=True)
    words, read = read_vectors(path)
    assert words == WORDS and np.array_equal(read, matrix)
    assert holds_vectors(path, WORDS)


@pytest.mark.parametrize(
    "content",
    [
        b"2 2\na 1 2 \nb 3 4 \n",
        b"\xef\xbb\xbf2 2\r\na 1 2\r\n\r\nb 3 4",
        b"\na\t1\t2\nb  3.0  4e0\n\n",
        gzip.compress(b"a 1 2\nb 3 4\n", mtime=0),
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
        (b"a 1 2\nb 3 4 c 5 6\n", "row 2 .* has 5 values"),
        (b"2 2\na 1 2\n3 4\n", "row 2 .* has 1 values"),
        (b"2 2\na 1 2\nb\n", "row 2 .* has 0 values"),
        (b"a 1 2\na 1e99 4\n", "row 2 .* Inf"),
        (b"2 2\na 1 2\nb nan 4\n", "row 2 .* NaN"),
        (b"2 2\na 1 2\nb x 4\n", "row 2 .*'x'"),
        (b"1 2\na 1 2\nb 3 4\n", "row 2 .* past the 1 rows"),
        (b"99999999999 2\na 1 2\nb 3 4\n", "row 3 is missing"),
        (b"1 99999999999\na 1 2\n", "100,000"),
        (b"2 2\na \0\0\0\0\0\0\0\0\nb \0\0\0\0\0", "row 2 .* has 1 values"),
        (b"1 2\n" + bytes(20_000), "row 1 .* over 10,000 bytes"),
        (b"0 2\n", "no words"),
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


def saved(layout, words, matrix):
    """A file with these words, as bytes, whatever they are."""
    header = b"" if layout == "glove" else b"%d %d\n" % matrix.shape
    if layout in ("glove", "text"):
        rows = [" ".join(map(repr, row.tolist())).encode() + b"\n" for row in matrix]
    else:
        rows = [row.astype("<f4").tobytes() + b"\n" * (layout == "binary") for row in matrix]
    return header + b"".join(word + b" " + row for word, row in zip(words, rows, strict=True))


LAYOUTS = ["glove", "text", "binary", "binary without LF"]
WIDE = np.random.default_rng(1).normal(size=(3000, 50)).astype(np.float32)  # several blocks
MANY = [b"w%d" % number for number in range(len(WIDE))]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("at", [0, 2, 4])
@pytest.mark.parametrize(
    ("odd", "kept"),
    [
        (b"na\xefve", r"na\xefve"),
        ("да".encode()[:3], r"д\xd0"),
        (b"", None),
        (b". . .", ". . ."),
        (b"new york", "new york"),
        (b"at the", "at the"),
    ],
)
def test_an_odd_word_costs_no_other_row(layout, at, odd, kept, here):
    words = [*MANY[:at], odd, *MANY[at + 1 : 5]]
    (here / "v").write_bytes(saved(layout, words, WIDE[:5]))
    with pytest.warns(UserWarning, match=f"v has 1 odd row: row {at + 1} "):
        model = nnlm.load("v")
    rows = [row for row in range(5) if row != at or kept]
    assert model.vocab == [kept if row == at else f"w{row}" for row in rows]
    assert np.array_equal(model.vectors.matrix, WIDE[rows])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_first_of_equal_words_is_kept_with_one_warning(layout, here):
    (here / "v").write_bytes(saved(layout, [*MANY[:-2], b"w7", b"w9"], WIDE))
    with pytest.warns(UserWarning, match="2 odd rows.*row 2999 .'w7'.* row 8") as caught:
        words, matrix = read_vectors("v")
    assert len(caught) == 1
    assert words == [word.decode() for word in MANY[:-2]] and np.array_equal(matrix, WIDE[:-2])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_unicode_spaces_are_ordinary_words(layout, here):
    words = ["\xa0", "\x85", "\u2028", "a\u3000b", "\x1c"]
    (here / "v").write_bytes(saved(layout, [word.encode() for word in words], WIDE[:5]))
    with warnings.catch_warnings(action="error"):
        assert nnlm.load("v").vocab == words


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("limit", [1, 2000, 2999])
def test_a_limit_never_meets_a_later_fault(layout, limit, here):
    (here / "v").write_bytes(saved(layout, MANY, WIDE)[:-60])
    words, matrix = read_vectors("v", limit)
    assert len(words) == limit and np.array_equal(matrix, WIDE[:limit])
    with pytest.raises(nnlm.NnlmError, match="row 3000 .* values, not 50"):
        read_vectors("v", 5000)


@pytest.mark.parametrize(
    ("vectors", "labels", "content"),
    [
        ("vectors.tsv", "metadata.tsv", "new york\n\xa0\n"),
        ("tensors.tsv", "metadata.tsv", "\ufeffnew york\r\n\r\n\xa0\r\n\r\n"),
        ("v.tsv", "v_metadata.tsv", "word\tcount\nnew york\t9\n\xa0\t7\n"),
        ("v.tsv", "v_metadata.tsv", "id\tword\n0\tnew york\n1\t\xa0"),
    ],
)
def test_projector_labels(vectors, labels, content, here):
    (here / vectors).write_text("1\t2\n3\t4\n")
    assert not holds_vectors(vectors, ())
    with pytest.raises(nnlm.NnlmError, match="_metadata.tsv, which is missing"):
        read_vectors(vectors)
    (here / labels).write_bytes(content.encode())
    words, matrix = read_vectors(vectors)
    assert words == ["new york", "\xa0"] and matrix.tolist() == [[1, 2], [3, 4]]
    assert holds_vectors(vectors, ()) and read_vectors(vectors, 1)[0] == ["new york"]


def test_an_empty_label_does_not_shift_the_others(here):
    (here / "vectors.tsv").write_text("0\t0\n1\t2\n3\t4\n")
    (here / "metadata.tsv").write_text("\na\nb\n")
    with pytest.warns(UserWarning, match="row 1 .* no word"):
        words, matrix = read_vectors("vectors.tsv", limit=2)
    assert words == ["a"] and matrix.tolist() == [[1, 2]]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"Chapter 1\nCall me later.\n", False),
        (b"Chapter 1\n", False),
        (b"1 Buy milk\n2 Walk 3 miles\n", False),
        (b"the 100\nof 60\n", False),
        (b"the\t100\t0.5\nof\t60\t0.3\n", False),
        (b"cat dog 9.5\ncup mug 8\n", False),
        (b"cat dog 9.5 0.3\ncup mug 8 1.1\n", False),
        (b"1 2 3\n4 5 6\n", False),
        (b"0.5 2.5 3\n0.7 5.5 6\n", False),
        (b"a 1 2\nb 3 4\nThe rest is prose.\n", False),
        (b"", False),
        (b"\x89PNG\r\n\x1a\n\0\0", False),
        (gzip.compress(b"a 1 2\n", mtime=0)[:-12], False),
        (b"alice 90.5 80.5\nbob 85.0 70.5\n", False),
        (b"alice 1.5 -2\nbob 3 4\n", False),
        (b"a 1 -2\n", False),
        (b"a 1 -2\nb 3 4\nc 5 6\n", False),
        (b"b 1 2\na 3 4\n", True),
        (b"2 1\na 0.5\nb 2\n", True),
        (b"a 1 -2\nb 3 4\na 5 6\n", True),
        (b"1 2\na fff?fff?\n", True),
    ],
)
def test_only_vectors_count_as_vectors(content, expected, here):
    (here / "file.bin").write_bytes(content)
    with warnings.catch_warnings(action="error"):
        assert holds_vectors("file.bin", ["a", "b"]) is expected
    assert not holds_vectors("absent", None) and not holds_vectors(here, None)


@given(
    layout=st.sampled_from(LAYOUTS), at=st.integers(0, 80), junk=st.binary(min_size=1, max_size=4)
)
def test_damage_gives_vectors_or_one_clear_error(tmp_path_factory, layout, at, junk):
    content = saved(layout, MANY[:6], MATRIX)
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(content[:at] + junk + content[at + 1 :])
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            words, matrix = read_vectors(path)
    except nnlm.NnlmError as error:
        assert str(error).isprintable() and not holds_vectors(path, None)
    else:
        assert len(set(words)) == len(matrix) and np.isfinite(matrix).all()
