"""One column of a table of texts: CSV, TSV, JSON lines or a JSON list of records."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from nnlm.errors import NnlmError
from nnlm.files.delimited import Delimited, positions
from nnlm.files.folders import extension
from nnlm.files.reading import text_lines

_DELIMITED = (".csv", ".tsv")
TABLE_EXTENSIONS = (*_DELIMITED, ".jsonl", ".ndjson", ".json")
_MOST_COLUMNS_SHOWN = 30
_RECORDS_TO_LIST_FROM = 100


def is_table(path: Path) -> bool:
    """By name alone, since prose can look like anything."""
    return extension(path) in TABLE_EXTENSIONS


def column_needed(path: Path, encoding: str | None) -> NnlmError:
    lines = text_lines(path, encoding)
    if extension(path) in _DELIMITED:
        names = Delimited(path, lines, None).header
    else:
        records = islice(_json_records(path, lines), _RECORDS_TO_LIST_FROM)
        names = [name for _, record in records for name in record]
    return NnlmError(
        f"{path}: this is a table, so name the column that holds its text with --column "
        "(column= in Python). "
        f"{_listed(names)}"
    )


def column_texts(path: Path, encoding: str | None, column: str) -> Iterator[str]:
    """The text of each record, which is empty if the record has none."""
    lines = text_lines(path, encoding)
    if extension(path) not in _DELIMITED:
        return _json_texts(path, lines, column)
    table = Delimited(path, lines, column)
    at = _position(path, table.header, column)
    if at is None:
        raise _no_such_column(path, table.header, column)
    rows = (row for row in table.rows() if len(row) == len(table.header) or "".join(row).strip())
    return (row[at] if at < len(row) else "" for row in rows)


def _json_texts(path: Path, lines: Iterator[str], column: str) -> Iterator[str]:
    names: dict[str, object] = {}  # of the records so far, until one has the column
    found = False
    for place, record in _json_records(path, lines):
        key = column
        if key not in record:
            if (at := _position(path, list(record), column)) is None:
                if not found and len(names) <= _MOST_COLUMNS_SHOWN:
                    names |= record
                yield ""
                continue
            key = list(record)[at]
        found = True
        value = record[key]
        if isinstance(value, list) and all(isinstance(token, str) for token in value):
            value = " ".join(value)
        if isinstance(value, str):
            # A post cut in the middle of an emoji holds half a character, which no file can store.
            yield value if value.isascii() else value.encode(errors="ignore").decode()
        elif value is None:
            yield ""
        else:
            raise NnlmError(f"{path}: {place}: {key!r} is not text; it is {value!r:.60}.")
    if not found:
        raise _no_such_column(path, names, column)


def _json_records(path: Path, lines: Iterator[str]) -> Iterator[tuple[str, dict[str, object]]]:
    """Each record with its place in the file. A number stays as written, and NaN is no text."""
    decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None).decode
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        is_list = extension(path) == ".json" and line.lstrip().startswith("[")
        try:
            value = decode("".join(chain([line], lines)) if is_list else line.rstrip())
        except (json.JSONDecodeError, RecursionError) as error:
            raise _no_record(path, f"line {number + getattr(error, 'lineno', 1) - 1}") from error
        for count, record in enumerate(value if is_list else [value], 1):
            place = f"item {count}" if is_list else f"line {number}"
            if not isinstance(record, dict):
                raise _no_record(path, place)
            yield place, record


def _position(path: Path, names: list[str], column: str) -> int | None:
    found = positions(names, column)
    if len(found) > 1:
        raise NnlmError(f"{path}: {len(found)} columns are called {column!r}. Rename all but one.")
    return found[0] if found else None


def _no_record(path: Path, place: str) -> NnlmError:
    return NnlmError(
        f'{path}: {place} is not a JSON record like {{"text": "..."}}. The file must have one on '
        "each line, or be a .json list of them."
    )


def _no_such_column(path: Path, names: Iterable[str], column: str) -> NnlmError:
    return NnlmError(f"{path}: --column {column!r} is not in it. {_listed(names)}")


def _listed(names: Iterable[str]) -> str:
    shown = [repr(name.strip()[:40]) for name in dict.fromkeys(names) if name.strip()]
    if len(shown) > _MOST_COLUMNS_SHOWN:
        shown[_MOST_COLUMNS_SHOWN:] = ["and more"]
    advice = "If it has no header, add one, or rename it to .txt to read it as plain text."
    return f"Its columns are {', '.join(shown)}. {advice}" if shown else "It is empty."
