"""Training many models through joblib, and keeping each one that finishes."""

import functools
import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import joblib

from nnlm.api.loading import load
from nnlm.api.recipe import Options, Recipe, plan
from nnlm.api.registry import plugin_objects
from nnlm.api.starting import Start
from nnlm.api.training import dataset_for, new_run
from nnlm.data.dataset import Dataset
from nnlm.data.sources import DataSource, Source, address_of, located, with_splits
from nnlm.errors import NnlmError
from nnlm.experiments.source_code import source_digest
from nnlm.files.archive import ARCHIVE
from nnlm.files.reading import PathLike
from nnlm.files.writing import check_output
from nnlm.model.model import Model
from nnlm.options import checked

DEFAULT_SEED = 42  # a fixed one, so that an interrupted experiment finds its runs again
DEFAULT_FOLDER = "nnlm-runs"


class Task(NamedTuple):
    dataset: Dataset
    recipe: Recipe
    start: Start | None


class Result(NamedTuple):
    model: Model | None
    error: str | None  # why there is no model
    reused: bool = False
    path: Path | None = None  # where the model is kept


Progress = Callable[[Mapping[str, Any], Result], None]  # a run's own options, and how it ended


def reporter(runs: Sequence[Options], progress: Progress | None) -> Callable[[int, Result], None]:
    return lambda index, result: progress(runs[index], result) if progress else None


def plan_tasks(data: DataSource, runs: Sequence[Options]) -> list[Task]:
    """Check every run's options before any data is read. Each must apply to at least one run."""
    starts: dict[object, Start | None] = {None: None}
    plans: list[tuple[Source, Recipe, Start | None]] = []
    for run in runs:
        options = {"seed": DEFAULT_SEED, "threads": 1, **run}
        valid, test = options.pop("valid", None), options.pop("test", None)
        if (init := options.pop("init", None)) not in starts:
            starts[init] = Start(init, plugin_objects(options))
        start = starts[init]
        source = located(with_splits(start.source(data) if start else data, valid, test))
        recipe = start.plan(options, data, False) if start else plan(options, strict=False)
        plans.append((source, recipe, start))
    for name in plans[0][1].unused:
        if all(name in recipe.unused for _, recipe, _ in plans):
            plans[0][1].refuse_unused(name)

    datasets: dict[object, Dataset] = {}
    tasks = []
    for run, (source, recipe, start) in zip(
        runs, plans, strict=True
    ):  # runs share the data where they can
        reading = (
            repr(address_of(source)),
            *(id(run.get(split)) for split in ("valid", "test")),  # tokens have no address
            recipe.settings.reading,
            start and start.edition_for(source),
            recipe.network.is_next_word,
        )
        if reading not in datasets:
            datasets[reading] = dataset_for(source, recipe, start)
        tasks.append(Task(datasets[reading], recipe.fitted_to(datasets[reading]), start))
    return tasks


def train_all(
    tasks: Sequence[Task],
    folder: PathLike | None,
    jobs: int | None,
    progress: Callable[[int, Result], None],
) -> list[Result]:
    """One result for each task. Workers need no shared disk, so any backend will do."""
    jobs = -1 if jobs is None else checked("jobs", jobs, "int", at_least=1)
    digest = functools.cache(source_digest)  # for this call alone: the next may follow an edit
    paths = [_kept_path(folder, task, digest) for task in tasks]
    results: dict[int, Result] = {}

    def finish(index: int, result: Result) -> None:
        results[index] = result._replace(path=paths[index] if result.model else None)
        progress(index, results[index])

    for index, path in enumerate(paths):
        if path and path.exists():
            with suppress(NnlmError):  # a damaged file is trained again
                finish(index, Result(load(path), None, reused=True))
    todo = [joblib.delayed(_train_one)(i, task) for i, task in enumerate(tasks) if i not in results]
    parallel = joblib.Parallel(jobs, return_as="generator_unordered", batch_size=1, max_nbytes=None)
    for index, result in parallel(todo) if todo else ():
        if result.model and (path := paths[index]):
            result.model.save(path, overwrite=True)
        finish(index, result)
    return [results[index] for index in range(len(tasks))]


def _kept_path(folder: PathLike | None, task: Task, digest: Callable[[type], str]) -> Path | None:
    """Named by the data, every option and the source code. A notebook's classes have none."""
    dataset, recipe, start = task
    plugins = [part.plugin for part in recipe.parts.values()]
    if folder is None or any(plugin.package is None for plugin in plugins):
        return None
    code = [digest(factory) for factory in [Recipe, *(plugin.factory for plugin in plugins)]]
    identity = [dataset.fingerprint, recipe.flat(), start and start.fingerprint, code]
    name = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:20]
    Path(folder).mkdir(parents=True, exist_ok=True)
    check_output(path := Path(folder, f"{name}.h5"), ARCHIVE, True)  # ours, even if it is damaged
    return path


def _train_one(index: int, task: Task) -> tuple[int, Result]:
    try:
        return index, Result(new_run(*task).train(), None)
    except Exception as error:  # one run's failure must not stop the others
        return index, Result(None, str(error) or type(error).__name__)
