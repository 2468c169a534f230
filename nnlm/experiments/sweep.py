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
from nnlm.files.tables import table_of, write_csv
from nnlm.model.model import Model

MAX_RUNS = 10_000
TABLE = table_of("sweep", r".*seed,loss_name,train_loss,valid_ce,test_ce,seconds,.*error")


class Ranked(NamedTuple):
    """One point of the grid, over all its seeds."""

    options: dict[str, Any]
    seeds: int
    valid_ce: float | None  # the mean; None for word2vec, or if a run failed
    spread: float | None  # the sample standard deviation
    error: str | None
    scored_on: str  # only rows that agree in this are ranked against each other


@dataclass(frozen=True)
class Sweep:
    points: list[dict[str, Any]]  # each run's values of the grid
    results: list[Result]

    def ranking(self) -> list[Ranked]:
        """Best first, among the rows that were scored on the same cases; failures come last."""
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
            point, first = members[0]
            cases = _cases(first.model) if first.model and known else ""
            rows.append(Ranked(_without_seed(point), len(members), mean, spread, error, cases))
        order = list(dict.fromkeys([*(row.scored_on for row in rows if row.scored_on), ""]))
        return sorted(
            rows, key=lambda row: (order.index(row.scored_on), bool(row.error), row.valid_ce or 0)
        )

    def write_csv(self, path: PathLike, *, overwrite: bool = False) -> None:
        """One row a run."""
        figures = ["loss_name", "train_loss", "valid_ce", "test_ce", "seconds"]
        rows: list[list[Any]] = [[*_without_seed(self.points[0]), "seed", *figures, "error"]]
        for point, (model, error, _) in zip(self.points, self.results, strict=True):
            values = [getattr(model.history, name) if model else None for name in figures]
            seed = model.seed if model else point.get("seed")
            rows.append([*_without_seed(point).values(), seed, *values, error])
        write_csv(path, rows, TABLE, overwrite)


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


def _cases(model: Model) -> str:
    """Another vocabulary or context length gives other cases, and so a CE on another scale."""
    n = (model.context_size or 0) + 1
    return f"{n}-grams of {len(model.vocab):,} words (data {model.data['fingerprint'][:8]})"


def _without_seed(point: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in point.items() if name != "seed"}
