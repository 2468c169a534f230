"""Which lines are held out, and when they count as a copy."""

import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nnlm
from nnlm.data import text
from nnlm.data.repeats import Copies
from tests.support import shared

SYLLABLES = [a + b for a in "bdfgklmnprstvz" for b in "aeiou"]
NAMES = sorted({"".join(s) for s in np.random.default_rng(0).choice(SYLLABLES, (2000, 3))})


def lines_of(data, corpus):
    words = [data.vocabulary.words[token] for token in corpus.tokens]
    return [tuple(words[start:stop]) for start, stop in itertools.pairwise(corpus.offsets)]


@given(
    lengths=st.lists(st.integers(3, 40), min_size=10, max_size=200),
    block=st.sampled_from([7, 10_000]),
)
def test_every_line_is_whole_in_exactly_one_split(lengths, block):
    lines = [["a", *"b" * (length - 2), "c"] for length in lengths]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "_BLOCK", block)
        data = nnlm.load_dataset([line for each in lines for line in (each, [])], min_count=1)
    splits = [lines_of(data, corpus) for corpus in (data.train, data.valid, data.test)]
    assert Counter(itertools.chain(*splits)) == Counter((*line, "</s>") for line in lines)
    assert len(splits[1]) == len(splits[2]) == pytest.approx(len(lines) / 20, abs=1)


def test_a_sorted_list_is_learned_and_judged_from_a_to_z():
    data = nnlm.load_dataset(NAMES, tokeniser="letters")
    for corpus in (data.train, data.valid, data.test):
        firsts = Counter(line[0] for line in lines_of(data, corpus))
        assert len(firsts) == 14 and max(firsts.values()) < 2 * min(firsts.values())


def test_a_text_with_a_period_gives_no_special_sample():
    data = nnlm.load_dataset([[f"w{i % 10}", "x", "y"] for i in range(5000)])
    assert len({line[0] for line in lines_of(data, data.valid)}) == 10


@pytest.mark.parametrize("options", [{}, {"cases": "ngrams"}])
def test_one_long_line_is_held_out_in_parts_and_no_context_is_made_up(options):
    data = nnlm.load_dataset([[f"w{i // 1000}" for i in range(20_000)]], **options)
    splits = [lines_of(data, corpus) for corpus in (data.train, data.valid, data.test)]
    assert [len(lines) for lines in splits[1:]] == [5, 5]
    assert len({line[0] for line in splits[1]}) == 5 and len(splits[0]) > 8
    words = Counter(word for lines in splits for line in lines for word in line)
    assert words.pop("</s>", 1) == 1 and set(words.values()) == {1000}


def test_a_word_of_the_held_out_lines_alone_is_unknown():
    data = nnlm.load_dataset([f"the {name}" for name in NAMES], min_count=1)
    assert {line[1] for line in lines_of(data, data.valid)} == {"<unk>"}
    assert data.vocabulary.counts[data.vocabulary.indices["<unk>"]] == 0


@pytest.mark.parametrize("tokeniser", ["prose", "letters"])
def test_copies_are_looked_for_in_the_texts_own_words(tokeniser):
    people = [f"mr van {name}" for name in NAMES]
    assert nnlm.load_dataset(people, tokeniser=tokeniser).copies == Copies()
    twice = nnlm.load_dataset(people * 2, tokeniser=tokeniser)
    assert twice.repeated_splits == ["validation", "test"]


def test_the_treebank_in_letters_has_a_test():
    train, valid, test = (shared(f"benchmark/ptb/ptb.{n}.txt") for n in ("train", "valid", "test"))
    assert nnlm.load_dataset(train, valid=valid, test=test, tokeniser="letters").copies == Copies()
