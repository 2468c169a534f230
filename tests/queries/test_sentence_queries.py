"""Scoring lines, and predicting and generating with a model of sentences."""

import csv
import gzip
import io
import math
import subprocess
from html.parser import HTMLParser

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nnlm
from tests.support import NNLM

TEXT = "The cat sat.\nthe dog ran , the cat sat .\na café\n" * 30
SMALL = {"min_count": 1, "numhid1": 4, "numhid2": 6, "seed": 1, "batchsize": 10, "init_wt": 0.5}
SMALL |= {"preset": "course"}
PIECES = [
    "The",
    "cat",
    "sat.",
    "dog,",
    "café",
    "zork",
    "<unk>",
    "</s>",
    "<s>",
    "a</s>",
    "\x0c",
    "\xad",
]
lines = st.lists(st.sampled_from(PIECES), max_size=7).map(" ".join)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sentences")
    (folder / "train.txt").write_text(TEXT, "utf-8")
    for cases in ("sentences", "ngrams"):
        nnlm.train(folder / "train.txt", cases=cases, epochs=3, **SMALL).save(
            folder / f"{cases}.h5"
        )
    return folder


@pytest.fixture(scope="module")
def file(folder):
    return folder / "sentences.h5"


@pytest.fixture(scope="module")
def model(file):
    return nnlm.load(file)


def evaluated(model, data):
    [groups] = nnlm.evaluate(model, data).values()
    return groups["all"]


@given(text=st.lists(lines, max_size=6))
def test_scores_add_up_to_the_figure_of_evaluate(text, model, folder):
    text = [*text, "cat"]
    (folder / "some.txt").write_text("\n".join(text), "utf-8")
    whole = evaluated(model, folder / "some.txt")
    scores = nnlm.score(model, text, charge_unknown=False)
    assert len(scores) == len(text) and sum(len(line.words) for line in scores) == whole.cases
    assert sum(line.log_prob for line in scores) == pytest.approx(-whole.ce * whole.cases)
    assert scores.perplexity == pytest.approx(whole.perplexity)
    assert scores.log_prob == pytest.approx(-whole.ce * whole.cases)
    assert nnlm.score(model, text) == nnlm.score(model, "\n".join(text))


@given(text=lines, end=st.booleans())
def test_a_list_gets_one_surprisal_for_each_token(text, end, model):
    tokens = text.split()
    [line], [typed] = nnlm.score(model, [tokens], end=end), nnlm.score(model, text, end=end)
    assert line.words[: len(tokens)] == tokens and len(line.words) <= len(tokens) + end
    assert line.log_prob == typed.log_prob and len(line.surprisals) == len(line.words)
    for stop in range(1, len(tokens) + 1):
        [start] = nnlm.score(model, " ".join(tokens[:stop]), end=False)
        assert sum(line.surprisals[:stop]) == pytest.approx(-start.log_prob)


def test_a_fragment_is_scored_without_its_end(cli, here, file, model):
    [whole] = nnlm.score(model, "the cat")
    (here / "s.txt").write_text("the cat")
    out = cli("score", file, "s.txt", "--no-end").out
    assert out == f"{whole.log_prob + whole.surprisals[-1]:.4f}\tthe cat\n"


@given(text=lines)
def test_each_surprisal_is_that_of_predict(text, model):
    [line] = nnlm.score(model, text)
    for place, (word, surprisal) in enumerate(zip(line.read_as, line.surprisals, strict=True)):
        p = dict(nnlm.predict(model, line.words[:place], len(model.vocab)))
        assert surprisal == pytest.approx(-math.log(p[word]))


@pytest.mark.parametrize("layer", ["softmax", "hs", "nce"])
def test_a_long_line_is_scored_by_its_targets_alone(layer, folder, monkeypatch):
    model = nnlm.train(folder / "train.txt", output_layer=layer, **SMALL)
    words = np.random.default_rng(0).choice(model.vocab[2:], 700).tolist()
    expected = evaluated(model, [words]).perplexity
    monkeypatch.setattr("nnlm.model.scoring.MANY_WORDS", 2)
    assert nnlm.score(model, [words]).perplexity == pytest.approx(expected)


def test_a_file_gets_a_line_for_each_of_its_own(cli, here, file, model):
    (here / "s.gz").write_bytes(gzip.compress("\ufeffThe zork\r\n\r\n=café\r\n ".encode()))
    first, _, third, _ = scores = nnlm.score(model, ["the zork", "", "= café", ""])
    ran = cli("score", file, "s.gz", "--csv", "lines.csv")
    assert ran.out == (
        f"{first.log_prob:.4f}\tthe zork=<unk> </s>\n0.0000\n"
        f"{third.log_prob:.4f}\t==<unk> café </s>\n0.0000\n"
    )
    assert "Words: 4, with 2 read as <unk>. Sentences: 2." in ran.err
    rows = list(csv.DictReader((here / "lines.csv").read_text("utf-8-sig").splitlines()))
    assert [float(row["log_probability"]) for row in rows] == [line.log_prob for line in scores]
    assert rows[2]["text"] == "'= café </s>"
    ran = cli("score", file, "s.gz", "--words", "--csv", "words.csv")
    assert f"\tzork=<unk> {first.surprisals[1]:.4f}\t" in ran.out and "nats" in ran.err
    assert f"1,2,zork,<unk>,{first.surprisals[1]}" in (here / "words.csv").read_text("utf-8")
    assert "also an input" in cli.refuses("score", file, "s.gz", "--csv", "s.gz", "--force")
    assert "not a table" in cli.refuses("score", file, "s.gz", "--csv", "words.csv")
    (here / "t.csv").write_text('id,text\n1,"the\nzork"\n')
    assert cli("score", file, "t.csv", "--column", "text").out.endswith("\tthe zork=<unk> </s>\n")


def test_an_unknown_word_gets_only_its_share_of_unk(cli, here):
    rare = "".join(f"the w{i} sat .\n" for i in range(400))
    (here / "t.txt").write_text(rare + TEXT * 3, "utf-8")
    model = nnlm.train("t.txt", valid=["a dog ran"], **SMALL | {"min_count": 5, "epochs": 3})
    typed, literal, english = nnlm.score(
        model, ["the zork sat .", "the <unk> sat .", "the cat sat ."]
    )
    assert np.subtract(typed.surprisals, literal.surprisals) == pytest.approx(
        [0, math.log(400), 0, 0, 0]
    )
    assert literal.log_prob > english.log_prob > typed.log_prob
    model.save("m.h5")
    model.save("m.mat")
    assert nnlm.score(nnlm.load("m.mat"), "the zork sat .")[0].log_prob == pytest.approx(
        typed.log_prob
    )
    (here / "s.txt").write_text("the zork sat .")
    assert float(cli("score", "m.h5", "s.txt", "--no-charge-unknown").out.split()[0]) == round(
        literal.log_prob, 4
    )


@pytest.mark.parametrize("tokeniser", ["prose", "none"])
def test_markers_around_each_line_change_nothing(tokeniser, here):
    (here / "plain.txt").write_text(TEXT, "utf-8")
    (here / "marked.txt").write_text("".join(f"<s> {x} </s>\n" for x in TEXT.splitlines()), "utf-8")
    plain, marked = (
        nnlm.train(f"{n}.txt", tokeniser=tokeniser, **SMALL) for n in ("plain", "marked")
    )
    assert plain.data["fingerprint"] == marked.data["fingerprint"] and "<s>" not in marked.vocab
    assert nnlm.score(marked, "<s> the cat </s>") == nnlm.score(marked, "the cat")
    assert "<s>" not in nnlm.load_dataset("marked.txt", next_word=False).vocabulary.words
    assert nnlm.predict(marked, "<s> the") == nnlm.predict(marked, "the")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "t.jsonl",
            '{"id": 1}\n{"text": "cat"}\n{"text": null}\n\n{"text": ""}\n{"text": "dog"}\n',
        ),
        ("t.csv", "id,text\n1\n2,cat\n3,\n\n,\n5,dog\n"),
    ],
)
def test_every_record_gets_a_row(name, content, cli, here, file):
    (here / name).write_text(content)
    cli("score", file, name, "--column", "text", "--csv", "out.csv")
    rows = csv.DictReader((here / "out.csv").read_text().splitlines())
    assert [(r["line"], r["text"][:3]) for r in rows] == list(
        zip("12345", ["", "cat", "", "", "dog"], strict=True)
    )


def test_a_line_of_spaces_in_a_table_is_no_record(cli, here, file):
    (here / "t.csv").write_text("id,text\n1,cat\n  \n2,dog\n")
    assert len(cli("score", file, "t.csv", "--column", "text").out.splitlines()) == 2


def test_text_without_spaces_is_refused_as_in_training(cli, here, file, model):
    phrase = "我们今天去公园散步吧"
    (here / "zh.txt").write_text(f"{phrase}\n" * 3, "utf-8")
    assert "zh.txt: it is mostly Chinese" in cli.refuses("score", file, "zh.txt")
    with pytest.raises(nnlm.NnlmError, match="mostly Chinese"):
        nnlm.score(model, phrase)
    assert len(nnlm.score(model, ["the cat sat"] * 1024 + [phrase])) == 1025


def test_standard_input_is_read_as_a_file_is(cli, here, file, monkeypatch):
    def piped(content):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(Trickle(content)))

    class Trickle(io.BytesIO):
        def read1(self, size):
            return super().read1(3)  # cuts letters and line ends

    for encoding in ("utf-8", "utf-16"):
        content = "a café\r\n\r\nthe\rcat".encode(encoding)
        (here / "s.txt").write_bytes(content)
        piped(content)
        out = cli("score", file, "--encoding", encoding).out
        assert out == cli("score", file, "s.txt", "--encoding", encoding).out
        assert out.count("\n") == 4
    for content, problem in [(b"caf\xe9", "not UTF-8"), (b"a\0", "NUL")]:
        piped(content)
        assert problem in cli.refuses("score", file, "-")
    assert "Unknown --encoding" in cli.refuses("score", file, "--encoding", "hex")


def test_a_pipe_is_answered_line_by_line_and_may_close(file):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*NNLM, "score", file], bufsize=0, **pipes) as process:
        for word in (b"cat", b"dog"):
            process.stdin.write(word + b"\n")
            assert process.stdout.readline().split()[1] == word
        process.stdout.close()
        process.stdin.write(b"cat\n")
        assert process.wait() == 0 and process.stderr.read() == b""


def test_a_model_of_ngrams_gives_no_total(cli, here, folder):
    model = nnlm.load(folder / "ngrams.h5")
    text = ["the dog ran , zork the cat sat .", "", "the cat"]
    scores = nnlm.score(model, text)
    scored = [at for at, surprisal in enumerate(scores[0].surprisals) if surprisal is not None]
    assert scored == [3, 8] and scores[2].surprisals == [None, None]
    mean = np.mean([scores[0].surprisals[at] for at in scored])
    assert mean == pytest.approx(evaluated(model, [line.split() for line in text]).ce)
    assert {scores.log_prob, scores.perplexity, *(line.log_prob for line in scores)} == {None}
    assert "no totals" in repr(scores) and "no totals" in scores._repr_html_()
    (here / "s.txt").write_text("\n".join(text))
    assert "no totals" in cli.refuses("score", folder / "ngrams.h5", "s.txt")
    ran = cli("score", folder / "ngrams.h5", "s.txt", "--words")
    assert ran.out.endswith("\n-\n-\tthe -\tcat -\n") and "9 of 11 words" in ran.err


def test_what_cannot_be_scored_is_refused(model):
    for bad in (None, b"cat", {"cat"}, [1], [["cat", 1]]):
        with pytest.raises(nnlm.NnlmError, match="must be a string"):
            nnlm.score(model, bad)
    vectors = nnlm.train([TEXT.split()], arch="cbow", trainer="momentum", epochs=1, numhid1=2)
    with pytest.raises(nnlm.NnlmError, match="both sides"):
        nnlm.score(vectors, "cat")


def test_in_a_notebook_words_stay_text(model):
    tags, texts, parser = set(), [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), texts.append
    parser.feed(nnlm.score(model, "<script> cat $")._repr_html_())
    assert "<script> cat $ </s>" in "".join(texts) and "script" not in tags


def test_a_context_has_any_length(cli, here, file, model):
    assert nnlm.predict(model) == nnlm.predict(model, "the cat </s>") != nnlm.predict(model, "a")
    assert nnlm.predict(model, "A dog, the Cat sat.") == nnlm.predict(model, ["cat", "sat", "."])
    ran = cli("predict", file, "The zork", "-k", 1, "--csv", "p.csv")
    [(word, p)] = nnlm.predict(model, "the <unk>", 1)
    assert ran.out == f"the <unk> {word} Prob: {p:.5f}\n" and ran.err.count("zork") == 1
    assert cli("predict", file).out.startswith(f"{nnlm.predict(model)[0][0]} Prob")
    assert "--sed" in cli.refuses("generate", file, "--sed", 1)
    assert nnlm.plots.next_word_bars(model, "a dog cat sat.").axes[0].get_title() == "… cat sat . …"
    assert "Saved" in cli("plot", "next", file).err


@given(
    seed=st.integers(0, 999),
    start=st.sampled_from(["", "a café", "the cat sat ."]),
    least=st.integers(0, 9),
    rule=st.sampled_from([None, "article"]),
)
def test_generated_text_is_one_sentence_that_scores_as_it_says(seed, start, least, rule, model):
    text = nnlm.generate(model, start, seed=seed, min_words=least, rule=rule)
    given = len(start.split())
    assert "</s>" not in text.words and len(text.words) >= max(least, given + 1)
    surprisals = nnlm.score(model, [text.words])[0].surprisals
    assert -np.log(text.probabilities) == pytest.approx(surprisals[given:-1])


def test_generating_stops_where_the_sentence_ends(cli, file, model):
    assert nnlm.generate(model, "the cat sat", 1).words == ["the", "cat", "sat", "."]
    sampled = nnlm.generate(model, rule="sample", seed=3)
    assert cli("generate", file, "--seed", 3).out.startswith(" ".join(sampled.words) + "\n")


def test_the_course_still_wants_known_words(model, capsys):
    nnlm.course.predict_next_word("the", "zork", "sat", model, 1)
    assert capsys.readouterr().out == "Word 'zork' not in vocabulary.\n"


@pytest.fixture(scope="module")
def mostly_unknown():
    return nnlm.train([["the", f"w{i}", "sat", "on", "it"] for i in range(200)], numhid1=8, seed=1)


@pytest.mark.parametrize("rule", ["sample", "article"])
def test_generating_never_draws_an_unknown_word(rule, mostly_unknown):
    assert nnlm.predict(mostly_unknown, "the", 1)[0][0] == "<unk>"
    texts = nnlm.generate(mostly_unknown, "the", rule=rule, count=20, seed=5)
    assert len(texts) == 20 and not any("<unk>" in text.words for text in texts)
    assert texts[3] == nnlm.generate(mostly_unknown, "the", rule=rule, seed=8)


def test_several_lines_are_generated_at_once(cli, file, model):
    texts = nnlm.generate(model, count=3, seed=1)
    out = cli("generate", file, "-n", 3, "--seed", 1).out
    assert out.splitlines() == [" ".join(text.words) for text in texts]


def test_neighbours_are_words_and_a_tied_model_uses_the_cosine(mostly_unknown):
    model, markers = mostly_unknown, {"</s>", "<unk>"}
    everything = nnlm.nearest(model, "the", markers=True)
    assert dict(everything) == pytest.approx(dict(model.wv.most_similar("the")), abs=1e-6)
    assert nnlm.nearest(model, "the") == [pair for pair in everything if pair[0] not in markers]
    for rule in (None, "distance"):
        assert [w for w, _ in nnlm.analogy(model, "the", "sat", "on", rule=rule).answers] == ["it"]
    assert nnlm.analogy(model, "the", "sat", "on").rule == "offset"
