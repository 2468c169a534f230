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
