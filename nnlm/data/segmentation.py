"""Noticing text whose words have no spaces between them."""

import re

import numpy as np

from nnlm.errors import NnlmError

# Each script's letters, and how many of them a single word rarely reaches. Katakana is left out,
# as it spells long loan words.
_SCRIPTS = {
    "Chinese or Japanese": ("[\u3041-\u309f\u3400-\u9fff\U00020000-\U000323af]", 6),
    "Thai, Lao, Khmer or Burmese": ("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]", 16),
}


def check_segmented(name: str, pieces: list[str], counts: np.ndarray) -> None:
    """Refuse text with most of its characters in pieces that are whole phrases."""
    foreign = [i for i, piece in enumerate(pieces) if not piece.isascii()]
    if not foreign:
        return
    characters = counts * np.fromiter(map(len, pieces), np.int64, len(pieces))
    for languages, (letter, too_many) in _SCRIPTS.items():
        letters_of = re.compile(letter).findall
        phrases = [i for i in foreign if len(letters_of(pieces[i])) >= too_many]
        if 2 * characters[phrases].sum() > characters.sum():
            raise NnlmError(
                f"{name}: it is mostly {languages} without spaces between words, so a phrase like "
                f"{pieces[phrases[0]][:20]!r} would count as one word. Segment it first, with a "
                "tool such as jieba, MeCab or PyThaiNLP."
            )
