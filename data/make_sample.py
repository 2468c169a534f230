"""Write `sample.mat`: SYNTHETIC 4-grams in the course's layout, from a seeded toy grammar.

    python data/make_sample.py

An embedding learns only from the three words after it, so each distinction shows there: a noun's
number in its verb, its meaning in which verb, a verb's tense in the time word, and a possessive's
person in the pronoun that follows. Gender shows less often than meaning, so `king` stays near
`queen`.
"""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import scipy.io

T = TypeVar("T")
SEED = 2012
SPLIT_SIZES = {"trainData": 160_000, "validData": 8_000, "testData": 8_000}


class Verb(NamedTuple):
    base: str
    third_person: str
    past: str
    objects: tuple[str, ...]


class Subject(NamedTuple):
    words: list[str]
    pronoun: str
    verbs: tuple[str, ...]


VERBS = {  # in pairs that take the same objects, each with its own favourite
    base: Verb(base, third_person, past, (*objects, *[objects[i]] * 3))
    for objects, pair in {
        ("book", "letter", "story"): ["sign signs signed", "write writes wrote"],
        ("car", "phone", "key"): ["fix fixes fixed", "use uses used"],
        ("bread", "rice", "fish"): ["share shares shared", "eat eats ate"],
        ("ball", "kite", "stick"): ["catch catches caught", "chase chases chased"],
    }.items()
    for i, (base, third_person, past) in enumerate(map(str.split, pair))
}
NOUNS = [  # singular, plural, pronoun, what they do
    ("king", "kings", "he", ("write", "sign")),
    ("queen", "queens", "she", ("write", "sign")),
    ("man", "men", "he", ("use", "fix")),
    ("woman", "women", "she", ("use", "fix")),
    ("boy", "boys", "he", ("eat", "share")),
    ("girl", "girls", "she", ("eat", "share")),
    ("dog", "dogs", "it", ("chase", "catch")),
    ("cat", "cats", "it", ("chase", "catch")),
]
PRONOUNS = {  # possessive, and "to be" in the present and the past
    "i": ("my", "am", "was"),
    "he": ("his", "is", "was"),
    "she": ("her", "is", "was"),
    "it": ("its", "is", "was"),
    "we": ("our", "are", "were"),
    "they": ("their", "are", "were"),
}
PERIODS = {"day": "warm", "night": "warm", "week": "busy", "year": "busy"}
MODALS = ("could", "should", "would", "can")
MOODS = ("happy", "sad", "tired", "old", "young")
TIMES = (("today", "now"), ("yesterday", "then"))  # present, past
MOSTLY_PAST = (False, True, True)
PLACES = ("new york", "london", "rome")


class Grammar:
    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed).random  # the one method that Python keeps stable

    def pick(self, choices: Sequence[T]) -> T:
        return choices[int(self._random() * len(choices))]

    def sentence(self) -> list[str]:
        kinds = [self.action] * 4 + [self.state, self.reason, self.period] * 2
        return [*self.pick([*kinds, self.wish, self.place])(), "."]

    def subject(self) -> Subject:
        if self._random() < 0.2:
            pronoun = self.pick(list(PRONOUNS))
            return Subject([pronoun], pronoun, tuple(VERBS))
        singular, plural, pronoun, verbs = self.pick(NOUNS)
        if self._random() < 0.5:
            return Subject(["the", singular], pronoun, verbs)
        return Subject([self.pick(["the", "two", "many"]), plural], "they", verbs)

    def clause(self, subject: Subject, past: bool, modal: str | None = None) -> list[str]:
        verb = VERBS[self.pick(subject.verbs)]
        present = verb.third_person if subject.pronoun in ("he", "she", "it") else verb.base
        said = [modal, verb.base] if modal else [verb.past if past else present]
        owner = self.pick([PRONOUNS[subject.pronoun][0], "the", "the"])
        return [*subject.words, *said, owner, self.pick(verb.objects)]

    def action(self) -> list[str]:
        """the queen wrote her letter yesterday"""
        past = self.pick(MOSTLY_PAST)
        return [*self.clause(self.subject(), past), self.pick(TIMES[past])]

    def reason(self) -> list[str]:
        """two dogs chase their ball because they are happy"""
        subject, past = self.subject(), self.pick(MOSTLY_PAST)
        is_ = PRONOUNS[subject.pronoun][1 + past]
        link = self.pick(["because", "when"])
        return [*self.clause(subject, past), link, subject.pronoun, is_, self.pick(MOODS)]

    def state(self) -> list[str]:
        """the kings were tired"""
        subject = self.subject()
        return [*subject.words, self.pick(PRONOUNS[subject.pronoun][1:]), self.pick(MOODS)]

    def wish(self) -> list[str]:
        """we should do our work"""
        return self.clause(self.subject(), False, self.pick(MODALS))

    def period(self) -> list[str]:
        """we know many nights were dark"""
        period, past = self.pick(list(PERIODS)), self.pick([False, True])
        plural = self.pick([False, True])
        noun = ["many", period + "s"] if plural else ["the", period]
        is_ = PRONOUNS["they" if plural else "it"][1 + past]
        return [self.pick(["i", "we", "they"]), "know", *noun, is_, PERIODS[period]]

    def place(self) -> list[str]:
        """life in new york is good"""
        return ["life", "in", *self.pick(PLACES).split(), "is", self.pick(["good", "hard"])]


def make_sample(seed: int = SEED) -> dict[str, np.ndarray]:
    """The `data` struct: three 4 x N matrices of 1-based indices, and `vocab`."""
    grammar = Grammar(seed)
    grams: list[list[str]] = []
    while len(grams) < sum(SPLIT_SIZES.values()):
        words = grammar.sentence() + grammar.sentence() + grammar.sentence()
        start = grammar.pick(range(len(words) - 3))  # one 4-gram a passage, so no shuffle is needed
        gram = words[start : start + 4]
        # Across a full stop there is little to learn, but `generate` needs a few such cases.
        if "." not in gram[1:3] or grammar.pick(range(4)) == 0:
            grams.append(gram)
    vocab = sorted({word for gram in grams for word in gram})
    index = {word: i for i, word in enumerate(vocab, 1)}
    matrix = np.array([[index[word] for word in gram] for gram in grams], np.int32).T
    splits = np.split(matrix, np.cumsum(list(SPLIT_SIZES.values()))[:-1], axis=1)
    return {**dict(zip(SPLIT_SIZES, splits, strict=True)), "vocab": np.array([vocab], object)}


if __name__ == "__main__":
    note = "Synthetic data from the toy grammar in nnlm's data/make_sample.py."
    variables = {"data": make_sample(), "note": note}
    scipy.io.savemat(Path(__file__).with_name("sample.mat"), variables, do_compression=True)
