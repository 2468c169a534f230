import pickle
from unittest.mock import patch

import pytest

from nnlm import UnknownWordError
from nnlm.data.tokenisers import TOKENISERS
from nnlm.data.vocabulary import Vocabulary

WORDS = ["c", "river", "us", "café", "nai\u0308ve", "don't", "e-mail"]


@pytest.mark.parametrize("tokeniser", TOKENISERS)
def test_a_query_changes_case_and_composition_but_drops_nothing(tokeniser):
    find = Vocabulary(WORDS, tokeniser=tokeniser).find
    typed = ["C", "River", "US", "CAFE\u0301", "Naïve", "Don’t", "e\u2011mail"]
    assert list(map(find, typed)) == list(range(7))
    assert set(map(find, ["C++", "C#", "River,", " us", "cafe", "ri\xadver", ""])) == {None}


@pytest.mark.parametrize("tokeniser", TOKENISERS)
def test_case_counts_once_any_word_has_a_capital(tokeniser):
    find = Vocabulary([*WORDS, "Paris"], tokeniser=tokeniser).find
    typed = ["US", "paris", "Paris", "cafe\u0301", "naïve"]
    assert list(map(find, typed)) == [None, None, 7, 3, 4]


def test_close_matches_are_found_only_when_shown():
    vocabulary = Vocabulary([*WORDS, *map(str, range(999))])
    with patch("difflib.get_close_matches") as search, pytest.raises(KeyError) as raised:
        vocabulary.index("River,")
    assert raised.value.sentence == "Word 'River,' not in vocabulary." and not search.called
    sent = pickle.dumps(raised.value)
    assert len(sent) < 200
    for error in (raised.value, pickle.loads(sent)):
        assert isinstance(error, UnknownWordError) and error.hint == "Close matches: river"
        assert str(error) == f"{error.sentence} {error.hint}"


def test_another_case_is_suggested():
    with pytest.raises(UnknownWordError, match="matches: US"):
        Vocabulary(["US", "them"]).index("us")
