"""Write `sample.mat`: SYNTHETIC 4-grams in the course's layout, from a seeded toy grammar.

    python data/make_sample.py

An embedding learns only from the three words after it, so each distinction shows there: a noun's
number in its verb, its meaning in which verb, a verb's tense in the time word, and a possessive's
person in the pronoun that follows.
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


VERBS = {
    verb.base: verb
    for verb in [
        Verb("eat", "eats", "ate", ("bread", "rice", "fish")),
        Verb("drink", "drinks", "drank", ("water", "milk", "tea")),
        Verb("write", "writes", "wrote", ("book", "letter", "story")),
        Verb("sing", "sings", "sang", ("song", "tune")),
        Verb("play", "plays", "played", ("game", "part")),
        Verb("use", "uses", "used", ("car", "phone", "key")),
        Verb("do", "does", "did", ("work", "job")),
        Verb("rule", "rules", "ruled", ("land", "town")),
        Verb("chase", "chases", "chased", ("ball", "tail")),
    ]
}
NOUNS = [  # singular, plural, pronoun, what they do
    ("king", "kings", "he", ("rule", "drink")),
    ("queen", "queens", "she", ("rule", "write")),
    ("man", "men", "he", ("do", "use")),
    ("woman", "women", "she", ("do", "write")),
    ("boy", "boys", "he", ("play", "eat")),
    ("girl", "girls", "she", ("play", "sing")),
    ("dog", "dogs", "it", ("chase", "eat")),
    ("cat", "cats", "it", ("chase", "drink")),
    ("bird", "birds", "it", ("sing", "eat")),
]
PRONOUNS = {  # possessive, and "to be" in the present and the past
    "i": ("my", "am", "was"),
    "he": ("his", "is", "was"),
    "she": ("her", "is", "was"),
    "it": ("its", "is", "was"),
    "we": ("our", "are", "were"),
    "they": ("their", "are", "were"),
}
PERIODS = {"day": "sunny", "night": "dark", "week": "busy", "year": "long"}
MODALS = ("could", "should", "would", "can")
MOODS = ("happy", "sad", "tired", "old", "young")
TIMES = (("today", "now"), ("yesterday", "then"))  # present, past
PLACES = ("new york", "london", "rome")


class Grammar:
    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed).random  # the one method that Python keeps stable

    def pick(self, choices: Sequence[T]) -> T:
        return choices[int(self._random() * len(choices))]

    def sentence(self) -> list[str]:
        kinds = [self.action] * 4 + [self.reason] * 2 + [self.wish, self.period, self.place]
        return [*self.pick(kinds)(), "."]

    def subject(self) -> Subject:
        if self._random() < 0.3:
            pronoun = self.pick(list(PRONOUNS))
            return Subject([pronoun], pronoun, tuple(VERBS))
        singular, plural, pronoun, verbs = self.pick(NOUNS)
        if self._random() < 0.5:
            return Subject([self.pick(["the", "a"]), singular], pronoun, verbs)
        return Subject([self.pick(["the", "two", "many"]), plural], "they", verbs)

    def clause(self, subject: Subject, past: bool, modal: str | None = None) -> list[str]:
        verb = VERBS[self.pick(subject.verbs)]
        present = verb.third_person if subject.pronoun in ("he", "she", "it") else verb.base
        said = [modal, verb.base] if modal else [verb.past if past else present]
        return [*subject.words, *said, PRONOUNS[subject.pronoun][0], self.pick(verb.objects)]

    def action(self) -> list[str]:
        """the queen wrote her letter yesterday"""
        past = self.pick([False, True])
        return [*self.clause(self.subject(), past), self.pick(TIMES[past])]

    def reason(self) -> list[str]:
        """two dogs chase their ball because they are happy"""
        subject, past = self.subject(), self.pick([False, True])
        is_ = PRONOUNS[subject.pronoun][1 + past]
        link = self.pick(["because", "when"])
        return [*self.clause(subject, past), link, subject.pronoun, is_, self.pick(MOODS)]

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
        grams.append(words[start : start + 4])
    vocab = sorted({word for gram in grams for word in gram})
    index = {word: i for i, word in enumerate(vocab, 1)}
    matrix = np.array([[index[word] for word in gram] for gram in grams], np.int32).T
    splits = np.split(matrix, np.cumsum(list(SPLIT_SIZES.values()))[:-1], axis=1)
    return {**dict(zip(SPLIT_SIZES, splits, strict=True)), "vocab": np.array([vocab], object)}


if __name__ == "__main__":
    note = "Synthetic data from the toy grammar in nnlm's data/make_sample.py."
    variables = {"data": make_sample(), "note": note}
    scipy.io.savemat(Path(__file__).with_name("sample.mat"), variables, do_compression=True)
