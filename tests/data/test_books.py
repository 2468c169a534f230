"""Books as they are downloaded, and texts that are cut into letters."""

import textwrap

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nnlm
from nnlm.data import text
from nnlm.data.books import is_wrapped
from nnlm.data.tokenisers import TOKENISERS
from tests.support import shared

WORDS = np.array(["a", "we", "the", "river", "morning,", "home.", "wonderful"])
LICENCE = "You may copy this.\n" * 30


def paragraphs(seed=0):
    rng = np.random.default_rng(seed)
    return [" ".join(rng.choice(WORDS, rng.integers(1, 150))) for _ in range(40)]


def downloaded(clean, width=70, article="THIS", newline="\n"):
    body = "\n\n".join(textwrap.fill(paragraph, width) for paragraph in clean)
    start, end = (f"*** {x} OF {article} PROJECT GUTENBERG EBOOK X ***" for x in ("START", "END"))
    return f"Title\n{start}\n\n{body}\n\n{end}\n{LICENCE}".replace("\n", newline).encode()


def fingerprint(path, **options):
    return nnlm.load_dataset(path, min_count=1, **options).fingerprint


@given(
    seed=st.integers(0, 99),
    width=st.integers(55, 110),
    article=st.sampled_from(["THE", "THIS"]),
    newline=st.sampled_from(["\n", "\r\n", " \n"]),
    block=st.sampled_from([61, 10_000]),
)
def test_a_download_reads_as_a_clean_copy(seed, width, article, newline, block, tmp_path_factory):
    folder, clean = tmp_path_factory.mktemp("book"), paragraphs(seed)
    (folder / "clean.txt").write_text("\n".join(clean))
    (folder / "book.txt").write_bytes(downloaded(clean, width, article, newline))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "_BLOCK", block)
        assert fingerprint(folder / "book.txt") == fingerprint(folder / "clean.txt")


def test_a_book_that_we_did_not_write():
    assert fingerprint(shared("cases/text/wrapped.txt")) == fingerprint(
        shared("cases/text/paragraphs.txt")
    )


@pytest.mark.parametrize("name", ["benchmark/ptb/ptb.valid.txt", "cases/text/lines.txt"])
def test_a_sentence_on_each_line_is_not_wrapped(name):
    assert not is_wrapped(shared(name).read_text())


def test_names_and_verse_are_not_wrapped():
    assert not is_wrapped("emma\nolivia\nava\n" * 99)
    assert not is_wrapped("The river runs beside the road and on towards the sea.\n" * 99)


def test_one_line_says_so_and_one_option_overrules_it(cli, here):
    (here / "book.txt").write_bytes(downloaded(paragraphs()))
    train = ["train", "--data", "book.txt", "--preset", "course", "--min-count", 1, "--save"]
    [note] = [line for line in cli(*train, "joined.h5").err.splitlines() if "--lines keep" in line]
    assert "joined" in note and "Gutenberg" in note and "title" not in nnlm.load("joined.h5").vocab
    assert "joined" not in cli(*train, "kept.h5", "--lines", "keep").err
    for model in (nnlm.load("kept.h5"), nnlm.train(init="kept.h5")):
        assert "title" in model.vocab and list(nnlm.evaluate(model)) == ["validation", "test"]
    rows = cli("score", "joined.h5", "book.txt").out.splitlines()
    assert len(rows) == len((here / "book.txt").read_text().splitlines())

    (here / "narrow.txt").write_bytes(downloaded(paragraphs(), width=30))
    assert fingerprint("narrow.txt", lines="join") == fingerprint("book.txt")
    assert fingerprint("narrow.txt") != fingerprint("book.txt")


def test_wikitexts_joiners_stay_whole():
    assert [TOKENISERS["prose"](x) for x in ("@-@", "@,@", "@.@")] == [["@-@"], ["@,@"], ["@.@"]]


@pytest.mark.parametrize(
    "names", [["Emma", "Olivia", "Ava"], ["我们今天去公园散步", "他们在图书馆看书"]]
)
def test_letters_serve_names_and_scripts_without_spaces(names, cli, here):
    lines = [f"{name}{name[0] * i}" for name in names for i in range(3)]
    (here / "names.txt").write_text("\n".join(lines * 4), "utf-8")
    assert "`letters`" in cli.refuses("train", "--data", "names.txt", "--quiet")
    cli("train", "--data", "names.txt", "--tokeniser", "letters", "--min-count", 1, "--epochs", 30)
    model = nnlm.load("model.h5")
    assert set(model.vocab) == {*"".join(names).lower(), "</s>", "<unk>"}
    made = cli("generate", "model.h5", names[1][:2], "-k", 1, "-n", 1).out
    assert made.startswith(names[1].lower())
    assert len(cli("score", "model.h5", "names.txt").out.splitlines()) == 4 * len(lines)


def test_an_indent_starts_a_paragraph_and_quotation_marks_are_as_typed(here):
    clean = [f"\"{text}\" 'so'" for text in paragraphs() if len(text) > 80]
    curly = [f"“{text[1:-6]}” ‘so’" for text in clean]
    (here / "clean.txt").write_text("\n".join(clean))
    book = "\n".join(textwrap.fill(text, initial_indent="   ") for text in curly)
    (here / "book.txt").write_text(book, "utf-8")
    assert fingerprint("book.txt") == fingerprint("clean.txt")


STORY = "Ottoline went home.\n" * 1400  # over 4,000 words


def words_of(path):
    data = nnlm.load_dataset(path, min_count=1, next_word=False)
    return dict(zip(data.vocabulary.words, data.vocabulary.counts.tolist(), strict=True))


@pytest.mark.parametrize("repeats", [1, 10], ids=["short", "longer than a file's head"])
@pytest.mark.parametrize("order", ["BS", "SB", "BSB", "BM"])
def test_only_notices_are_left_out_of_joined_files(order, repeats, here, caplog):
    book = downloaded(paragraphs())
    second = "\ufeff*** START OF THE PROJECT GUTENBERG EBOOK Y ***\n" + STORY * repeats
    parts = {"B": book.rstrip(), "S": f"\n{STORY * repeats}".encode(), "M": second.encode()}
    (here / "all.txt").write_bytes(b"".join(parts[letter] for letter in order))
    counts = words_of("all.txt")
    assert counts["ottoline"] == 1400 * repeats and "gutenberg" not in counts
    assert counts["river"] == order.count("B") * book.count(b"river")
    everything = len((here / "all.txt").read_text("utf-8").replace("\ufeff", " ").split())
    [warning] = [record.message for record in caplog.records if record.levelname == "WARNING"]
    assert f"left out {everything - sum(counts.values()):,} words" in warning


def test_the_shared_old_etext_and_verse():
    old, clean, verse = (
        shared(f"cases/more_text/{name}.txt")
        for name in ("old_etext", "old_etext_clean", "prose_and_verse")
    )
    assert fingerprint(old) == fingerprint(clean)
    assert len(nnlm.load_dataset(verse, next_word=False).train.offsets) - 1 == 12 + 12


@pytest.mark.parametrize("blank_lines", [0, 3])
def test_a_log_has_no_paragraphs_to_be_joined_into(blank_lines, here):
    lines = [f"2020-01-01 10:00:07 status installed library-{i}:amd64 1.0-1" for i in range(999)]
    lines[200:800:200] = ["" if blank_lines else lines[0]] * 3
    (here / "log.txt").write_text("\n".join(lines))
    offsets = nnlm.load_dataset("log.txt", next_word=False).train.offsets
    assert len(offsets) - 1 == 999 - blank_lines


@pytest.mark.parametrize(("name", "start"), [("a.HTM", "<body>"), ("a", "<!DOCTYPE html>\n<html>")])
def test_a_web_page_is_read_as_its_text(name, start, here):
    clean = paragraphs()
    body = "".join(f'<p class="x">{textwrap.fill(paragraph)}' for paragraph in clean)
    hidden = "<title>A</title><style>p {}</style><script>if (a<b) go()</script><!-- note -->"
    (here / name).write_text(start + hidden + body.replace("river", "r<i>iv</i>&#101;r"))
    (here / "clean.txt").write_text("\n".join(clean))
    assert fingerprint(name) == fingerprint("clean.txt")


def test_score_joins_lines_as_evaluate_does_and_says_when_it_should(cli, here):
    (here / "book.txt").write_bytes(downloaded(paragraphs()))
    (here / "other.txt").write_bytes(downloaded(paragraphs(1)))
    model = nnlm.train("book.txt", preset="course", seed=1)
    model.save("m.h5")
    perplexity = nnlm.evaluate(model, "other.txt")["other.txt"]["all"].perplexity
    joined = cli("score", "m.h5", "other.txt", "--lines", "join", "--no-charge-unknown")
    assert f"Perplexity: {perplexity:.3f}" in joined.err and len(joined.out.splitlines()) == 40
    assert "looks wrapped" in cli("score", "m.h5", "other.txt").err
    assert "looks wrapped" not in cli("score", "m.h5", "other.txt", "--lines", "keep").err
    scores = nnlm.score(model, (here / "other.txt").read_text(), lines="join", charge_unknown=False)
    assert scores.perplexity == pytest.approx(perplexity)


SCOTLAND = "🏴" + "".join(chr(0xE0000 + ord(letter)) for letter in "gbsct\x7f")
EMOJI = ["❤\ufe0f", "👍🏽", "🇩🇪", "👩\u200d💻", "1\ufe0f\u20e3", SCOTLAND, "😀"]


@given(st.lists(st.sampled_from([*EMOJI, "\u2060", "\u200e"]), min_size=1, max_size=6))
def test_an_emoji_is_one_word_and_a_format_character_is_none(parts):
    piece = "we" + "".join(parts) + "😀go"
    emoji = [part for part in parts if part in EMOJI]
    for name in ("prose", "words"):
        assert TOKENISERS[name](piece) == ["we", *emoji, "😀", "go"]
    assert TOKENISERS["letters"](piece) == [*"we", *emoji, "😀", *"go"]


def test_a_letter_keeps_its_marks():
    assert TOKENISERS["letters"]("q\u0303u\u200c") == ["q\u0303", "u\u200c"]
    assert TOKENISERS["prose"]("\ufe0f") == TOKENISERS["prose"]("\u200d\u2060") == []
