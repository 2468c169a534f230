"""Noticing text whose words have no spaces between them."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from nnlm.data.tokenisers import BY_LETTERS
from nnlm.errors import NnlmError

# Each script's letters, and how many of them a single word rarely reaches. Katakana is left out,
# as it spells long loan words.
_SCRIPTS = {
    "Chinese or Japanese": ("[\u3041-\u309f\u3400-\u9fff\U00020000-\U000323af]", 6),
    "Thai, Lao, Khmer or Burmese": ("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]", 16),
}


class Segmentation:
    """Refuses a text as soon as most of its characters are in pieces that are whole phrases."""

    def __init__(self, name: str, tokeniser: str | None = None) -> None:
        self._scripts = {} if tokeniser in BY_LETTERS else _SCRIPTS
        self._name = name
        self._characters = 0
        self._in_phrases = Counter[str]()

    def check(self, pieces: Sequence[str], counts: np.ndarray | int = 1) -> None:
        """Take in some more of what lies between the text's spaces."""
        characters = counts * np.fromiter(map(len, pieces), np.int64, len(pieces))
        self._characters += int(characters.sum())
        foreign = [i for i, piece in enumerate(pieces) if not piece.isascii()]
        for languages, (letter, too_many) in self._scripts.items() if foreign else ():
            letters_of = re.compile(letter).findall
            phrases = [i for i in foreign if len(letters_of(pieces[i])) >= too_many]
            self._in_phrases[languages] += int(characters[phrases].sum())
            if phrases and 2 * self._in_phrases[languages] > self._characters:
                raise NnlmError(
                    f"{self._name}: it is mostly {languages} without spaces between words, so a "
                    f"phrase like {pieces[phrases[0]][:20]!r} would count as one word. Choose "
                    "the tokeniser `letters`, or segment it with a tool such as jieba or MeCab."
                )
