"""A grid of runs, ranked by validation cross entropy or by a test of their vectors."""

import itertools
import math
import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from nnlm.api.recipe import Recipe, plain_name
from nnlm.data.sources import DataSource
from nnlm.display import Displayed, Table
from nnlm.errors import NnlmError
from nnlm.experiments.measures import Figures, Measure, cases_of
from nnlm.experiments.questions import describe
from nnlm.experiments.runs import DEFAULT_FOLDER, Progress, Result, Task, plan_tasks, train_all
from nnlm.files.reading import PathLike
from nnlm.files.tables import table_of, write_csv
from nnlm.model.history import NOT_HELD_OUT
from nnlm.model.model import Model

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_RUNS = 10_000
TABLE = table_of("sweep", r".*seed,loss_name,train_loss,valid_ce,test_ce,seconds,error(,.*,file)?")


class Ranked(NamedTuple):
    """One point of the grid, over all its seeds."""

    options: dict[str, Any]  # None for one that this point's plugins do not have
    seeds: int
    valid_ce: float | None  # the mean; None for word2vec, if a run failed, or if it is not held out
    spread: float | None  # the sample standard deviation of `score`
    error: str | None
    score: float | None  # the mean of what the sweep is ranked by
    scored_on: str  # only rows that agree in this are ranked against each other
    seconds: float | None  # the mean, of training without validation
    parameters: int | None
    file: Path | None  # the first seed's model


@dataclass(frozen=True, repr=False)
class Sweep(Displayed):
    """The runs of a grid. `points`, `results` and `figures` have one item for each run."""

    points: list[dict[str, Any]]  # each run's values of the grid
    results: list[Result]
    figures: list[Figures]
    measure: Measure

    def ranking(self) -> list[Ranked]:
        """Best first, among the rows that were scored on the same cases; failures come last."""
        rows = [self._ranked(runs) for runs in self._by_point().values()]
        order = list(dict.fromkeys([*(row.scored_on for row in rows if row.scored_on), ""]))
        sign = -1 if self.measure.of_vectors else 1
        return sorted(
            rows, key=lambda r: (order.index(r.scored_on), bool(r.error), sign * (r.score or 0))
        )

    def __repr__(self) -> str:
        return self._as_text()

    def _tables(self) -> list[Table]:
        """The ranking, with one table for each set of cases that runs were scored on."""
        ranking = self.ranking()
        is_split = len({row.scored_on for row in ranking} - {""}) > 1
        names = list(ranking[0].options)
        groups = defaultdict(list)
        for row in ranking:
            is_unsure = (
                row.score is not None and row.valid_ce is None and not self.measure.of_vectors
            )
            measure = NOT_HELD_OUT if is_unsure else self.measure.name
            title = f"On {row.scored_on}:" if row.scored_on else "Not ranked:"
            cells = [*map(_as_typed, row.options.values()), row.seeds]
            cells += ["failed" if row.error else row.score, row.spread]
            if not self.measure.of_vectors:
                cells.append(None if row.score is None else f"{math.exp(row.score):.1f}")
            cells += [
                row.seconds and f"{row.seconds:.1f}",
                row.parameters and f"{row.parameters:,}",
            ]
            groups[title if is_split or is_unsure else "", measure].append([*cells, row.file])
        apart = (
            "These runs were not scored on the same held-out cases, so each group is ranked apart."
        )
        last = ["spread", "perplexity", "seconds", "parameters", "file"]
        if self.measure.of_vectors:
            last.remove("perplexity")
        tables = [
            Table([*names, "seeds", measure, *last], rows, len(names), title)
            for (title, measure), rows in groups.items()
        ]
        return [Table([], [], notes=[apart]), *tables] if is_split else tables

    def plot(self) -> "Figure":
        """The runs' curves against epochs and against seconds, labelled by what varies."""
        from nnlm.plots.comparison import comparison

        groups: dict[str, dict[str, list[Model]]] = defaultdict(dict)
        varying = [name for name in self.points[0] if len({repr(p[name]) for p in self.points}) > 1]
        for runs in self._by_point().values():
            point = _without_seed(self.points[runs[0]])
            label = describe({n: _as_typed(point[n]) for n in varying if point.get(n) is not None})
            if models := [model for run in runs if (model := self.results[run].model)]:
                groups[_curve_scale(models[0])][label] = models
        return comparison(groups)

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
            row = [
                *map(_as_typed, _without_seed(point).values()),
                model.seed if model else point.get("seed"),
            ]
            row += [getattr(model.history, name) if model else None for name in closing]
            row.append(figures.error)
            if has_last:
                is_in_valid_ce = model and model.history.held_out and not self.measure.of_vectors
                row.append(None if is_in_valid_ce else figures.score)
            rows.append([*row, figures.parameters, result.path and str(result.path)])
        write_csv(path, rows, TABLE, overwrite)

    def _by_point(self) -> dict[str, list[int]]:
        runs = defaultdict(list)
        for run, point in enumerate(self.points):
            runs[repr(_without_seed(point))].append(run)
        return runs

    def _ranked(self, runs: list[int]) -> Ranked:
        figures, first = [self.figures[run] for run in runs], runs[0]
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
    progress: Progress | None = None,
    **options: Any,
) -> Sweep:
    """Train every combination of `grid`, whose keys, like `options`, are those of `nnlm.train`.

    An option such as `ns.negatives` applies to the runs that have it. Runs are ranked by validation
    cross entropy or, as word2vec must be, by a file of word `pairs` or of `analogies`. Finished
    models are kept in `folder` and reused, and `jobs` runs train at a time.
    """
    points, measure = grid_points(grid), Measure(pairs, analogies)
    if twice := [name for name in grid if plain_name(name) in options]:
        raise NnlmError(f"{twice[0]} is both in the grid and fixed. Leave one out.")
    distinct = {}  # points that differ only in an option that they do not have are one run
    for task in plan_tasks(data, options, points):
        own = {n: None if plain_name(n) in task.recipe.unused else v for n, v in task.label.items()}
        distinct[repr(own)] = task._replace(label=own)
    tasks = _validated_alike(list(distinct.values()))
    results = train_all(tasks, folder, jobs, progress)
    figures = [measure.figures(*run) for run in zip(tasks, results, strict=True)]
    return Sweep([dict(task.label) for task in tasks], results, figures, measure)


def _validated_alike(tasks: list[Task]) -> list[Task]:
    """Unless it was chosen, every run validates as seldom as the one for which that costs most."""
    if any(plain_name(name) == "validate_every" for name in tasks[0].recipe.given):
        return tasks
    longest = max(task.recipe.settings.validate_every for task in tasks)

    def alike(recipe: Recipe) -> Recipe:
        return replace(recipe, settings=replace(recipe.settings, validate_every=longest))

    return [task._replace(recipe=alike(task.recipe)) for task in tasks]


def _curve_scale(model: Model) -> str:
    """Curves share axes only if they measure one thing on the same cases."""
    if model.history.validation:
        return cases_of(model)
    return " + ".join(model.plugins[kind].name for kind in ("arch", "output_layer"))


def _mean(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return statistics.fmean(known) if known else None


def _as_typed(value: Any) -> Any:
    """A class by its name; and a rate of 0.0001 in full, though figures are rounded."""
    return None if value is None else getattr(value, "__name__", None) or str(value)


def _without_seed(point: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in point.items() if name != "seed"}
