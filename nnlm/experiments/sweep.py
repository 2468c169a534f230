"""A grid of runs, ranked by validation cross entropy or by a test of their vectors."""

import itertools
import math
import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from nnlm.api.offers import USER, plain_name
from nnlm.api.recipe import Recipe
from nnlm.data.dataset import Dataset
from nnlm.data.sources import DataSource
from nnlm.display import Displayed, Table
from nnlm.errors import NnlmError
from nnlm.experiments.measures import Figures, Measure
from nnlm.experiments.ranking import (
    Ranked,
    as_typed,
    distinct_labels,
    label_of,
    ranking_table,
    winners,
)
from nnlm.experiments.runs import DEFAULT_FOLDER, Progress, Result, train_all
from nnlm.experiments.tasks import Task, plan_tasks
from nnlm.files.reading import PathLike
from nnlm.files.tables import table_of, write_csv
from nnlm.model.differences import differing, short_options
from nnlm.model.history import NOT_HELD_OUT
from nnlm.options import first_declared, option_values
from nnlm.training.run import RECORD_EVERY

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from nnlm.plots.comparison import Panel

MAX_RUNS = 10_000
_SHORT_RUN = 3000  # batches
TABLE = table_of("sweep", r".*seed,loss_name,train_loss,valid_ce,test_ce,seconds,error(,.*,file)?")


@dataclass(frozen=True, repr=False)
class Sweep(Displayed):
    """The runs of a grid. Each of its lists has one item for each run."""

    points: list[dict[str, Any]]  # each run's values of the grid
    unasked: list[dict[str, Any]]  # its other options that differ from another run's
    results: list[Result]
    figures: list[Figures]
    measure: Measure
    left_off: list[Sequence[str]]  # the defaults that it would have had alone

    def ranking(self) -> list[Ranked]:
        """Best first, among the rows that were scored on the same cases; failures come last."""
        by_point = defaultdict(list)
        for run, point in enumerate(self.points):
            by_point[repr(_without_seed(point))].append(run)
        rows = [self._ranked(runs) for runs in by_point.values()]
        order = list(dict.fromkeys([*(row.scored_on for row in rows if row.scored_on), ""]))
        sign = -1 if self.measure.of_vectors else 1
        return sorted(
            rows, key=lambda r: (order.index(r.scored_on), bool(r.error), sign * (r.score or 0))
        )

    def _tables(self) -> list[Table]:
        """One for each set of cases. A failed run joins the first that has its architecture."""
        groups: dict[str, list[Ranked]] = defaultdict(list)
        homes: dict[object, str] = {}
        for row in self.ranking():
            home = homes.setdefault(row.options.get("arch"), row.scored_on)
            groups[home if row.error else row.scored_on].append(row)
        tables = [ranking_table(rows, self.measure) for rows in groups.values()]
        apart = "Each table has its own held-out cases, so compare figures only within one."
        return [Table([], [], notes=[apart]), *tables] if len(groups.keys() - {""}) > 1 else tables

    def plot(self) -> "Figure":
        """The runs' curves, in a panel for each table, and labelled by what varies inside it."""
        from nnlm.plots.comparison import comparison

        groups: dict[str, list[int]] = defaultdict(list)
        for run, result in enumerate(self.results):
            if model := result.model:
                loss = " + ".join(model.plugins[kind].name for kind in ("arch", "output_layer"))
                groups[self.figures[run].validated_on or f"the loss of {loss}"].append(run)
        return comparison([self._panel(cases, runs) for cases, runs in groups.items()])

    def _panel(self, cases: str, runs: list[int]) -> "Panel":
        from nnlm.plots.comparison import Panel

        points = [_without_seed(self.points[run]) for run in runs]
        histories = defaultdict(list)
        for run, label in zip(runs, distinct_labels(points), strict=True):
            if model := self.results[run].model:
                histories[label].append(model.history)
        varying = differing(points)
        shared = {name: value for name, value in points[0].items() if name not in varying}
        lines = [label_of(shared), cases] if shared else [cases]
        by_frequency = self.figures[runs[0]].by_frequency
        if len(histories) > 1 and by_frequency is not None:
            closing = {n: _mean([h.closing_ce for h in each]) or 0 for n, each in histories.items()}
            lines.append(f"Best: {winners(dict(sorted(closing.items(), key=itemgetter(1))))}")
        return Panel("\n".join(lines), histories, by_frequency)

    def write_csv(self, path: PathLike, *, overwrite: bool = False) -> None:
        """One row a run."""
        closing = ["loss_name", "train_loss", "valid_ce", "test_ce", "training_seconds"]
        last = self.measure.name if self.measure.of_vectors else NOT_HELD_OUT
        histories = [result.model.history for result in self.results if result.model]
        has_last = self.measure.of_vectors or not all(history.held_out for history in histories)
        header = [*_without_seed(self.points[0]), "seed", *closing[:-1], "seconds", "error"]
        rows: list[list[Any]] = [[*header, *([last] if has_last else []), "parameters", "file"]]
        for point, result, figures in zip(self.points, self.results, self.figures, strict=True):
            model = result.model
            row = list(map(as_typed, _without_seed(point).values()))
            row.append(model.seed if model else point.get("seed"))
            row += [getattr(model.history, name) if model else None for name in closing]
            row.append(figures.error)
            if has_last:
                is_in_valid_ce = model and model.history.held_out and not self.measure.of_vectors
                row.append(None if is_in_valid_ce else figures.score)
            rows.append([*row, figures.parameters, result.path and str(result.path)])
        write_csv(path, rows, TABLE, overwrite)

    def _ranked(self, runs: list[int]) -> Ranked:
        figures = [self.figures[run] for run in runs]
        first = runs[0]
        error = next((run.error for run in figures if run.error), None)
        histories = [] if error else [m.history for run in runs if (m := self.results[run].model)]
        scores = [run.score for run in figures if run.score is not None and not error]
        return Ranked(
            _without_seed(self.points[first]),
            len(runs),
            _mean([history.valid_ce for history in histories]),
            statistics.stdev(scores) if len(scores) > 1 else None,
            error,
            _mean(scores),
            figures[0].scored_on if scores else "",
            _mean([history.training_seconds for history in histories]),
            figures[0].parameters,
            self.results[first].path,
            self.unasked[first],
            _mean([min((p.value for p in h.validation), default=None) for h in histories]),
            sum(self.results[run].reused for run in runs),
            self.left_off[first],
            figures[0].by_frequency,
        )


def grid_points(grid: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    for name, values in grid.items():
        if isinstance(values, str) or not isinstance(values, Sequence) or not values:
            raise NnlmError(f"The grid needs a list of values for {name}; got {values!r}.")
    size = math.prod(map(len, grid.values())) if grid else 0
    if not 0 < size <= MAX_RUNS:
        raise NnlmError(f"A grid must have 1 to {MAX_RUNS:,} runs; this one has {size:,}.")
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]


def run_sweep(
    data: DataSource,
    grid: Mapping[str, Sequence[Any]],
    *,
    pairs: PathLike | None = None,
    analogies: PathLike | None = None,
    folder: PathLike | None = DEFAULT_FOLDER,
    jobs: int | None = None,
    progress: Progress = None,
    **options: Any,
) -> Sweep:
    """Train every combination of `grid`, whose keys, like `options`, are those of `nnlm.train`.

    An option such as `ns.negatives` applies to the runs that have it. Runs are ranked by validation
    cross entropy or by a file of word `pairs` or of `analogies`. Finished models are kept in
    `folder` and reused, and `jobs` runs train at a time. A notebook shows a bar, and
    `progress` turns that on or off anywhere.
    """
    points = grid_points(grid)
    measure = Measure(pairs, analogies)
    if twice := [name for name in grid if plain_name(name) in options]:
        raise NnlmError(f"{twice[0]} is both in the grid and fixed. Leave one out.")
    distinct = {}  # points that differ only in an option that they do not have are one run
    for task in plan_tasks(data, {"hold_out": True} | options, points):
        own = {n: None if plain_name(n) in task.unused else v for n, v in task.label.items()}
        distinct[repr(own)] = task._replace(label=own)
    tasks = _validated_alike(list(distinct.values()))
    results = train_all(tasks, folder, jobs, progress)
    points = [dict(task.label) for task in tasks]
    figures = measure.figures(tasks, results)
    left_off = [task.left_off for task in tasks]
    return Sweep(points, _unasked(tasks), results, figures, measure, left_off)


def _unasked(tasks: list[Task]) -> list[dict[str, Any]]:
    """Each run's options outside the grid, as far as they set it apart from another run.

    One that other runs lack does so if it is not at its plain default.
    """
    runs = [
        short_options(task.recipe.plugins, option_values(task.recipe.settings))
        | {"tokeniser": task.dataset.vocabulary.tokeniser}
        for task in tasks
    ]
    apart = set(differing(runs))
    for task in tasks:
        apart |= {name for name in _tuned(task.recipe) if not all(name in run for run in runs)}
    apart -= {plain_name(name).rpartition(".")[2] for name in tasks[0].label}
    return [{name: value for name, value in run.items() if name in apart} for run in runs]


def _tuned(recipe: Recipe) -> list[str]:
    return [
        name
        for plugin, instance in recipe.parts.values()
        for name, value in option_values(instance).items()
        if value != first_declared(plugin.factory, name).default
    ]


def _validated_alike(tasks: list[Task]) -> list[Task]:
    """Unless it was chosen, every run validates as seldom as the one for which that costs most.

    On a short text that would leave no curve to draw, and validation is quick there.
    """
    if tasks[0].recipe.origins.get("validate_every") == USER:
        return tasks
    longest = max(task.recipe.settings.validate_every for task in tasks)

    def alike(dataset: Dataset, recipe: Recipe) -> Recipe:
        settings = recipe.settings
        batchsize = recipe.trainer_members.batchsize
        is_short = len(dataset.train) * settings.epochs < _SHORT_RUN * batchsize
        is_free = dataset.reading.cases and not settings.patience_limit  # no result depends on it
        every = RECORD_EVERY if is_short and is_free else longest
        return replace(recipe, settings=replace(settings, validate_every=every))

    return [task._replace(recipe=alike(task.dataset, task.recipe)) for task in tasks]


def _mean(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return statistics.fmean(known) if known else None


def _without_seed(point: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in point.items() if name != "seed"}
