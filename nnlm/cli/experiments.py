"""`nnlm quiz` and `nnlm sweep`."""

import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import click
import joblib

from nnlm.cli.common import flag, force_flag, note, stacked
from nnlm.cli.flags import assignment, data_flag, given_options, training_flags
from nnlm.data.sources import DataSource, located
from nnlm.errors import NnlmError
from nnlm.experiments.quiz import run_quiz
from nnlm.experiments.runs import DEFAULT_FOLDER, Result
from nnlm.experiments.sweep import TABLE, run_sweep
from nnlm.files.writing import Output, check_output, is_same_file
from nnlm.model.differences import describe
from nnlm.training.signals import stops_as_ctrl_c

_GRID_VALUE = re.compile(r"(?:[\[(][^\])]*[\])]|[^,\s])+")  # brackets keep their commas

_running_flags = stacked(
    flag("--jobs", "How many runs to train at a time.  [default: one for each core]", type=int),
    flag(
        "--runs folder", "Finished runs are kept here, and reused.", "DIR", default=DEFAULT_FOLDER
    ),
    flag("--dask", "Run on the Dask cluster with this scheduler.", "ADDRESS"),
    force_flag,
)


@click.command()
@data_flag
@flag(
    "-o --out",
    "Write the report to this file.  [default: quiz.html, or an unused name like it]",
    "FILE",
)
@flag("--epochs most_epochs", "Cut every run to this many epochs, for a quick look.", default=10)
@flag("--seed", "The seed of every run. Default: 42.", "N")
@flag(
    "--dtype",
    "The precision of the weights. Default: float64 for the model with the course's "
    "settings, and the faster float32 for the other runs.",
    "float64|float32",
)
@_running_flags
def quiz(data: DataSource, out: str | None, dask: str | None, force: bool, **flags: Any) -> None:
    """Run the quiz's experiments and write an HTML report.

    This covers both editions of the course's quiz, and the model selection of Sandipan Dey's 2018
    article on the assignment. The seed is 42 unless you give another. On the course's data it
    takes a few minutes.
    """
    from nnlm.experiments.report import REPORT, write_report

    output = Output(out, "quiz.html", REPORT, force, located(data))
    with _running(dask):
        done = run_quiz(data, progress=_progress, **given_options(flags))
        click.echo(f"Saved {output.write(lambda path: write_report(done, path, overwrite=force))}")


@click.command()
@flag(
    "--grid axes",
    "The values to try for an option, a plugin or the seed. Repeat it to vary several. "
    "A value that is itself a list goes in brackets: cutoffs=[10,100],[20,200].",
    "NAME=A,B,...",
    multiple=True,
    required=True,
)
@flag(
    "--csv",
    "Write one row for each run to this table.  [default: sweep.csv, or an unused name]",
    "FILE",
)
@flag("--plot", "Draw the runs' curves in this .png or .svg file.", "FILE")
@flag("--pairs", "Rank the runs on this file of rated word pairs, as in `nnlm evaluate`.", "FILE")
@flag("--analogies", "Rank the runs on this file of analogies.", "FILE")
@_running_flags
@training_flags
def sweep(axes: Sequence[str], data: DataSource, csv: str | None, **flags: Any) -> None:
    """Train a grid of settings and rank them.

    One model is trained for each combination of the --grid values. They are ranked by their cross
    entropy (CE) on the validation data, and so by their perplexity; lower is better. The CE's
    standard deviation over seeds is shown, and the seconds of training without validation.
    Runs that predict other things, as cbow and skipgram do, get a table each. --pairs or
    --analogies puts all in one. The seed is 42 unless you give another.

    \b
      nnlm sweep --grid numhid1=8,32 --grid output_layer=softmax,hs --grid seed=1,2,3
      nnlm sweep --grid output_layer=softmax,hs,ns --epochs 3 --plot compare.png
    """
    plot, dask, force = (flags.pop(name) for name in ("plot", "dask", "force"))
    grid: dict[str, list[str]] = {}
    for name, values in (assignment(axis, "--grid") for axis in axes):
        grid[name] = list(dict.fromkeys([*grid.get(name, []), *_GRID_VALUE.findall(values)]))
    inits = (flags["init"], *grid.get("init", ()))
    others = (flags[name] for name in ("valid", "test", "pairs", "analogies"))
    inputs = (data if any(inits) else located(data), *inits, *others)
    output = Output(csv, "sweep.csv", TABLE, force, inputs)
    if plot is not None:
        from nnlm.plots import figures

        figures.picture_format(plot, animated=False)
        check_output(plot, figures.PICTURE, force, inputs)
        if is_same_file(plot, csv):
            raise NnlmError(f"{plot} cannot be both the table and the picture.")
    with _running(dask):
        done = run_sweep(data, grid, progress=_progress, **given_options(flags))
        path = output.write(lambda path: done.write_csv(path, overwrite=force))
    click.echo(done)
    note(f"Saved {path}")
    if plot is not None:
        figures.save(done.plot(), plot, overwrite=force)
        note(f"Saved {plot}")
    sys.exit(int(all(run.error for run in done.figures)))


def _progress(options: Mapping[str, Any], result: Result) -> None:
    outcome = f"failed: {result.error}"
    if result.model:
        history = result.model.history
        outcome = f"training {history.loss_name} {history.train_loss:.3f}"
        if history.closing_ce is not None:
            outcome = f"{history.validation_name} {history.closing_ce:.3f}"
    note(f"{describe(options)}: {outcome}{' (reused)' if result.reused else ''}")


@contextmanager
def _running(scheduler: str | None) -> Iterator[None]:
    """On Ctrl-C, joblib stops its workers."""
    with stops_as_ctrl_c(), ExitStack() as cluster:
        if scheduler is not None:
            try:
                from distributed import Client
            except ImportError as error:
                raise NnlmError("--dask needs Dask: pip install 'dask[distributed]'") from error
            cluster.enter_context(Client(scheduler))
            cluster.enter_context(joblib.parallel_config(backend="dask"))
        try:
            yield
        except KeyboardInterrupt:
            note("Finished runs are kept. Repeat the command to carry on.")
            raise
