"""`nnlm score`."""

import sys
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import click

from nnlm import cores
from nnlm.api.loading import load
from nnlm.cli.common import flag, force_flag, model_argument, note, switch
from nnlm.cli.flags import option_flags
from nnlm.cli.output import has_reader
from nnlm.data.vocabulary import UNKNOWN
from nnlm.errors import NnlmError
from nnlm.files.corpus_files import Paths, lines_of
from nnlm.files.reading import line_batches
from nnlm.files.tables import table_of, write_csv
from nnlm.files.writing import check_output
from nnlm.queries.line_scores import ScoredLine, Scorer, Tally, line_text
from nnlm.queries.typed_text import lines_to_score

_LINE_COLUMNS = ("line", "log_probability", "cases", "unknown", "text")
_WORD_COLUMNS = ("line", "place", "word", "read_as", "surprisal_nats")


@click.command()
@model_argument
@click.argument("file", default="-")
@switch(
    "--words by_word",
    "Give each word's surprisal in nats: minus the natural logarithm of its probability.",
)
@flag(
    "--csv",
    "Also write a table to this CSV file, with a row for each line, or for each word.",
    "FILE",
)
@flag(
    "--charge-unknown/--no-charge-unknown",
    "An unknown word gets only its share of the probability of <unk>, which stands for many "
    "words. --no-charge-unknown gives it all of that, as `nnlm evaluate` does.",
    default=True,
)
@flag("--end/--no-end", "Score the end of each line. --no-end suits fragments.", default=True)
@flag(
    "--lines",
    "join scores a wrapped book by its paragraphs, as training and `nnlm evaluate` read it. keep "
    "is like the default, but does not say that a text looks wrapped.",
    "keep|join",
)
@option_flags(["encoding", "column"])
@force_flag
def score(path: str, file: str, by_word: bool, csv: str | None, force: bool, **how: Any) -> None:
    """Give the probability of each line of a text.

    Each line of the answer starts with the natural logarithm of the probability of a line of FILE,
    so nearer to 0 is likelier. Without FILE, or with -, this reads standard input, and answers
    each line as it comes.

    \b
      nnlm score model.h5 sentences.txt
      echo "the cat sat" | nnlm score model.h5 --words
    """
    columns = _WORD_COLUMNS if by_word else _LINE_COLUMNS
    kind = table_of("score", ",".join(columns))
    if csv is not None:
        check_output(csv, kind, force, path, "/dev/stdin" if file == "-" else file)
    name = "standard input" if file == "-" else file
    scorer = Scorer(load(path), name, how["charge_unknown"], how["end"])
    if scorer.limitation and not by_word:
        raise NnlmError(
            f"{scorer.limitation} --words scores the words that it can. For totals, train on text "
            "with --cases sentences."
        )
    texts = _batches(file, how["encoding"], how["column"])
    batches = map(scorer, lines_to_score(texts, how["lines"], name))
    tally = Tally()
    lines = _printed(batches, by_word, tally, must_finish=csv is not None)
    with cores.working():
        if csv is None:
            deque(lines, maxlen=0)
        else:
            write_csv(csv, _rows(lines, columns), kind, force)
    if by_word:
        note("Each word has its surprisal, in nats.")
    if scorer.limitation:
        note(scorer.limitation)
    note(str(tally))


def _batches(file: str, encoding: str | None, column: str | None) -> Iterator[list[str]]:
    if file != "-":
        return lines_of(Paths([file]), encoding, column)
    if column is not None:
        raise NnlmError("--column applies to a table in a file, and not to standard input.")
    if sys.stdin is None:
        raise NnlmError("Standard input is closed. Name a file to score.")
    if sys.stdin.isatty():
        note("Type a sentence on each line. End with Ctrl-D, or on Windows with Ctrl-Z.")
    return line_batches(sys.stdin.buffer, encoding)


def _printed(
    batches: Iterable[list[ScoredLine]], by_word: bool, tally: Tally, must_finish: bool
) -> Iterator[ScoredLine]:
    for lines in batches:
        click.echo("\n".join(line_text(line, by_word) for line in lines))
        if not (has_reader() or must_finish):
            sys.exit(0)
        tally.add(lines)
        yield from lines


def _rows(lines: Iterable[ScoredLine], columns: Sequence[str]) -> Iterator[Sequence[object]]:
    yield columns
    for number, (log_prob, words, read_as, surprisals) in enumerate(lines, 1):
        if columns == _LINE_COLUMNS:
            yield number, log_prob, len(words), read_as.count(UNKNOWN), " ".join(words)
        else:
            for place, word in enumerate(zip(words, read_as, surprisals, strict=True), 1):
                yield number, place, *word
