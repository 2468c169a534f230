"""`nnlm parity`."""

import sys
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import redirect_stdout
from typing import Any

import click

from nnlm.api.loading import load
from nnlm.checks.dumps import Comparison, Dumps, write_dumps
from nnlm.checks.parity import replay, retrain_and_compare
from nnlm.cli.common import note
from nnlm.cli.flags import COURSE, data_flag, given_options, option_flags
from nnlm.data.sources import DataSource
from nnlm.errors import NnlmError
from nnlm.training.console import Console

_ROUNDED = 1e-5  # as by -float-binary, or a low save_precision


@click.command()
@click.argument("model", required=False)
@click.option("--octave", is_flag=True, help="First write fresh dumps with the installed Octave.")
@click.option(
    "--dumps",
    "folder",
    metavar="DIR",
    help="Where dumps are read, and with --octave written. "
    "Default: the bundled ones, or a temporary folder.",
)
@click.option("-q", "--quiet", is_flag=True, help="Print only misses and the total.")
@data_flag
@option_flags(COURSE)
def parity(
    model: str | None, octave: bool, folder: str | None, quiet: bool, data: DataSource, **flags: Any
) -> None:
    """Check the numerics against real Octave.

    Replays the dumps, prints each tensor's worst error, and exits with 1 on a miss. Given a MODEL
    from your own Octave, with its seed and settings, it trains the same here and compares:

    \b
      octave> randn('state', 42); model = train(1); save model.mat model
      nnlm parity model.mat --seed 42 --epochs 1
    """
    options = given_options(flags)
    if model is None and (options or data is not None):
        raise NnlmError(
            "Data and settings describe a MODEL from your own Octave; name that file too."
        )
    if model is not None:
        if octave or folder:
            raise NnlmError("--octave and --dumps are for the dumps, not for a MODEL.")
        missed = _own_model(model, data, options, quiet)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            if octave:
                write_dumps(folder := folder or scratch)
            missed = _dumps(Dumps(folder), quiet)
    sys.exit(int(missed))


def _dumps(dumps: Dumps, quiet: bool) -> bool:
    click.echo(f"Dumps from Octave {dumps.octave_version}")
    missed = _report({name: replay(dumps[name]) for name in dumps.names}, quiet)
    if dumps.are_stale:
        click.echo("MISS: the dumps are stale: the Octave sources have changed since.")
    return missed or dumps.are_stale


def _own_model(path: str, data: DataSource, options: dict[str, Any], quiet: bool) -> bool:
    model = load(path)
    if options.setdefault("seed", model.seed) is None:
        raise NnlmError("Give --seed: the S of randn('state', S) just before train in Octave.")
    with redirect_stdout(sys.stderr):
        comparisons = retrain_and_compare(model, data, options, [] if quiet else [Console()])
    if missed := _report({path: comparisons}, quiet):
        if all(result.error < _ROUNDED for result in comparisons):
            note("Errors this small suggest a rounded file. Save it with `save -v7`.")
        else:
            note("Check the seed, --epochs and each setting. MATLAB's randn differs.")
    return missed


def _report(cases: Mapping[str, Iterable[Comparison]], quiet: bool) -> bool:
    passed = failed = 0
    for case, comparisons in cases.items():
        for result in comparisons:
            passed, failed = passed + result.passed, failed + (not result.passed)
            if not (quiet and result.passed):
                click.echo(
                    f"{'ok' if result.passed else 'MISS':<5}{case:<18} {result.name:<42} "
                    f"error {result.error:<8.2g} limit {result.tolerance:g}"
                )
    click.echo(f"{passed} match Octave, {failed} miss")
    return failed > 0 or passed == 0
