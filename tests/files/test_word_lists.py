import pytest

import nnlm
from nnlm.files.word_lists import read_analogies, read_pairs


@pytest.mark.parametrize(
    "content",
    [
        "# a comment\nold\tnew\t1.5\ncat\tdog\t7\n",
        '\ufeffWord 1,Word 2,Human (mean)\r\nold,new,1.5\r\n,,\r\n"cat","dog",7\r\n',
        "My pairs\n\nold;new;1,5\ncat;dog;7\n",
        "Rated by me, my class, and others\nword1,word2,score\nold,new,1.5\ncat,dog,7\n",
        "old  new  1.5\ncat dog 7",
        "word1\tword2\tPOS\tSimLex999\tconc(w1)\nold\tnew\tA\t1.5\t2.7\ncat\tdog\tN\t7\t4.8\n",
        ",word1,word2,similarity\n0,old,new,1.5\n1,cat,dog,7\n",
    ],
)
def test_pairs_as_people_save_them(content, here):
    (here / "pairs").write_bytes(content.encode())
    assert read_pairs("pairs") == [("old", "new", 1.5), ("cat", "dog", 7)]


def test_questions_under_a_title(here):
    (here / "q").write_bytes(
        "\ufeffMy own test questions\r\n\r\n: family\r\nboy\tgirl  he she \r\n".encode()
    )
    assert read_analogies("q") == {"family": [["boy", "girl", "he", "she"]]}


def test_questions_from_a_spreadsheet(here):
    (here / "q").write_text(': family,,,\n,,,\nboy,girl,"he",she\n')
    assert read_analogies("q") == {"family": [["boy", "girl", "he", "she"]]}


def test_accents_match_however_they_are_composed(here):
    (here / "v.vec").write_text("café 1 0\ntea 1 1\ncar 0 1\n", "utf-8")
    (here / "p").write_text("cafe\u0301 tea 9\ncafe\u0301 car 1\n", "utf-8")
    assert nnlm.evaluate_pairs(nnlm.load("v.vec"), "p").asked == 2


@pytest.mark.parametrize(
    ("read", "content"),
    [
        (read_pairs, "a\tb\t1\nc\td\tnan\n"),
        (read_pairs, "a\tb\t1\nc\td\n"),
        (read_pairs, "Word 1,Word 2,score\na,b,about 3\nc,d,1\n"),
        (read_pairs, "word1,word2,score\na,b,\nc,d,1\n"),
        (read_pairs, "\na b n/a\nc d 1\n"),
        (read_analogies, ": s\na b c\n"),
    ],
)
def test_a_broken_row_is_named(read, content, here):
    (here / "file").write_text(content)
    with pytest.raises(nnlm.NnlmError, match="file: line 2"):
        read("file")
