"""Tokenisers. Text is first cut at white space; each turns one such piece into its words."""

import re
import unicodedata
from collections.abc import Callable

Tokeniser = Callable[[str], list[str]]

_TOKEN = r"""(?x)
      (?:mrs?|ms|dr|prof|st|jr|sr|vs)\.(?!\w)   # a title keeps its full stop
    | (?:[a-z]\.){2,}                           # u.s.
    | \d+(?:[.,:]\d+)+                          # 3.14, 1,000
    | [^\W_]+(?:['_-][^\W_]+)*                  # don't, well-known, new_york
    | -{2,} | \.{3} | \S
"""
# <unk>, </s>, <|endoftext|> and [UNK] each stand for one word. In [here], a word has brackets.
_MARKER = re.compile(
    r"(<[/|]?[A-Za-z][\w-]*[/|]?>|\[(?:[A-Z][A-Z0-9_]+|unk|pad|cls|sep|mask|bos|eos)\])"
)
_JOINERS = {"@-@", "@,@", "@.@"}  # WikiText's, as in `well @-@ known`
_CLITICS = {"'s", "'re", "'ve", "'ll", "'d", "'m"}  # as text that was tokenised before has them
PLAIN_PUNCTUATION = str.maketrans("’\u2010\u2011", "'--")
_QUOTES = str.maketrans("‘“”", '\'""')  # so that a book's are those that people type
_TYPOGRAPHY = PLAIN_PUNCTUATION | str.maketrans({"\xad": None, "\ufeff": None, "\u200b": " "})


def _prose(piece: str) -> list[str]:
    """Lower-cased words, with punctuation as words of its own."""
    piece = piece.lower()
    if piece.isascii():
        return [piece] if piece.isalpha() or piece in _CLITICS else re.findall(_TOKEN, piece)
    piece = unicodedata.normalize("NFC", piece).translate(_TYPOGRAPHY)
    if piece in _CLITICS:
        return [piece]
    # \w leaves out combining marks and joiners, which would shred Hindi or Persian words.
    shape = "".join("a" if _is_mark(char) else char for char in piece)
    return [piece[match.start() : match.end()] for match in re.finditer(_TOKEN, shape)]


def _words(piece: str) -> list[str]:
    """As `_prose`, without the punctuation."""
    if piece.isascii() and piece.isalpha():
        return [piece.lower()]
    return [token for token in _prose(piece) if any(map(str.isalnum, token))]


def _is_mark(char: str) -> bool:
    return unicodedata.category(char).startswith("M") or char in "\u200c\u200d"


def _around_markers(tokenise: Tokeniser) -> Tokeniser:
    def with_markers(piece: str) -> list[str]:
        if "<" not in piece and "[" not in piece:
            return tokenise(piece)
        tokens: list[str] = []
        for number, part in enumerate(_MARKER.split(piece)):  # text and markers take turns
            tokens += [part.lower()] if number % 2 else tokenise(part)
        return tokens

    return with_markers


def _letters(piece: str) -> list[str]:
    return list(unicodedata.normalize("NFC", piece.lower()).translate(_TYPOGRAPHY).replace(" ", ""))


prose, words = _around_markers(_prose), _around_markers(_words)

TOKENISERS: dict[str, Tokeniser] = {
    "words": words,
    "prose": lambda piece: [piece] if piece in _JOINERS else prose(piece.translate(_QUOTES)),
    "letters": _around_markers(_letters),
    "lower": lambda piece: [piece.lower()],
    "none": lambda piece: [piece],
    "words-1": _words,
    "prose-1": _prose,
    "prose-2": prose,
}
# By edition of the rules: the first cut markers up, and the second WikiText's joiners.
OLD_TOKENISERS = {2: {"words": "words-1", "prose": "prose-1"}, 3: {"prose": "prose-2"}}
RETIRED = {name for names in OLD_TOKENISERS.values() for name in names.values()}
