import gzip
import shutil
from collections import Counter
from unittest.mock import patch

import joblib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nnlm
from nnlm.data import text
from nnlm.data.reading import Reading
from nnlm.data.tokenisers import TOKENISERS
from tests.support import ROOT, shared

PROSE = "The River, she said, is “deep”.\nA river’s bank — the café's RIVER!\n"


def sentences(data):
    corpus, words = data.train, data.vocabulary.words
    return [[words[i] for i in part] for part in np.split(corpus.tokens, corpus.offsets[1:-1])]


def read(source, **options):
    return nnlm.load_dataset(source, **{"min_count": 1, "next_word": False} | options)


@pytest.mark.parametrize(
    ("piece", "tokens"),
    [
        ("River,", ["river", ","]),
        ("(don’t)", ["(", "don't", ")"]),
        ("'hello'", ["'", "hello", "'"]),
        ("_well-known_", ["_", "well-known", "_"]),
        ("yes--no...", ["yes", "--", "no", "..."]),
        ("$1,000.50.", ["$", "1,000.50", "."]),
        ("well\u2010known", ["well-known"]),
        ("E\u2011mail,", ["e-mail", ","]),
        ("Mr.", ["mr."]),
        ("U.S.,", ["u.s.", ","]),
        ("CAFE\u0301", ["café"]),
        ("हिन्दी।", ["हिन्दी", "।"]),
    ],
)
def test_the_prose_tokeniser(piece, tokens):
    assert TOKENISERS["prose"](piece) == tokens


def test_every_way_in_gives_the_same_corpus(here):
    (here / "plain.txt").write_text(PROSE, "utf-8")
    (here / "windows.txt").write_bytes(("\ufeff" + PROSE.replace("\n", "\r\n\r\n")).encode())
    (here / "packed.gz").write_bytes(gzip.compress(PROSE.strip().encode()))
    (here / "folder/deeper").mkdir(parents=True)
    (here / "folder/.DS_Store").write_bytes(b"\0\xff")
    for name, line in zip(["a.txt", "deeper/b"], PROSE.splitlines(), strict=True):
        (here / "folder" / name).write_text(line, "utf-8")
    expected = [
        ["the", "river", "she", "said", "is", "deep"],
        ["a", "river's", "bank", "the", "café's", "river"],
    ]
    assert sentences(read("plain.txt")) == expected
    for source in [
        "windows.txt",
        "packed.gz",
        "folder",
        map(iter, expected),
        map(np.array, expected),
    ]:
        assert read(source).fingerprint == read("plain.txt").fingerprint


@given(st.text("ab,. \n", max_size=80), st.integers(1, 9), st.integers(1, 3), st.booleans())
def test_encoding_equals_the_plain_way_at_any_block_size(
    tmp_path_factory, content, block, min_count, breaks
):
    content += "\nx x x y y y"
    path = tmp_path_factory.getbasetemp() / "any.txt"
    path.write_text(content)
    lines = [
        [w for piece in line.split() for w in TOKENISERS["prose"](piece)]
        for line in content.split("\n")
    ]
    counts = Counter(word for line in lines for word in line)
    gap = "\n" if breaks else ""
    thinned = "\n".join(
        " ".join(w if counts[w] >= min_count else gap for w in line) for line in lines
    )
    with patch.object(text, "_BLOCK", block):
        scanned = text.Text(path, Reading(tokeniser="prose"))
        vocabulary = scanned.vocabulary(min_count)
        data = nnlm.Dataset("", vocabulary, *[scanned.encode(vocabulary, breaks)] * 3)
    assert sentences(data) == [line.split() for line in thinned.split("\n") if line.split()]
    assert vocabulary.counts.tolist() == [counts[word] for word in vocabulary.words]


@given(st.lists(st.integers(1, 12), min_size=1, max_size=9), st.integers(2, 5), st.integers(1, 20))
def test_blocks_hold_each_ngram_once(lengths, n, size):
    corpus = nnlm.Corpus(np.arange(sum(lengths), dtype=np.int32), np.cumsum([0, *lengths]))
    expected = [
        list(range(i, i + n))
        for a, b in zip(corpus.offsets, corpus.offsets[1:], strict=False)
        for i in range(a, b - n + 1)
    ]
    assert [
        g for block in corpus.blocks(size, n - 1) for g in corpus.part(*block).ngrams(n).tolist()
    ] == expected


def test_a_model_remembers_its_tokeniser(here):
    (here / "text.txt").write_text(PROSE * 50, "utf-8")
    for tokeniser in ("words", "none"):
        nnlm.train("text.txt", arch="cbow", trainer="adam", sample=0, tokeniser=tokeniser).save(
            f"{tokeniser}.h5"
        )
    words, as_is = nnlm.load("words.h5").vectors, nnlm.load("none.h5").vectors
    assert (words.vocabulary.tokeniser, as_is.vocabulary.tokeniser) == ("words", "none")
    assert np.array_equal(words["River"], words["river"]) and "River," not in words
    assert "River," in as_is and "River" not in as_is and "SHE" not in as_is


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("café ".encode("latin-1") * 9, "not UTF-8"),
        ("some text".encode("utf-16"), "not UTF-8"),
        ("some text".encode("utf-16-le"), "not UTF-8"),
        (gzip.compress(b"a b " * 999)[:-9], "cut short"),
        (b"", "no words"),
        (b"each word is rare", "min_count 5"),
        (b"a " * 99, "only one word"),
        (b"a" * 2_000_000, "no space"),
    ],
    ids=range(8),
)
def test_bad_text_is_named_with_its_cause(content, cause, cli, here):
    (here / "corpus.txt").write_bytes(content)
    line = cli.refuses("train", "--data", "corpus.txt", "--arch", "skipgram")
    assert "corpus.txt" in line and cause in line


@pytest.mark.parametrize(
    "source",
    [
        ["tokens", "of", "one", "sentence"],
        [["a"], "b c"],
        [[1, 2]],
        [[["a"]]],
        5,
        [{"text": "a b", "id": 1}],
        [{"a", "b"}],
        {("a", "b"): 1},
    ],
)
def test_other_python_objects_are_refused(source):
    with pytest.raises(nnlm.NnlmError, match="token"):
        read(source)


def test_the_courses_network_trains_on_text_with_any_context(cli, here):
    (here / "text.txt").write_text("One, two, three: here we go again.\n" * 400)
    cli(
        "train",
        "--data",
        "text.txt",
        "--context",
        5,
        "--epochs",
        3,
        "--trainer",
        "adam",
        "--learning-rate",
        0.02,
    )
    assert cli("predict", "model.h5", "two , three : here", "-k", 1).out.startswith(
        "two , three : here we"
    )
    assert "part of text.txt" in cli("evaluate", "model.h5", "--data", "text.txt").out
    (here / "other.txt").write_text("Well: two, three: here we go.")
    assert list(nnlm.evaluate(nnlm.load("model.h5"), "other.txt")) == ["other.txt"]


def test_prepare_yields_exactly_the_courses_ngrams(cli, course_data):
    def phrases(data):
        words = np.array(data.vocabulary.words, object)
        return Counter(
            tuple(g) for c in (data.train, data.valid, data.test) for g in words[c.ngrams(4)]
        )

    assert (
        "465,686 4-grams (372,550 training"
        in cli("prepare", shared("course/raw_sentences.txt"), "ours.mat").out
    )
    assert phrases(nnlm.load_dataset("ours.mat")) == phrases(nnlm.load_dataset(course_data))


def test_prepare_is_seeded_and_invents_no_phrases(here):
    lines = [[*"abcd", f"rare{i}", *"dcba"] for i in range(50)]
    first, again, other = (
        nnlm.prepare(lines, "d.mat", vocab_size=4, seed=seed) for seed in (1, 1, 2)
    )
    assert first.fingerprint == again.fingerprint != other.fingerprint
    assert {"".join(first.vocabulary.words[i] for i in g) for g in first.train.ngrams(4)} == {
        "abcd",
        "dcba",
    }


@pytest.mark.parametrize("marker", ["<unk>", "</s>", "[UNK]", "<|endoftext|>", "<extra_id_0>"])
@given(st.sampled_from(["", "(", "É", "a"]), st.sampled_from(["", ",", "'s", "b."]))
def test_a_marker_stays_whole(marker, before, after):
    for tokenise in (TOKENISERS["prose"], TOKENISERS["words"]):
        expected = [*tokenise(before), marker.lower(), *tokenise(after)]
        assert tokenise(before + marker + after) == expected
    assert TOKENISERS["prose"]("[here]<3") == ["[", "here", "]", "<", "3"]


def test_noise_with_markers_is_no_easier_than_noise():
    model = nnlm.train(shared("cases/text/unk.txt"), numhid2=8, epochs=3, seed=1)
    assert set(model.vocab) >= {"<unk>", "</s>"} and len(model.vocab) == 9
    assert np.exp(model.history.test_ce) > 7.5


def test_a_released_checkpoint_keeps_the_tokeniser_that_cut_markers(here):
    for name in ("markers.txt", "v2-markers-checkpoint.h5"):
        shutil.copy(ROOT / "tests/fixtures/models" / name, here)
    resumed = nnlm.train(resume="v2-markers-checkpoint.h5", epochs=2)
    resumed.save("m.mat")
    assert "<" in resumed.vocab and resumed.history.test_ce == pytest.approx(2.0402557900665377)
    for model in (resumed, nnlm.load("m.mat")):
        assert nnlm.evaluate(model)["test"]["all"].ce == pytest.approx(resumed.history.test_ce)
    assert "<unk>" in nnlm.train("markers.txt", numhid2=2).vocab


def test_a_text_reaches_another_process_as_in_a_sweep(here):
    (here / "a.txt").write_text(PROSE, "utf-8")
    data = read("a.txt")
    assert joblib.Parallel(2)([joblib.delayed(list)(data.train.tokens)]) == [
        list(data.train.tokens)
    ]
