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
from nnlm.api.recipe import Options, Recipe
from nnlm.api.starting import Start
from nnlm.api.training import Training, new_run
from nnlm.checks.blame import python_fault
from nnlm.data.dataset import Dataset
from nnlm.data.sources import DataSource, address_of
from nnlm.errors import NnlmError
from nnlm.experiments.source_code import source_digest
from nnlm.files.archive import ARCHIVE
from nnlm.files.reading import PathLike
from nnlm.files.writing import check_output
from nnlm.model.model import Model
from nnlm.options import checked
from nnlm.training.progress import new_bar

DEFAULT_SEED = 42  # a fixed one, so that an interrupted experiment finds its runs again
DEFAULT_FOLDER = "nnlm-runs"


class Task(NamedTuple):
    dataset: Dataset
    recipe: Recipe
    start: Start | None
    label: Options  # the options that tell it from the other runs


class Result(NamedTuple):
    model: Model | None
    error: str | None  # why there is no model
    reused: bool = False
    path: Path | None = None  # where the model is kept


# True for a bar, or a function that is told each run's own options and how it ended.
Progress = Callable[[Mapping[str, Any], Result], None] | bool | None


def plan_tasks(data: DataSource, shared: Options, labels: Sequence[Options]) -> list[Task]:
    """Check every run's options before any data is read. Each must apply to at least one run."""
    starts: dict[object, Start | None] = {}
    runs, trainings = [{**shared, **label} for label in labels], []
    for run in runs:
        init = starts.get(run.get("init"), run.get("init"))
        options = {"seed": DEFAULT_SEED, "threads": 1, **run, "init": init}
        trainings.append(Training(data, options, strict=False))
        starts[run.get("init")] = trainings[-1].init
    for name in trainings[0].recipe.unused:
        if all(name in training.recipe.unused for training in trainings):
            trainings[0].recipe.refuse_unused(name)

    datasets: dict[object, Dataset] = {}  # runs share the data where they can
    tasks = []
    for run, label, training in zip(runs, labels, trainings, strict=True):
        held_out = id(run.get("valid")), id(run.get("test"))  # lists of tokens have no address
        is_next_word = training.recipe.network.is_next_word
        key = repr(address_of(training.source)), held_out, training.reading, is_next_word
        datasets[key] = dataset = datasets.get(key) or training.dataset()
        tasks.append(Task(dataset, training.recipe.fitted_to(dataset), training.init, label))
    return tasks


def train_all(
    tasks: Sequence[Task], folder: PathLike | None, jobs: int | None, progress: Progress
) -> list[Result]:
    """One result for each task. Workers need no shared disk, so any backend will do."""
    if progress is True:
        with new_bar(total=len(tasks), unit="run", smoothing=0) as bar:
            return train_all(tasks, folder, jobs, lambda options, result: bar.update())
    jobs = -1 if jobs is None else checked("jobs", jobs, "int", at_least=1)
    digest = functools.cache(source_digest)  # for this call alone: the next may follow an edit
    paths = [_kept_path(folder, task, digest) for task in tasks]
    results: dict[int, Result] = {}

    def finish(index: int, result: Result) -> None:
        results[index] = result._replace(path=paths[index] if result.model else None)
        if callable(progress):
            progress(tasks[index].label, results[index])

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
    dataset, recipe, start, _ = task
    plugins = [part.plugin for part in recipe.parts.values()]
    if folder is None or not all(plugin.package or plugin.file for plugin in plugins):
        return None
    code = [digest(factory) for factory in [Recipe, *(plugin.factory for plugin in plugins)]]
    identity = [dataset.fingerprint, recipe.flat(), start and start.fingerprint, code]
    name = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:20]
    Path(folder).mkdir(parents=True, exist_ok=True)
    check_output(path := Path(folder, f"{name}.h5"), ARCHIVE, True)  # ours, even if it is damaged
    return path


def _train_one(index: int, task: Task) -> tuple[int, Result]:
    try:
        return index, Result(new_run(task.dataset, task.recipe, task.start).train(), None)
    except Exception as error:  # one run's failure must not stop the others
        reason = str(error if isinstance(error, NnlmError) else python_fault(error))
        # Code that was sent to a worker has lost its file's name.
        return index, Result(None, reason.replace("<dynamic-code>", "your plugin"))
