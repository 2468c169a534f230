"""Training many models through joblib, and keeping each one that finishes."""

import functools
import hashlib
import json
import sys
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import joblib

from nnlm.api.loading import opened_model
from nnlm.api.training import new_run
from nnlm.checks.blame import python_fault
from nnlm.data.dataset import Dataset
from nnlm.errors import NnlmError, log
from nnlm.experiments import source_code
from nnlm.experiments.parcel import Parcel
from nnlm.experiments.runs_bar import RunsBar
from nnlm.experiments.tasks import Task
from nnlm.files.archive import ARCHIVE, read_archive
from nnlm.files.reading import PathLike
from nnlm.files.writing import check_output
from nnlm.model.model import Model
from nnlm.options import checked
from nnlm.training.progress import is_in_notebook
from nnlm.training.run import Listener

DEFAULT_FOLDER = "nnlm-runs"


class Result(NamedTuple):
    model: Model | None
    error: str | None  # why there is no model
    reused: bool = False
    path: Path | None = None  # where the model is kept


# True for a bar, or a function that is told each run's own options and how it ended.
Progress = Callable[[Mapping[str, Any], Result], None] | bool | None


class Stopped(KeyboardInterrupt):
    def _render_traceback_(self) -> list[str]:
        """IPython shows these lines in place of the traceback."""
        return [str(self)]


class _Installed(NamedTuple):
    """The code that a worker must have itself, as it is here."""

    packages: tuple[str, ...]
    digest: str
    search_path: list[str]


def train_all(
    tasks: Sequence[Task], folder: PathLike | None, jobs: int | None, progress: Progress
) -> list[Result]:
    """One result for each task. Workers need no shared disk, so any backend will do."""
    jobs = -1 if jobs is None else checked("jobs", jobs, "int", at_least=1)
    code = _installed_code(tasks)
    if edited := source_code.edited_file({name for each in code for name in each.packages}):
        log.warning(
            f"{edited.name} was saved after Python began, so the code in memory may be older. "
            "These runs stay in this process, and are not kept. Restart Python to change that."
        )
        folder = None
    paths = [_kept_path(folder, *run) for run in zip(tasks, code, strict=True)]
    results: dict[int, Result] = {}
    has_bar = progress is True or (progress is None and is_in_notebook())
    try:
        with ExitStack() as undo:
            bar = undo.enter_context(RunsBar(len(tasks))) if has_bar else None
            if edited:
                undo.enter_context(joblib.parallel_config(backend="sequential"))
            for index, result in undo.enter_context(closing(_each(tasks, code, paths, jobs, bar))):
                results[index] = result
                if bar:
                    bar.finish(index, result.reused)
                if callable(progress):
                    progress(tasks[index].label, result)
    except KeyboardInterrupt:
        kept = sum(result.path is not None for result in results.values())
        advice = f"{kept} of {len(tasks)} runs are kept. Run it again to train the others."
        raise Stopped(f"Stopped. {advice}") from None
    return [results[index] for index in range(len(tasks))]


def _installed_code(tasks: Sequence[Task]) -> list[_Installed]:
    found: dict[object, _Installed] = {}  # for this call alone: the next may follow an edit
    digest_of = functools.cache(source_code.digest_of)
    keys = [tuple(part.plugin for part in task.recipe.parts.values()) for task in tasks]
    for key, task in zip(keys, tasks, strict=True):
        if key not in found:
            packages = source_code.installed_packages(task.recipe)
            found[key] = _Installed(packages, digest_of(packages), list(sys.path))
    return [found[key] for key in keys]


def _kept_path(folder: PathLike | None, task: Task, installed: _Installed) -> Path | None:
    """Named by the data, every option and the source code. A notebook's classes have none."""
    plugins = [part.plugin for part in task.recipe.parts.values()]
    if folder is None or not all(plugin.can_be_named for plugin in plugins):
        return None
    code = [installed.digest, *(plugin.code.digest for plugin in plugins if plugin.code)]
    start = task.start and task.start.fingerprint
    identity = [task.dataset.fingerprint, task.recipe.flat(), start, code]
    name = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:20]
    Path(folder).mkdir(parents=True, exist_ok=True)
    path = Path(folder, f"{name}.h5")
    check_output(path, ARCHIVE, True)  # ours, even if it is damaged
    return path


def _each(
    tasks: Sequence[Task],
    code: Sequence[_Installed],
    paths: Sequence[Path | None],
    jobs: int,
    bar: RunsBar | None,
) -> Generator[tuple[int, Result], None, None]:
    """Each task's index and result, as it ends."""
    calls = []
    for index, task in enumerate(tasks):
        if model := _kept_model(paths[index]):
            yield index, Result(model, None, reused=True, path=paths[index])
            continue
        plugins = [part.plugin for part in task.recipe.parts.values()]
        parcel = Parcel((task.recipe, task.start), plugins)
        listeners = [bar.reporter(index)] if bar else []
        call = joblib.delayed(_train_one)(index, task.dataset, parcel, code[index], listeners)
        calls.append(call)
    parallel = joblib.Parallel(jobs, return_as="generator_unordered", batch_size=1, max_nbytes=None)
    outcomes: Iterator[tuple[int, Model | str]] = parallel(calls) if calls else iter(())
    for index, outcome in outcomes:
        if isinstance(outcome, str):
            yield index, Result(None, outcome)
            continue
        model = replace(outcome, network=tasks[index].recipe.network)
        if path := paths[index]:
            model.save(path, overwrite=True)
        yield index, Result(model, None, path=path)


def _kept_model(path: Path | None) -> Model | None:
    """Not one that is damaged, nor one whose answers changed, as with a data file of a plugin."""
    with suppress(NnlmError):
        if path and path.exists() and (archive := read_archive(path)):
            model, changed = opened_model(archive, path)
            return None if changed else model
    return None


def _train_one(
    index: int, dataset: Dataset, parcel: Parcel, code: _Installed, listeners: Sequence[Listener]
) -> tuple[int, Model | str]:
    """The model without its network, which the caller has; or why there is none."""
    try:
        sys.path += [folder for folder in code.search_path if folder not in sys.path]
        if source_code.digest_of(code.packages) != code.digest:
            names = " and ".join(code.packages)
            raise NnlmError(f"A worker has another version of {names}. Install the same there.")
        recipe, start = parcel.open()
        return index, replace(new_run(dataset, recipe, start).train(listeners), network=None)
    except KeyboardInterrupt:
        raise KeyboardInterrupt from None  # without the run, which need not travel
    except Exception as error:  # one run's failure must not stop the others
        reason = str(error if isinstance(error, NnlmError) else python_fault(error))
        # Code that was sent to a worker has lost its file's name.
        return index, reason.replace("<dynamic-code>", "your plugin")
