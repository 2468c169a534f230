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
# Invisible format characters, but for the joiners and tags that help to make up a character.
_FORMATTING = r"(?V1)[[\p{Cf}&&\p{Default_Ignorable_Code_Point}]--\p{GCB=Extend}--\p{GCB=ZWJ}]"
_EMOJI = r"(?![©®™])[\p{Extended_Pictographic}\p{Regional_Indicator}]"
_INVISIBLE = r"\p{Default_Ignorable_Code_Point}+"


def _prose(piece: str) -> list[str]:
    """Lower-cased words, with each punctuation mark or emoji as a word of its own."""
    piece = piece.lower()
    if piece.isascii():
        return [piece] if piece.isalpha() or piece in _CLITICS else re.findall(_TOKEN, piece)
    characters = _characters(piece)
    if (whole := "".join(characters)) in _CLITICS:
        return [whole]
    shape = "".join(map(_shape, characters))
    return ["".join(characters[slice(*match.span())]) for match in re.finditer(_TOKEN, shape)]


def _characters(piece: str) -> list[str]:
    """What a reader sees as one character each: Unicode's grapheme clusters."""
    import regex

    plain = unicodedata.normalize("NFC", piece).translate(_TYPOGRAPHY)
    clusters = regex.findall(r"\X", regex.sub(_FORMATTING, "", plain))
    return [each for each in clusters if each.isalnum() or not regex.fullmatch(_INVISIBLE, each)]


def _shape(character: str) -> str:
    """One code point that the pattern of a token treats as it should treat this character."""
    if character.endswith("\u20e3") or character == "\u2139\ufe0f":  # emoji of a digit or a letter
        return "#"
    return "a" if _is_mark(character[0]) else character[0]


def _prose_by_code_points(piece: str) -> list[str]:
    """As models before format 5 read it."""
    if piece.lower().isascii():
        return _prose(piece)
    piece = unicodedata.normalize("NFC", piece.lower()).translate(_TYPOGRAPHY)
    if piece in _CLITICS:
        return [piece]
    shape = "".join("a" if _is_mark(char) else char for char in piece)
    return [piece[match.start() : match.end()] for match in re.finditer(_TOKEN, shape)]


def _is_mark(char: str) -> bool:
    """\\w leaves out combining marks and joiners, which would shred Hindi or Persian words."""
    return unicodedata.category(char).startswith("M") or char in "\u200c\u200d"


def _has_letter_or_digit(token: str) -> bool:
    return any(map(str.isalnum, token))


def _is_word_or_emoji(token: str) -> bool:
    if token.isascii() or token.isalnum():
        return _has_letter_or_digit(token)
    import regex

    return _has_letter_or_digit(token) or bool(regex.match(_EMOJI, token))


def _keeping(is_kept: Callable[[str], bool], tokenise: Tokeniser) -> Tokeniser:
    def words(piece: str) -> list[str]:
        if piece.isascii() and piece.isalpha():
            return [piece.lower()]
        return list(filter(is_kept, tokenise(piece)))

    return words


def _as_typed(tokenise: Tokeniser) -> Tokeniser:
    """With straight quotation marks, and WikiText's joiners whole."""
    return lambda piece: [piece] if piece in _JOINERS else tokenise(piece.translate(_QUOTES))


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
    if piece.isascii():
        return list(piece.lower().replace(" ", ""))
    return [character for character in _characters(piece.lower()) if character[0] != " "]


def _code_points(piece: str) -> list[str]:
    return list(unicodedata.normalize("NFC", piece.lower()).translate(_TYPOGRAPHY).replace(" ", ""))


TOKENISERS: dict[str, Tokeniser] = {
    "words": _around_markers(_keeping(_is_word_or_emoji, _prose)),
    "prose": _as_typed(_around_markers(_prose)),
    "letters": _around_markers(_letters),
    "lower": lambda piece: [piece.lower()],
    "none": lambda piece: [piece],
    "words-1": _keeping(_has_letter_or_digit, _prose_by_code_points),
    "prose-1": _prose_by_code_points,
    "prose-2": _around_markers(_prose_by_code_points),
    "words-2": _around_markers(_keeping(_has_letter_or_digit, _prose_by_code_points)),
    "prose-3": _as_typed(_around_markers(_prose_by_code_points)),
    "letters-1": _around_markers(_code_points),
}
# By edition of the rules. Before 3 they cut markers up, before 4 WikiText's joiners, and before 5
# characters of several code points.
OLD_TOKENISERS = {
    2: {"words": "words-1", "prose": "prose-1"},
    3: {"words": "words-2", "prose": "prose-2"},
    4: {"words": "words-2", "prose": "prose-3", "letters": "letters-1"},
}
RETIRED = {name for names in OLD_TOKENISERS.values() for name in names.values()}
BY_LETTERS = ("letters", "letters-1")
