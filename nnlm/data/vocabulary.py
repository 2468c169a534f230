"""The words that a model knows."""

import unicodedata
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from nnlm.data.tokenisers import PLAIN_PUNCTUATION, TOKENISERS
from nnlm.errors import NnlmError, UnknownWordError
from nnlm.options import one_of

START = "<s>"
END = "</s>"
UNKNOWN = "<unk>"
_MOST_WORDS_TO_SUGGEST_FROM = 50_000  # keeps an error quick; large vocabularies are sorted by count


class Vocabulary:
    """Words by 0-based index, their counts (zeros if unknown), and how text was cut into them."""

    def __init__(
        self, words: Sequence[str], counts: np.ndarray | None = None, tokeniser: str = "lower"
    ) -> None:
        self.words = list(words)
        self.counts = np.zeros(len(words), np.int64) if counts is None else counts
        self.tokeniser = one_of("tokeniser", tokeniser, tuple(TOKENISERS))
        self.indices = dict(zip(self.words, range(len(words)), strict=True))
        if len(self.indices) < len(words):
            repeated = next(word for i, word in enumerate(words) if self.indices[word] != i)
            raise NnlmError(f"The vocabulary repeats the word {repeated!r}.")
        if self.counts.shape != (len(words),):
            raise NnlmError(f"There are {len(words)} words, but {self.counts.size} counts.")

    def __len__(self) -> int:
        return len(self.words)

    def find(self, word: str) -> int | None:
        """The index of the word as typed, or else of another spelling that drops no character.

        Only the words decide, so the answer is the same in every file format.
        """
        if not isinstance(word, str):
            raise NnlmError(f"A word must be a string; got {word!r}.")
        if (found := self.indices.get(word)) is not None:
            return found
        spellings = [word]
        if self._is_lower_case:
            spellings += [word.lower(), word.lower().translate(PLAIN_PUNCTUATION)]
        for spelling in spellings:
            composed = (unicodedata.normalize(form, spelling) for form in ("NFC", "NFD"))
            for candidate in (spelling, *composed):
                if candidate in self.indices:
                    return self.indices[candidate]
        return None

    def rows_of(self, words: Sequence[str]) -> np.ndarray:
        """Each word's index, or that of the first word with its letters in any case, or -1."""
        rows = np.array([self.indices.get(word, -1) for word in words])
        if len(missing := np.flatnonzero(rows < 0)):
            folded: dict[str, int] = {}
            for row, word in enumerate(self.words):
                folded.setdefault(_folded(word), row)
            rows[missing] = [folded.get(_folded(words[at]), -1) for at in missing.tolist()]
        return rows

    def index(self, word: str) -> int:
        found = self.find(word)
        if found is None:
            raise UnknownWordError(word, lambda: self._close_matches(word))
        return found

    @cached_property
    def _is_lower_case(self) -> bool:
        return all(word == word.lower() for word in self.words)

    def _close_matches(self, word: str) -> list[str]:
        """The word without its punctuation or in another case, then words spelt much like it."""
        import difflib

        tokens = TOKENISERS["words"](word)
        bare = tokens[0] if len(tokens) == 1 else word.lower()
        same = [form for form in (bare, bare.title(), bare.upper()) if form in self.indices]
        alike = difflib.get_close_matches(word.lower(), self.words[:_MOST_WORDS_TO_SUGGEST_FROM])
        return list(dict.fromkeys(same + alike))[:3]

    def check_same_words(self, other: "Vocabulary", other_name: str) -> None:
        """Indices mean nothing across vocabularies, so a data set's must be the model's."""
        if self.words == other.words:
            return
        if len(self) != len(other):
            detail = f"it has {len(other)} words and the model {len(self)}"
        else:
            at = next(i for i, word in enumerate(self.words) if word != other.words[i])
            detail = f"word {at + 1} is {other.words[at]!r}, and the model's {self.words[at]!r}"
        raise NnlmError(f"{other_name}: its vocabulary is not the model's: {detail}.")


def _folded(word: str) -> str:
    word = word.lower()
    if word.isascii():
        return word
    return unicodedata.normalize("NFC", word).translate(PLAIN_PUNCTUATION)
