"""The words that a model knows."""

from collections.abc import Sequence

import numpy as np

from nnlm.data.tokenisers import TOKENISERS
from nnlm.errors import NnlmError, UnknownWordError
from nnlm.options import one_of

_MOST_WORDS_TO_SUGGEST_FROM = 50_000  # keeps an error quick; large vocabularies are sorted by count


class Vocabulary:
    """Words by 0-based index, their counts (zeros if unknown), and how text was cut into them."""

    def __init__(
        self, words: Sequence[str], counts: np.ndarray | None = None, tokeniser: str = "lower"
    ) -> None:
        self.words = list(words)
        self.counts = np.zeros(len(words), np.int64) if counts is None else counts
        self.tokeniser = one_of("tokeniser", tokeniser, tuple(TOKENISERS))
        self._index = dict(zip(self.words, range(len(words)), strict=True))
        if len(self._index) < len(words):
            repeated = next(word for i, word in enumerate(words) if self._index[word] != i)
            raise NnlmError(f"The vocabulary repeats the word {repeated!r}.")
        if self.counts.shape != (len(words),):
            raise NnlmError(f"There are {len(words)} words, but {self.counts.size} counts.")

    def __len__(self) -> int:
        return len(self.words)

    def find(self, word: str) -> int | None:
        """The index of the word as typed, or else as the tokeniser would have read it."""
        if not isinstance(word, str):
            raise NnlmError(f"A word must be a string; got {word!r}.")
        if word in self._index:
            return self._index[word]
        tokens = TOKENISERS[self.tokeniser](word)
        if len(tokens) > 1:
            tokens = TOKENISERS["words"](word)  # `River,` asks about the word, not the comma
        return self._index.get(tokens[0]) if len(tokens) == 1 else None

    def index(self, word: str) -> int:
        found = self.find(word)
        if found is not None:
            return found
        import difflib

        close = difflib.get_close_matches(word.lower(), self.words[:_MOST_WORDS_TO_SUGGEST_FROM])
        raise UnknownWordError(word, close)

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
