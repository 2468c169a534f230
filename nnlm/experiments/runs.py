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
from nnlm.api.recipe import Recipe, plan
from nnlm.api.training import dataset_for, new_run, plan_for
from nnlm.data.dataset import Dataset
from nnlm.data.sources import DataSource, located
from nnlm.errors import NnlmError
from nnlm.experiments.source_code import source_digest
from nnlm.files.archive import ARCHIVE
from nnlm.files.reading import PathLike
from nnlm.files.writing import check_output
from nnlm.model.model import Model
from nnlm.options import checked

DEFAULT_SEED = 42  # a fixed one, so that an interrupted experiment finds its runs again
DEFAULT_FOLDER = "nnlm-runs"


class Result(NamedTuple):
    model: Model | None
    error: str | None  # why there is no model
    reused: bool = False


Progress = Callable[[Mapping[str, Any], Result], None]  # a run's own options, and how it ended


def train_all(
    data: DataSource,
    runs: Sequence[Mapping[str, Any]],
    shared: Mapping[str, Any],
    folder: PathLike | None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> list[Result]:
    """One result for each set of options. Workers need no shared disk, so any backend will do."""
    jobs = -1 if jobs is None else checked("jobs", jobs, "int", at_least=1)
    tasks = _planned(located(data), [{**shared, **run} for run in runs])
    digest = functools.cache(source_digest)  # for this call alone: the next may follow an edit
    paths = [_kept_path(folder, *task, digest) for task in tasks]
    results: dict[int, Result] = {}

    def finish(index: int, result: Result) -> None:
        results[index] = result
        if progress:
            progress(runs[index], result)

    for index, path in enumerate(paths):
        if path and path.exists():
            with suppress(NnlmError):  # a damaged file is trained again
                finish(index, Result(load(path), None, reused=True))
    todo = [
        joblib.delayed(_train_one)(i, *task) for i, task in enumerate(tasks) if i not in results
    ]
    parallel = joblib.Parallel(jobs, return_as="generator_unordered", batch_size=1, max_nbytes=None)
    for index, result in parallel(todo) if todo else ():
        if result.model and (path := paths[index]):
            result.model.save(path, overwrite=True)
        finish(index, result)
    return [results[index] for index in range(len(tasks))]


def _planned(source: DataSource, runs: Sequence[Mapping[str, Any]]) -> list[tuple[Dataset, Recipe]]:
    """Check every run's options before any starts. Runs share the data where they can."""
    filled = [{"seed": DEFAULT_SEED, "threads": 1, **options} for options in runs]
    datasets: dict[object, Dataset] = {}
    tasks = []
    for options, recipe in [(options, plan(options)) for options in filled]:
        next_word = recipe.network.architecture.context_size is not None
        reading = (*recipe.settings.reading.values(), next_word)
        if reading not in datasets:
            datasets[reading] = dataset_for(source, recipe)
        tasks.append((datasets[reading], plan_for(datasets[reading], options)))
    return tasks


def _kept_path(
    folder: PathLike | None, dataset: Dataset, recipe: Recipe, digest: Callable[[type], str]
) -> Path | None:
    """Named by the data, every option and the source code. A notebook's classes have none."""
    packages = [plugin.package for plugin in recipe.plugins.values()]
    if folder is None or None in packages:
        return None
    parts = [recipe, recipe.network.architecture, recipe.network.output_layer, recipe.trainer]
    code = [digest(type(part)) for part in parts]
    identity = json.dumps([dataset.fingerprint, recipe.flat(), packages, code], sort_keys=True)
    path = Path(folder, hashlib.sha256(identity.encode()).hexdigest()[:20] + ".h5")
    path.parent.mkdir(parents=True, exist_ok=True)
    check_output(path, ARCHIVE, True)  # the name is ours, even if the file is damaged
    return path


def _train_one(index: int, dataset: Dataset, recipe: Recipe) -> tuple[int, Result]:
    try:
        return index, Result(new_run(dataset, recipe).train(), None)
    except Exception as error:  # one run's failure must not stop the others
        return index, Result(None, str(error) or type(error).__name__)
