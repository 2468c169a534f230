"""`nnlm parity`."""

import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

import click

from nnlm.assignment import marking
from nnlm.assignment.finding import NotOneSolutionError, language_of, sole_solution
from nnlm.checks.dumps import Comparison, Dumps, write_dumps
from nnlm.checks.own.replay import replay, retrain_and_compare, saved_model
from nnlm.checks.processes import NoOctaveError
from nnlm.checks.solutions.verdict import check_solution
from nnlm.cli.common import flag, force_flag, note, switch
from nnlm.cli.flags import COURSE, data_flag, given_options, option_flags
from nnlm.cli.verdicts import NOT_ALL_CHECKED, print_marks, print_verdict, timeout_flag
from nnlm.data.sources import DataSource
from nnlm.display import printable
from nnlm.errors import NnlmError
from nnlm.training.console import Console

_ROUNDED = 1e-5  # as by -float-binary, or a low save_precision


@click.command()
@click.argument("model", metavar="[SOLUTION|MODEL]", required=False)
@timeout_flag
@switch("--octave", "Have the installed Octave write fresh dumps, and check nnlm against those.")
@flag(
    "--dumps folder",
    "The folder from which dumps are read, and to which --octave writes them. "
    "Default: the bundled ones, or a temporary folder.",
    "DIR",
)
@force_flag
@switch("-q --quiet", "Print only the comparisons that miss, and the total.")
@data_flag
@option_flags(COURSE)
def parity(
    model: str | None, octave: bool, folder: str | None, data: DataSource, **flags: Any
) -> None:
    """Check your own code, or nnlm itself, against real Octave.

    A SOLUTION is a folder with the course's train.m and fprop.m, or a Python port: a file, a
    folder of modules or a notebook. It is run unedited, on a copy. The exit status is 0 if it is
    right, 1 if it is wrong, and 3 if a part of it could not be checked:

    \b
      nnlm parity my_solution/
      nnlm parity my_port.py

    A MODEL is weights that you trained, as .mat or .npz. Give its seed and settings, and nnlm
    trains the same and compares:

    \b
      octave> randn('state', 42); model = train(1); save model.mat model
      nnlm parity model.mat --seed 42 --epochs 1

    With neither, nnlm checks itself against dumps, which are the numbers that Octave recorded at
    each stage of some small runs. The exit status is 1 if any comparison misses.
    """
    force, quiet, timeout = (flags.pop(name) for name in ("force", "quiet", "timeout"))
    options = given_options(flags)
    if model is None and (options or data is not None):
        raise NnlmError("Data and settings describe a MODEL that you trained; name that file too.")
    if model is not None and (Path(model).is_dir() or language_of(Path(model))):
        if options or data is not None or octave or folder:
            raise NnlmError("A solution needs no data and no settings: its own are found.")
        with _or_not_checked():
            sys.exit(_own_code(Path(model), timeout))
    if model is not None:
        if octave or folder:
            raise NnlmError("--octave and --dumps are for the dumps, not for a MODEL.")
        missed = _own_model(model, data, options, quiet)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            if octave:
                with _or_not_checked():
                    write_dumps(folder := folder or scratch, force)
            missed = _dumps(Dumps(folder), quiet)
    sys.exit(int(missed))


@contextmanager
def _or_not_checked() -> Iterator[None]:
    try:
        yield
    except (NoOctaveError, NotOneSolutionError) as error:
        click.echo(printable(f"Not checked: {error}"))
        sys.exit(NOT_ALL_CHECKED)


def _own_code(path: Path, timeout: float) -> int:
    solution = sole_solution(path)
    if solution.kind != "exercises":
        return print_verdict(check_solution(solution, timeout))
    status = print_marks(marks := marking.mark(solution, timeout))
    if fault := next((mark for mark in marks.parts if mark.is_fault), None):
        click.echo(printable(f"First fault: {fault.problem}"))
    elif marks.problems:
        click.echo(printable(f"Not checked: {marks.problems[0]}"))
    return status


def _dumps(dumps: Dumps, quiet: bool) -> bool:
    click.echo(f"Dumps from Octave {dumps.octave_version}")
    missed = _report({name: replay(dumps[name]) for name in dumps.names}, quiet)
    if dumps.are_stale:
        click.echo("MISS: the dumps are stale: the Octave sources have changed since.")
    return missed or dumps.are_stale


def _own_model(path: str, data: DataSource, options: dict[str, Any], quiet: bool) -> bool:
    model, has_words = saved_model(path)
    if options.setdefault("seed", model.seed) is None:
        raise NnlmError("Give --seed: the S of randn('state', S) just before train in Octave.")
    with redirect_stdout(sys.stderr):
        listeners = [] if quiet else [Console()]
        comparisons = retrain_and_compare(model, data, options, listeners, has_words)
    if missed := _report({path: comparisons}, quiet):
        if all(result.error < _ROUNDED for result in comparisons):
            note("Errors this small suggest rounding. Use float64, and in Octave `save -v7`.")
        else:
            note("Check the seed, --epochs and each setting. MATLAB's randn differs.")
            note("To see where the code first goes wrong, run: nnlm parity FOLDER (or FILE.py)")
    return missed


def _report(cases: Mapping[str, Iterable[Comparison]], quiet: bool) -> bool:
    passed = failed = 0
    for case, comparisons in cases.items():
        for result in comparisons:
            passed, failed = passed + result.passed, failed + (not result.passed)
            if not (quiet and result.passed):
                click.echo(
                    f"{'ok' if result.passed else 'MISS':<5}{case:<18} {result.name:<50} "
                    f"error {result.error:<8.2g} limit {result.tolerance:g}"
                )
    click.echo(f"{passed} match Octave, {failed} miss")
    return failed > 0 or passed == 0
