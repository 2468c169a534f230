"""Text as people publish it: packed, in other encodings, in tables and in folders."""

import bz2
import csv
import errno
import gzip
import io
import json
import logging
import lzma
import random
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnlm import NnlmError
from nnlm.data.reading import Reading
from nnlm.data.text import Paths, Text
from nnlm.files.folders import belongs_to_corpus
from tests.support import link

pytestmark = pytest.mark.usefixtures("here")
PACKERS = [gzip.compress, bz2.compress, lzma.compress]
LINES = ["the cat, it sat", "a café; dogs ran"]
PLAIN = "\n".join(LINES)
CSV = 'label,text\npos,"the cat, it sat"\nneg,a café; dogs ran\n'
RECORDS = [{"label": "pos", "text": line} for line in LINES]
JSONL = "\n".join(map(json.dumps, RECORDS))


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def lines(source, **options):
    text = Text(source, Reading(tokeniser="none", **options))
    vocabulary = text.vocabulary(1)
    corpus = text.encode(vocabulary, False)
    parts = np.split(corpus.tokens, corpus.offsets[1:-1])
    return [" ".join(vocabulary.words[i] for i in part) for part in parts]


@pytest.mark.parametrize("pack", PACKERS)
def test_packed_files_are_told_by_content_and_damage_is_named(pack):
    packed = pack(PLAIN.encode())
    assert lines(write("any", packed)) == LINES
    assert lines(write("T.CSV.gz", pack(CSV.encode())), column="text") == LINES
    for damaged in (packed[:-9], packed[:20] + bytes(9) + packed[29:]):
        with pytest.raises(NnlmError, match="bad: .*corrupt"):
            lines(write("bad", damaged))


def test_prose_is_not_taken_for_an_archive_or_a_table():
    assert lines(write("a.txt", "BZh9 is text")) == ["BZh9 is text"]
    assert lines(write("a.txt", CSV)) == CSV.splitlines()


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-16-be", "utf-32", "utf-8-sig"])
def test_another_encoding_is_read_only_when_named(encoding):
    write("f/a.txt", PLAIN.encode(encoding))
    write("t.csv", CSV.encode(encoding))
    for source, column in [("f/a.txt", None), ("f", None), ("t.csv", "label")]:
        expected = ["pos", "neg"] if column else LINES
        assert lines(source, column=column, encoding=encoding.removesuffix("-sig")) == expected
        if encoding != "utf-8-sig":
            with pytest.raises(NnlmError, match=r"line \d is not UTF-8.*--encoding"):
                lines(source, column=column)


@given(st.integers(0, 9000), st.sampled_from(["\n", "\r\n", "\r"]), st.sampled_from(["", "é "]))
def test_a_decoding_error_names_its_line(before, newline, start):
    for encoding, bad in [(None, b"\xe9 "), ("utf-16", b"\xdc\xdc")]:
        write("a.txt", (f"é b{newline}" * before + start).encode(encoding or "utf-8") + bad)
        with pytest.raises(NnlmError, match=f"a.txt: line {before + 1} is not"):
            lines("a.txt", encoding=encoding)


TABLES = {
    "bom.csv": '\ufefftext,label\r\n"the cat, it sat",pos\r\na café; dogs ran,neg',
    "semicolons.csv": 'Label; TEXT \npos;the cat, it sat\n;\n\nneg;"a café; dogs ran"\n',
    "title.csv": "Text,\n,\n" + CSV,
    "bare_title.csv": "Reviews of 2024\n\n" + CSV,
    "pandas.csv": CSV.replace("label", ""),
    "joined.csv": CSV.replace("neg", "label,text\nneg"),
    "alone.csv": "text\n" + PLAIN,
    "tabs.csv": 'label\ttext\npos\t"the cat,\nit sat"\nneg\ta café; dogs ran\n',
    "a.jsonl": JSONL + '\n\n{"text": null}\n{"id": 3}\n{"text": NaN}\n{"text": "\\ud83d"}',
    "case.ndjson": JSONL.replace("text", "Text"),
    "tokens.jsonl": "\n".join(json.dumps({"text": line.split()}) for line in LINES),
    "lines.json": JSONL,
    "list.json": json.dumps(RECORDS, indent=1),
}


@pytest.mark.parametrize("name", TABLES)
def test_every_form_of_a_table_gives_its_column(name):
    assert lines(write(name, TABLES[name]), column="text") == LINES
    for column in (None, "pos"):
        with pytest.raises(NnlmError, match="(?i)--column.*columns are.*'text'"):
            lines(name, column=column)


@given(st.lists(st.text('ab,;\t"\n ', max_size=12), max_size=6), st.sampled_from(",;\t"))
def test_what_the_csv_module_writes_reads_back(texts, separator):
    # In TSV, a field with both tabs and line breaks can be the same bytes as unquoted rows.
    texts = ["x y", *(t for t in texts if not (separator == "\t" and {"\t", "\n"} <= set(t)))]
    with open("t.csv", "w", newline="") as file:
        rows = [("id", "text", "label"), *((i, text, "pos") for i, text in enumerate(texts))]
        csv.writer(file, delimiter=separator).writerows(rows)
    assert lines("t.csv", column="text") == [" ".join(t.split()) for t in texts if t.split()]


def test_a_title_as_wide_as_the_table():
    assert lines(write("t.csv", "Reviews, 2024\n\n" + CSV), column="text") == LINES


def test_long_fields_and_tsv_without_quoting():
    long = "a b " * 50_000 + "c"
    assert lines(write("t.csv", f"id,text\n1,{long}"), column="text") == [long]
    texts = ['"Go," she said', '"never closed', "plain", 'ends so"', '"open', "last"]
    write("t.tsv", "id\ttext\n" + "".join(f"1\t{text}\n" for text in texts))
    assert lines("t.tsv", column="text") == texts


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", CSV + "pos,one, two\n", "line 4 has 3 fields"),
        ("t.csv", CSV + 'pos,"open\nneg,b\n', "line 4 has a stray or unclosed"),
        ("t.csv", "text,text\na,b\n", "2 columns are called"),
        ("t.csv", "", "empty"),
        ("t.jsonl", JSONL + '\n{"text": \n', "line 3 is not a JSON record"),
        ("t.jsonl", "[1]", "line 1 is not a JSON record"),
        ("t.jsonl", '{"text": {"a": 1}}', "line 1: 'text' is not text"),
        ("t.txt", PLAIN, "only to tables"),
        ("t.pdf", "%PDF-1.4 a b", "binary"),
    ],
)
def test_a_bad_table_is_named_with_its_cause(name, content, cause):
    with pytest.raises(NnlmError, match=f"{name}: .*{cause}"):
        lines(write(name, content), column="text")


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        ("", {}, "empty"),
        (Paths(["a.txt", ""]), {}, "empty"),
        (Paths(["a.txt", "b.txt"]), {}, "b.txt: No such"),
        (".", {"column": "text"}, "only to tables"),
        ("a.txt", {"encoding": "klingon"}, "Unknown --encoding 'klingon'"),
        ("a.txt", {"encoding": "hex"}, "Unknown --encoding"),
        ("a.txt", {"encoding": "utf-16"}, "is not utf-16"),
        ([["a", "b"]], {"encoding": "utf-8"}, "apply to files"),
        ([["a", "b"]], {"column": "text"}, "apply to files"),
    ],
)
def test_no_argument_is_dropped_or_misread(source, options, cause):
    write("a.txt", PLAIN)
    with pytest.raises(NnlmError, match=cause):
        lines(source, **options)


def test_several_paths_are_read_in_order():
    assert lines(Paths([write("z", LINES[0]), write("f/a", LINES[1]).parent])) == LINES


def test_a_folder_skips_what_is_not_text_and_says_so(caplog):
    write("f/a.txt", PLAIN)
    write("f/index.csv", "id,text\n1,x y")
    write("f/paper", "%PDF-1.4 all of it letters")
    write("f/photo", b"\xff\xd8\xff\xe0 JFIF")
    write("f/noise.dat", random.Random(0).randbytes(3000))
    write("f/v.vec.gz", gzip.compress(b"1 1\na 1\n"))
    with zipfile.ZipFile("f/essay.docx", "w") as archive:
        archive.writestr("a", PLAIN)
    with caplog.at_level(logging.INFO, "nnlm"):
        assert lines("f") == LINES
        assert lines("f", column="text") == ["x y"]
    without, with_column = caplog.messages
    assert "read 1 file and skipped 6" in without and "index.csv" in without
    assert "a.txt" in with_column
    write("f/data.jsonl", JSONL)
    with pytest.raises(NnlmError, match="data.jsonl: .*--column"):
        lines("f")


def test_links_are_followed_once(here):
    write("f/a.txt", LINES[0])
    write("other/b.txt", LINES[1])
    write("neighbour.txt", "not this")
    links = {"again": "f/a.txt", "b": "other", "c": "other", "loop": "f", "up": ".", "x": "f/x"}
    for name, target in links.items():
        try:
            link(here / "f" / name, here / target)
        except OSError:
            pytest.skip("needs the right to make links")
    assert lines("f") == LINES
    for name in ("f/new.txt", "other/new.csv", "other/b.txt"):
        assert belongs_to_corpus(here / name, here / "f")
    for name in ("new.txt", "other/model.h5", "f/.hidden/a.txt"):
        assert not belongs_to_corpus(here / name, here / "f")


@pytest.mark.parametrize(
    ("segmented", "language"),
    [
        ("我们 今天 在 图书馆 看 书 。", "Chinese"),
        ("私 は 新しい コンピューター を 買い まし た 。", "Japanese"),
        ("วันนี้ ฉัน ไป โรงเรียน กับ เพื่อน", "Thai"),
    ],
)
def test_unsegmented_text_is_refused(segmented, language):
    joined = segmented.replace(" ", "")
    for content in (f"{joined}\n" * 9 + "Chapter 1", joined * 100_000):
        with pytest.raises(NnlmError, match=f"a.txt: .*{language}.*`letters`"):
            lines(write("a.txt", content))
    assert lines(write("a.txt", segmented)) == [segmented]
    assert lines(write("a.txt", f"{PLAIN}\n{PLAIN}\n{joined}")) == [*LINES, *LINES, joined]
    assert lines([[joined, "a"]]) == [f"{joined} a"]


@pytest.mark.parametrize("repeats", [1, 9999])
def test_a_full_temporary_folder_is_named(repeats, monkeypatch):
    class Full(io.BytesIO):
        def write(self, _):
            raise OSError(errno.ENOSPC, "No space left on device")

    folder = tempfile.gettempdir()
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda: io.BufferedRandom(Full()))
    with pytest.raises(NnlmError, match="No space.*TMPDIR") as raised:
        lines([["a", "b"]] * repeats)
    assert folder in str(raised.value)


def test_the_callers_own_failure_is_not_blamed_on_the_temporary_folder():
    with pytest.raises(FileNotFoundError):
        lines(Path(name).read_text().split() for name in ["missing"])
