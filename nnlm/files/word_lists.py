"""The files that word vectors are judged by: analogy questions and scored word pairs."""

import math
import re
from collections import Counter
from collections.abc import Iterator

from nnlm.errors import NnlmError, log
from nnlm.files import word_tables
from nnlm.files.delimited import TOP_LINES
from nnlm.files.reading import PathLike
from nnlm.files.word_tables import SEPARATORS, Columns, Line, WordTable, non_empty, picked

_Pair = tuple[str, str, float]

# Column names, in lower case and without spaces or punctuation.
_WORD = "(?:word|w|term|item|concept)"
_PAIR_NAMES = (f"{_WORD}[1a]|firstword", f"{_WORD}[2b]|secondword")
_QUESTION_NAMES = (*_PAIR_NAMES, f"{_WORD}[3c]", f"{_WORD}[4d]|target|answer|expected")
_SCORE_NAME = r"(?:human|gold|mean|average)?(?:similarity|sim|relatedness|score|rating|mean)+"
_SECTION_NAME = "type|section|category|relation"
_ROW_NUMBER_NAME = "|(?:row|pair)?(?:id|index|no|number)|unnamed0"
_SCORE = r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?"
_NO_SCORE = r"(?i)|nan|-?inf(inity)?|n/?a|null|none|[-?]+|#.+|[-+.]?\d.*|.*\d[.,]\d.*"


def read_pairs(path: PathLike, encoding: str | None = None) -> list[_Pair]:
    """Rows `word word score`, or a table whose header names those columns in any order."""
    lines = word_tables.read_lines(path, encoding)
    table = word_tables.named_table(lines, _PAIR_NAMES)
    columns = table and _named_pair_columns(table)
    if not (table and columns):
        table, columns = _plain_pair_table(lines)
    rows = [(line, cells, _pair(cells, columns)) for line, cells in table.rows()]
    pairs = [pair for *_, pair in rows if pair]
    if not pairs:
        raise NnlmError(f"{path}: there are no rows of two words and then a score in it.")
    top = next(at for at, (*_, pair) in enumerate(rows) if pair)
    has_header = top and not table.names and _is_header(rows[top - 1][1], table, columns, pairs)
    for line, _, pair in rows[top if has_header else 0 :]:
        if not pair:
            raise word_tables.faulty_line(path, line, "two words and a score")
    return pairs


def _named_pair_columns(table: WordTable) -> Columns | None:
    """The score is the column so named, or else the first one of numbers after the words."""
    words = [word_tables.column_named(table.names, name) or 0 for name in _PAIR_NAMES]
    others = [
        at
        for at, name in enumerate(table.names)
        if at not in words and not re.fullmatch(_ROW_NUMBER_NAME, name)
    ]
    others.sort(key=lambda at: (not re.fullmatch(_SCORE_NAME, table.names[at]), at < max(words)))
    return next(([*words, at] for at in others if _count_pairs(table, [*words, at])), None)


def _plain_pair_table(lines: list[Line]) -> tuple[WordTable, Columns]:
    """The separator and the columns that make sense of the most rows."""
    candidates = []
    for separator in SEPARATORS:
        rows = [non_empty(line.cells(separator)) for line in lines[:TOP_LINES]]
        shapes = Counter((len(row), columns) for row in rows if (columns := _pair_columns(row)))
        width, columns = max(shapes, key=shapes.__getitem__, default=(3, (0, 1, 2)))
        candidates.append((WordTable(lines, separator, width), columns))
    return max(candidates, key=lambda candidate: _count_pairs(*candidate))


def _pair_columns(cells: list[str]) -> tuple[int, int, int] | None:
    if _pair(cells, (0, 1, 2)):
        return 0, 1, 2
    if _pair(cells, (1, 2, 3)) and cells[0].isdecimal():  # after a row number
        return 1, 2, 3
    if _pair(cells, (0, 1, 3)) and re.fullmatch("[A-Za-z]", cells[2]):  # around a part of speech
        return 0, 1, 3
    return None


def _count_pairs(table: WordTable, columns: Columns) -> int:
    return sum(bool(_pair(cells, columns)) for _, cells in table.rows(TOP_LINES))


def _pair(cells: list[str], columns: Columns) -> _Pair | None:
    first, second, score = picked(cells, columns)
    if not (first and second and re.fullmatch(_SCORE, score)):
        return None
    value = float(score.replace(",", "."))
    return (first, second, value) if math.isfinite(value) else None


def _is_header(cells: list[str], table: WordTable, columns: Columns, pairs: list[_Pair]) -> bool:
    """Whether the row above the first pair names its columns, and is not a pair with no score."""
    *words, score = (cell.lower() for cell in picked(cells, columns))
    known = {word.lower() for pair in pairs for word in pair[:2]}
    if not all(words) or re.fullmatch(_NO_SCORE, score) or known >= set(words):
        return False
    return table.separator != " " or bool(re.fullmatch(_SCORE_NAME, score))


def read_analogies(path: PathLike, encoding: str | None = None) -> dict[str, list[list[str]]]:
    """Questions `a b c d` by section: a `: name` line above them, or a column of a table."""
    lines = word_tables.read_lines(path, encoding)
    table = word_tables.named_table(lines, _QUESTION_NAMES)
    rows = list(_table_questions(table) if table else _listed_questions(lines))
    if not any(len(words) == 4 for *_, words in rows):
        raise NnlmError(f"{path}: there are no questions of four words in it.")
    sections: dict[str, list[list[str]]] = {}
    for line, section, words in rows:
        if len(words) != 4:
            raise word_tables.faulty_line(path, line, "a question of four words")
        sections.setdefault(section, []).append(words)
    if "" in sections and len(sections) > 1:
        log.warning(
            f"{path}: line {rows[0][0].number} is read as a question, above the first section. If "
            "it is a title, start it with #."
        )
    return sections


_Question = tuple[Line, str, list[str]]  # with its section; perhaps not of four words


def _table_questions(table: WordTable) -> Iterator[_Question]:
    columns = [word_tables.column_named(table.names, name) or 0 for name in _QUESTION_NAMES]
    section_column = word_tables.column_named(table.names, _SECTION_NAME)
    section = ""
    for line, cells in table.rows():
        if (name := _section_name(line, non_empty(cells))) is not None:
            section = name
            continue
        if section_column is not None:
            section = picked(cells, [section_column])[0] or section  # merged cells are saved once
        yield line, section, non_empty(picked(cells, columns))


def _listed_questions(lines: list[Line]) -> Iterator[_Question]:
    """The whole file has one separator. Spaces come first, since a comma may be a word."""

    def questions(separator: str) -> int:
        rows = (_words(line, separator) for line in lines[:TOP_LINES])
        return sum(len(row) == 4 and not _is_punctuated(row) for row in rows)

    separator = max(" " + SEPARATORS, key=questions)
    section = ""
    for line in lines:
        words = _words(line, separator)
        if (name := _section_name(line, words)) is not None:
            section = name
        elif words:
            yield line, section, words


def _words(line: Line, separator: str) -> list[str]:
    return line.text.split() if separator == " " else non_empty(line.cells(separator))


def _is_punctuated(words: list[str]) -> bool:
    """As in `boy, girl, he, she`, cut at its spaces."""
    return all(re.fullmatch(".+[,;|]", word) for word in words[:3])


def _section_name(line: Line, words: list[str]) -> str | None:
    text = line.text.lstrip(SEPARATORS + '"')
    if text.startswith(":") and (len(words) != 4 or words[0] == ":"):
        return text[1:].strip(SEPARATORS + '"')
    return None
