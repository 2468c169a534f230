import pytest

import nnlm
from nnlm.files.word_lists import read_analogies, read_pairs


@pytest.mark.parametrize(
    "content",
    [
        "# a comment\nold\tnew\t1.5\ncat\tdog\t7\n",
        '\ufeffWord 1,Word 2,Human (mean)\r\nold,new,1.5\r\n,,\r\n"cat","dog",7\r\n',
        "# My pairs\n\nold;new;1,5\ncat;dog;7\n",
        "Rated by me, my class, and others\nword1,word2,score\nold,new,1.5\ncat,dog,7\n",
        "old  new  1.5\ncat dog 7",
        "word1\tword2\tPOS\tSimLex999\tconc(w1)\nold\tnew\tA\t1.5\t2.7\ncat\tdog\tN\t7\t4.8\n",
        ",word1,word2,similarity\n0,old,new,1.5\n1,cat,dog,7\n",
        ",similarity,word1,word2,relation\n0,1.5,old,new,antonym\n1,7,cat,dog,\n2,,,,\n",
        "id;Word 2;Word 1;SD;Score\n1;new;old;0,1;1,5\n2;dog;cat;0,2;7\n",
        "My pairs\nfirst second score\nold new 1.5\ncat dog 7\n",
        "Source,me\nmot,autre,note\nold,new,1.5\ncat,dog,7\n",
        "old\t\tnew\t1.5\ncat\tdog\t\t7\n",
        '"score" "word1" "word2"\n"1" 1.5 "old" "new"\n"2" 7 "cat" "dog"\n',
        "word1 word2 score\n1 old new 1.5\n2 cat dog 7\n",
    ],
)
def test_pairs_as_people_save_them(content, here):
    (here / "pairs").write_bytes(content.encode())
    assert read_pairs("pairs") == [("old", "new", 1.5), ("cat", "dog", 7)]


def test_questions_under_a_title(here):
    (here / "q").write_bytes(
        "\ufeff# My test questions\r\n\r\n: family\r\nboy\tgirl  he she \r\n".encode()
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
        (read_pairs, "a,b,1,0.5\nc,d,,0.5\n"),
        (read_pairs, "word1,word2,score,sd\na,b,,0.5\nc,d,1,0.5\n"),
        (read_pairs, "\nParis\tRome\t\nc\td\t1\n"),
        (read_pairs, "# My pairs\na,b\nc,d,1\n"),
        (read_pairs, "a,b,1\nword1,word2,score\nc,d,1\n"),
        (read_pairs, "\nCat Fish\nc d 1\n"),
        (read_pairs, "\nNew York City\nc d 1\n"),
        (read_pairs, "\nMy pairs\nc,d,1\n"),
        (read_pairs, '\n"a\nb",c,2\nc,d,1\n'),
        (read_analogies, "\nCat Kitten Dog\n: s\ne f g h\n"),
        (read_analogies, "a b c d\nmade by me, you, him, and her\ne f g h\n"),
        (read_pairs, "\na b\nc d 1\n"),
        (read_pairs, "\na,b,about 1.5\nc,d,1\n"),
        (read_pairs, "\nd,c,high\nc,d,1\n"),
        (read_pairs, "\na,b,1.5x\nc,d,1\n"),
        (read_pairs, "a b 1\n" + "c" * 10_001),
        (read_analogies, ": s\na b c\ne f g h\n"),
        (read_analogies, "\na b c\ne f g h\n"),
        (read_analogies, "type,word1,word2,word3,target\ns,a,b,,d\ns,e,f,g,h\n"),
    ],
)
def test_a_broken_row_is_named(read, content, here):
    (here / "file").write_text(content)
    with pytest.raises(nnlm.NnlmError, match="file: line 2"):
        read("file")


@pytest.mark.parametrize(
    "content",
    [
        ",type,word1,word2,word3,target\n0,kin,boy ,girl,he,she\n1,size,a,b,c,d\n2,,,,,\n",
        "My table\nAnswer;Word 1;Word 2;Word 3;Category\nshe;boy;girl;he;kin\nd;a;b;c;size\n",
        "word1 word2 word3 word4\n: kin\nboy girl he she\n: size\na b c d\n",
        '": kin"\nboy, girl, he, she\n: size\na,b,c,d\n',
        ": kin\nboy|girl|he|she\n: size\na | b | c | d\n",
    ],
)
def test_questions_in_a_table(content, here):
    (here / "q").write_text(content)
    assert read_analogies("q") == {"kin": [["boy", "girl", "he", "she"]], "size": [list("abcd")]}


@pytest.mark.parametrize("title", ["", "# My questions\n"])
@pytest.mark.parametrize(
    "question",
    ["a b c d", "Athens Greece Oslo Norway", "Japan yen India rupee", "He She a b", "E f c d"],
)
def test_questions_above_the_first_section_are_kept(title, question, here):
    (here / "q").write_text(f"{title}{question}\n: s\ne f g h\n")
    assert read_analogies("q") == {"": [question.split()], "s": [list("efgh")]}


@pytest.mark.parametrize("line", ["Boy girl he she", "My own test questions"])
def test_four_words_are_never_dropped_as_a_title(line, here, caplog):
    (here / "q").write_text(f"{line}\n: s\ne f g h\n")
    assert read_analogies("q")[""] == [line.split()]
    assert "line 1 is read as a question" in caplog.text


@pytest.fixture
def drinks(here):
    (here / "v.vec").write_text("café 1 0\ntea 1 1\ncar 0 1\nbus -1 2\n", "utf-8")
    return nnlm.load("v.vec")


def test_a_named_encoding(drinks, here):
    (here / "p").write_text("café tea 9\ncafé car 1\n", "latin-1")
    (here / "q").write_text("café tea car bus\n", "utf-16")
    assert nnlm.evaluate_pairs(drinks, "p", encoding="latin-1").spearman == pytest.approx(1)
    assert nnlm.evaluate_analogies(drinks, "q", encoding="utf-16").correct == 1


def test_an_unknown_word_is_shown(drinks, here):
    (here / "p").write_text("tea car-n 9\ntea bus-n 1\n")
    (here / "q").write_text("tea car tea bus\n")
    with pytest.raises(nnlm.NnlmError, match="has no 'car-n'\\."):
        nnlm.evaluate_pairs(drinks, "p")
    with pytest.raises(nnlm.NnlmError, match="has no 'bus' among its first 3 words"):
        nnlm.evaluate_analogies(drinks, "q", top=3)
