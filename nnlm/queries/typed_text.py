"""Text that is put to a model, cut into words as `evaluate` cuts it."""

from collections.abc import Iterable, Mapping, Set

from nnlm.data.splitting import boundaries_of
from nnlm.data.tokenisers import TOKENISERS, Tokeniser
from nnlm.data.vocabulary import END
from nnlm.errors import NnlmError
from nnlm.model.model import Model
from nnlm.model.origins import reading_of

Line = str | Iterable[str]  # as it was typed, or as tokens


def tokeniser_of(model: Model) -> Tokeniser:
    """The course's words are lower case, with punctuation apart, as `prose` makes them."""
    tokenise = TOKENISERS[reading_of(model).tokeniser or "prose"]
    boundaries = boundaries_of(model.vocabulary) if model.knows_sentences else ()
    return lambda piece: [END if word in boundaries else word for word in tokenise(piece)]


def tokens_of(line: Line) -> list[str]:
    if isinstance(line, str):
        return line.split()
    check_ordered(line, "Text must be a string, or a list of tokens in square brackets")
    for token in (tokens := list(line)):
        if not isinstance(token, str):
            raise NnlmError(f"A token must be a string; got {token!r:.60}.")
    return tokens


def check_ordered(items: object, rule: str) -> None:
    if isinstance(items, bytes | Mapping | Set) or not isinstance(items, Iterable):
        raise NnlmError(f"{rule}; got the {type(items).__name__} {items!r:.60}.")
