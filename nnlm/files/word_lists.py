"""The files that word vectors are judged by: analogy questions and scored word pairs."""

import csv
import math
import re
from collections.abc import Iterator

from nnlm.errors import NnlmError
from nnlm.files.reading import PathLike, open_text

_Pair = tuple[str, str, float]
_SEPARATORS = "\t;,| "


def read_analogies(path: PathLike) -> dict[str, list[list[str]]]:
    """Questions `a b c d` by the `: section` line above them."""
    sections: dict[str, list[list[str]]] = {}
    section = ""
    for number, line in _lines(path):
        words = line.split()
        if len(words) != 4:  # perhaps from a spreadsheet
            words = re.findall(r'[^\s,;"]+', line)
        if not words:
            continue
        if words[0] == ":" or (line.startswith(":") and len(words) != 4):
            section = line[1:].strip(_SEPARATORS)
        elif len(words) == 4:
            sections.setdefault(section, []).append(words)
        elif section or len(sections.get("", ())) > 1:  # anything earlier is a title
            raise NnlmError(f"{path}: line {number} has {len(words)} words; a question has 4.")
    if not sections:
        raise NnlmError(f"{path}: there are no questions of four words in it.")
    if len(sections) > 1:
        sections.pop("", None)  # a title of four words above the first section
    return sections


def read_pairs(path: PathLike) -> list[_Pair]:
    """Rows `word word score`. The score is the first number after the words, as in SimLex-999."""
    lines = list(_lines(path))
    # The separator is the one that makes sense of the most rows.
    separator = max(_SEPARATORS, key=lambda s: sum(bool(_pair(line, s)) for _, line in lines[:50]))
    rows = [(number, line, _pair(line, separator)) for number, line in lines]
    if not any(pair for *_, pair in rows):
        raise NnlmError(f"{path}: there are no rows of two words and then a score in it.")
    pairs: list[_Pair] = []
    past_header = False
    for number, line, pair in rows:
        cells = _cells(line, separator)
        if pair:
            pairs.append(pair)
        elif cells and (pairs or (past_header and len(cells) > 1) or _lacks_score(cells)):
            raise NnlmError(f"{path}: line {number} is not two words and a score: {line[:60]!r}.")
        elif separator != " " and len(cells) > 2:  # between spaces, a title looks like a header
            past_header |= bool(re.fullmatch(r"\S+( 1)?", cells[0]))  # `word1` or `Word 1`
    return pairs


def _cells(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells if cell.strip()]


def _lacks_score(cells: list[str]) -> bool:
    return len(cells) == 3 and bool(re.fullmatch(r"nan|-?inf(inity)?|n/?a|#.+", cells[2].lower()))


def _pair(line: str, separator: str) -> _Pair | None:
    cells = _cells(line, separator)
    if len(cells) > 3 and cells[0].isdecimal() and not _number(cells[2]):
        cells = cells[1:]  # a column of row numbers
    # Only a part of speech, one letter, may stand between the words and their score.
    scores = cells[3:4] if len(cells) > 3 and re.fullmatch("[A-Za-z]", cells[2]) else cells[2:3]
    if not scores or not _number(scores[0]):
        return None
    score = float(scores[0].replace(",", "."))
    return (cells[0], cells[1], score) if math.isfinite(score) else None


def _number(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", cell))


def _lines(path: PathLike) -> Iterator[tuple[int, str]]:
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            if line.strip() and not line.lstrip().startswith("#"):
                yield number, line.strip()
