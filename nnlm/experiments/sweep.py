"""A grid of runs, ranked by validation CE."""

import itertools
import math
import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from nnlm.data.sources import DataSource
from nnlm.errors import NnlmError
from nnlm.experiments.runs import DEFAULT_FOLDER, Progress, Result, train_all
from nnlm.files.reading import PathLike
from nnlm.files.tables import write_csv

MAX_RUNS = 10_000


class Ranked(NamedTuple):
    """One point of the grid, over all its seeds."""

    options: dict[str, Any]
    seeds: int
    valid_ce: float | None  # the mean; None for word2vec, or if a run failed
    spread: float | None  # the sample standard deviation
    error: str | None


@dataclass(frozen=True)
class Sweep:
    points: list[dict[str, Any]]  # each run's values of the grid
    results: list[Result]

    def ranking(self) -> list[Ranked]:
        groups = defaultdict(list)
        for point, result in zip(self.points, self.results, strict=True):
            groups[repr(_without_seed(point))].append((point, result))
        rows = []
        for members in groups.values():
            error = next((result.error for _, result in members if result.error), None)
            values = [r.model.history.valid_ce for _, r in members if r.model]
            known = [] if error else [value for value in values if value is not None]
            mean = statistics.fmean(known) if known else None
            spread = statistics.stdev(known) if len(known) > 1 else None
            rows.append(Ranked(_without_seed(members[0][0]), len(members), mean, spread, error))
        return sorted(rows, key=lambda row: math.inf if row.valid_ce is None else row.valid_ce)

    def write_csv(self, path: PathLike) -> None:
        """One row a run."""
        figures = ["loss_name", "train_loss", "valid_ce", "test_ce", "seconds"]
        rows: list[list[Any]] = [[*_without_seed(self.points[0]), "seed", *figures, "error"]]
        for point, (model, error, _) in zip(self.points, self.results, strict=True):
            values = [getattr(model.history, name) if model else None for name in figures]
            seed = model.seed if model else point.get("seed")
            rows.append([*_without_seed(point).values(), seed, *values, error])
        write_csv(path, rows)


def grid_points(grid: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    for name, values in grid.items():
        if isinstance(values, str) or not isinstance(values, Sequence) or not values:
            raise NnlmError(f"The grid needs a list of values for {name}; got {values!r}.")
    if not 0 < (size := math.prod(map(len, grid.values())) if grid else 0) <= MAX_RUNS:
        raise NnlmError(f"A grid must have 1 to {MAX_RUNS:,} runs; this one has {size:,}.")
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]


def run_sweep(
    data: DataSource,
    grid: Mapping[str, Sequence[Any]],
    *,
    folder: PathLike | None = DEFAULT_FOLDER,
    jobs: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Sweep:
    """Train every combination of `grid`, whose keys, like `options`, are those of `nnlm.train`."""
    points = grid_points(grid)
    if twice := [name for name in grid if name.replace("-", "_") in options]:
        raise NnlmError(f"{twice[0]} is both in the grid and fixed. Leave one out.")
    return Sweep(points, train_all(data, points, options, folder, jobs, progress))


def _without_seed(point: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in point.items() if name != "seed"}
