"""Planning many runs, so that they compare."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from nnlm.api.offers import Options
from nnlm.api.recipe import Recipe
from nnlm.api.request import Request
from nnlm.api.starting import Start
from nnlm.api.training import Training
from nnlm.data.dataset import Dataset
from nnlm.data.sources import DataSource, address_of
from nnlm.options import first_declared, option_values, options_of

DEFAULT_SEED = 42  # a fixed one, so that an interrupted experiment finds its runs again


class Task(NamedTuple):
    dataset: Dataset
    recipe: Recipe
    start: Start | None
    label: Options  # the options that tell it from the other runs
    unused: Sequence[str] = ()  # options that apply only to other runs
    left_off: Sequence[str] = ()  # defaults that it would have had alone, as "tied=True"


def plan_tasks(data: DataSource, shared: Options, labels: Sequence[Options]) -> list[Task]:
    """Check every run's options before any data is read. Each must apply to at least one run."""
    starts: dict[object, Start | None] = {}
    runs = [{**shared, **label} for label in labels]
    trainings = []
    for run in runs:
        init = starts.get(run.get("init"), run.get("init"))
        options = {"seed": DEFAULT_SEED, "threads": 1, **run, "init": init}
        trainings.append(Training(data, options, strict=False))
        starts[run.get("init")] = trainings[-1].init
    requests = _made_fair([training.request for training in trainings])
    requests[0].refuse_unused(*requests)

    datasets: dict[object, Dataset] = {}  # runs share the data where they can
    tasks = []
    for run, label, training, request in zip(runs, labels, trainings, requests, strict=True):
        held_out = id(run.get("valid")), id(run.get("test"))  # lists of tokens have no address
        is_next_word = request.draft.network.is_next_word
        source = repr(address_of(training.source))
        key = source, held_out, training.reading, is_next_word, training.init
        if key not in datasets:
            datasets[key] = training.dataset()
        recipe = request.recipe(datasets[key])
        left_off = _left_off(training.request.draft, request.draft)
        tasks.append(Task(datasets[key], recipe, training.init, label, request.unused, left_off))
    return tasks


def _made_fair(requests: Sequence[Request]) -> list[Request]:
    """Under one architecture, a default that only some layers could take is left off for all."""
    rivals = defaultdict(list)
    for request in requests:
        rivals[request.plugins["arch"]].append(request)
    trainers = {arch: _common_trainer(group) for arch, group in rivals.items()}
    layers = {request.plugins["output_layer"].factory for request in requests}
    fair = []
    for request in requests:
        layer = request.plugins["output_layer"].factory
        defaults: dict[str, Any] = {"trainer": trainers[request.plugins["arch"]]}
        for name in request.offered_to_every_layer() & options_of(layer).keys():
            if not all(name in options_of(other) for other in layers):
                defaults[f"output_layer.{name}"] = first_declared(layer, name).default
        fair.append(request.with_fairness(defaults))
    return fair


def _common_trainer(requests: Sequence[Request]) -> type | None:
    """The first that serves them all. A run whose trainer was named keeps that in any case."""
    first, *others = (request.serving_trainers() for request in requests)
    return next((trainer for trainer in first if all(trainer in o for o in others)), None)


def _left_off(alone: Recipe, fair: Recipe) -> list[str]:
    before, after = (option_values(recipe.network.output_layer) for recipe in (alone, fair))
    lost = [f"{name}={value}" for name, value in before.items() if after[name] != value]
    trainer = alone.parts["trainer"].plugin
    return lost if trainer == fair.parts["trainer"].plugin else [*lost, f"trainer={trainer.name}"]
