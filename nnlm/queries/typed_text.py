"""Text that is put to a model, cut into words as `evaluate` cuts it."""

from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any

from nnlm.data.books import Cleaner
from nnlm.data.reading import LINES
from nnlm.data.splitting import boundaries_of
from nnlm.data.tokenisers import Tokeniser
from nnlm.data.vocabulary import END
from nnlm.data.wrapping import HEAD, is_wrapped
from nnlm.errors import NnlmError, log
from nnlm.files.reading import whole_lines
from nnlm.model.model import Model
from nnlm.options import one_of

Line = str | Iterable[str]  # as it was typed, or as tokens


def tokeniser_of(model: Model) -> Tokeniser:
    """The model's own, which gives </s> for each boundary of sentences."""
    tokenise = model.tokeniser
    boundaries = boundaries_of(model.vocabulary) if model.knows_sentences else ()
    return lambda piece: [END if word in boundaries else word for word in tokenise(piece)]


def lines_to_score(
    batches: Iterator[list[Any]], lines: str | None, name: str
) -> Iterator[list[Any]]:
    """Each line gets an answer, unless `lines` is "join". Then each paragraph does."""
    if lines is None:
        return _with_warning_if_wrapped(batches, name)
    return batches if one_of("lines", lines, LINES) == "keep" else _paragraphs(batches, name)


def _with_warning_if_wrapped(batches: Iterator[list[Any]], name: str) -> Iterator[list[Any]]:
    head = ""
    for batch in batches:
        if len(head) < HEAD:
            head += "".join(line.rstrip() + "\n" for line in batch if isinstance(line, str))
        yield batch
    if is_wrapped(head[:HEAD]):
        log.warning(
            f"{name} looks wrapped, but each line was scored as a sentence. `--lines join` "
            '(lines="join" in Python) scores its paragraphs, as training and `evaluate` read them.'
        )


def _paragraphs(batches: Iterator[list[Any]], name: str) -> Iterator[list[str]]:
    def as_text(line: Line) -> str:
        return (line.rstrip() if isinstance(line, str) else " ".join(tokens_of(line))) + "\n"

    cleaner = Cleaner(always_join=True)
    for lines in whole_lines(cleaner.clean("".join(map(as_text, batch)) for batch in batches)):
        if paragraphs := [line for line in lines if line.strip()]:
            yield paragraphs
    cleaner.report(name)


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
