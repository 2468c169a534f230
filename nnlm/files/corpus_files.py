"""From the files and folders that a user names to the files whose text is read."""

import itertools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from nnlm.errors import NnlmError, log
from nnlm.files.folders import is_binary, named_like_text, walk
from nnlm.files.reading import PathLike, first_bytes, text_blocks, whole_lines
from nnlm.files.records import TABLE_EXTENSIONS, column_needed, column_texts, is_table
from nnlm.files.web_pages import without_markup

_BATCH_RECORDS = 256


class Paths(tuple[PathLike, ...]):
    """Several files or folders, read in order as one corpus."""

    def __str__(self) -> str:
        return ", ".join(map(str, self))


def corpus_files(paths: Paths, encoding: str | None, column: str | None) -> list[Path]:
    """Tables if there is a `column`, or else plain text. A wrong path fails before any is read."""
    if column is not None and not (isinstance(column, str) and column.strip()):
        raise NnlmError(f"--column must be the name of a column; got {column!r}.")
    if not paths or "" in paths:
        raise NnlmError("The path of the data is empty. For the current folder, write a dot.")
    files = []
    for path in map(Path, paths):
        if os.path.isdir(path):
            files += _files_of_folder(path, encoding, column)
        else:
            _check_file(path, encoding, column)
            files.append(path)
    return files


def lines_of(paths: Paths, encoding: str | None, column: str | None) -> Iterator[list[str]]:
    """In batches. In a table, each record's text is one line."""
    for file in corpus_files(paths, encoding, column):
        if column is None:
            yield from whole_lines(without_markup(file, text_blocks(file, encoding)))
            continue
        records = column_texts(file, encoding, column)
        while batch := list(itertools.islice(records, _BATCH_RECORDS)):
            yield [record.replace("\n", " ").replace("\0", " ") + "\n" for record in batch]


def holds_table(paths: Iterable[PathLike]) -> bool:
    return any(is_table(file) for path in paths for file in walk(Path(path)))


def _check_file(path: Path, encoding: str | None, column: str | None) -> None:
    is_pipe = os.path.exists(path) and not os.path.isfile(path)  # it can be read only once
    if not is_pipe and is_binary(first_bytes(path)):
        raise NnlmError(
            f"{path}: this is a binary file, not text. Export it as plain text or CSV, and unpack "
            "any archive but .gz, .bz2 and .xz."
        )
    if column is None and is_table(path):
        raise column_needed(path, encoding)
    if column is not None and not is_table(path):
        raise _no_table(path)


def _files_of_folder(folder: Path, encoding: str | None, column: str | None) -> list[Path]:
    plain: list[Path] = []
    tables: list[Path] = []
    others: list[Path] = []
    for path in walk(folder):
        if path.is_file() and named_like_text(path) and not is_binary(first_bytes(path)):
            (tables if is_table(path) else plain).append(path)
        elif not path.is_dir():
            others.append(path)
    if column is None:
        # An index beside the books is passed over; a README beside the data is not the corpus.
        if sum(map(os.path.getsize, tables)) > sum(map(os.path.getsize, plain)):
            raise column_needed(max(tables, key=os.path.getsize), encoding)
        read = plain
        skipped = {"tables, as there is no --column": tables}
    elif tables:
        read = tables
        skipped = {"plain text, which has no columns": plain}
    else:
        raise _no_table(folder)
    skipped["not text"] = others
    firsts = [f"{why}: {paths[0].relative_to(folder)}" for why, paths in skipped.items() if paths]
    such_as = f" (such as {'; '.join(firsts)})" if firsts else ""
    count = sum(map(len, skipped.values()))
    files = "file" if len(read) == 1 else "files"
    summary = f"{folder}: read {len(read):,} {files} and skipped {count:,}{such_as}."
    log.info(summary)
    return read


def _no_table(path: Path) -> NnlmError:
    return NnlmError(
        f"{path}: --column applies only to tables, whose names end in "
        f"{', '.join(TABLE_EXTENSIONS)}. Leave it out for plain text."
    )
