"""A small network with a plugin in it, on a made-up language, and how a check of it can end."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from nnlm.api import training
from nnlm.api.presets import Preset
from nnlm.api.recipe import Recipe
from nnlm.api.registry import KINDS
from nnlm.api.request import preset_named, recipe_for, refuse_loose_attributes
from nnlm.api.starting import Start
from nnlm.checks.plugins.languages import FEW_WORDS, toy_language, zipf_language
from nnlm.data.corpus import Examples
from nnlm.data.dataset import Dataset
from nnlm.model.gradients import Gradients
from nnlm.model.model import Model
from nnlm.model.protocols import Arrays
from nnlm.options import option_values, options_of

# Offered to whichever plugins have such options.
SMALL = {
    "arch.numhid1": 4,
    "arch.numhid2": 6,
    "ngram.context": 3,
    "ngram.init_wt": 0.3,
    "arch.window": 2,
    "arch.sample": 0,
    "trainer.batchsize": 20,
    "seed": 0,
    "epochs": 4,
    "threads": 1,
}


def small_recipe(options: Mapping[str, Any], language: Dataset | None = None) -> Recipe:
    """Finite differences need a tiny network. So an object keeps only what was changed on it."""
    options = dict(options)
    for kind in KINDS:
        if not isinstance(plugin := options.get(kind), str | type | None):
            refuse_loose_attributes(plugin)
            options = {**_changed_on(plugin, kind), **options, kind: type(plugin)}
    named = preset_named(options.get("preset") or "course")
    return recipe_for(options | {"preset": Preset({**named.defaults, **SMALL})}, language)


def _changed_on(plugin: object, kind: str) -> dict[str, Any]:
    fields = options_of(plugin)
    values = option_values(plugin).items()
    return {f"{kind}.{name}": value for name, value in values if value != fields[name].default}


class Trial:
    """A network with the plugin in it, at random weights, and a batch that repeats its words."""

    def __init__(
        self,
        options: Mapping[str, Any],
        dtype: str = "float64",
        start: Start | None = None,
        language: Dataset | None = None,
    ) -> None:
        language = language or toy_language()
        self.options = options
        self.words = len(language.vocabulary)
        vectors = np.random.default_rng(5).normal(size=(self.words, 3))  # as from a trained model
        recipe = small_recipe({**options, "dtype": dtype}, language)
        self.run = training.new_run(language, recipe, start, init_vectors=vectors)
        self.network = self.run.job.network
        self.arrays = self.run.job.arrays
        self.plugins = [choice for choice in options.values() if not isinstance(choice, str)]
        rng = np.random.default_rng(0)
        examples = self.network.architecture.examples(self.run.job.corpus, self.run.job.counts, rng)
        self.batch: Examples = examples.take(np.array([0, 0, *range(1, 2 * FEW_WORDS)]))

    def randomised(self, seed: int = 1) -> "Trial":
        """Away from zero, where many wrong gradients would be right by accident."""
        rng = np.random.default_rng(seed)
        for name in self.loss_and_gradients()[1]:
            self.arrays[name] += 0.5 * rng.standard_normal(self.arrays[name].shape)
        return self

    def loss_and_gradients(
        self, model: Model | None = None, batch: Examples | None = None
    ) -> tuple[float, Gradients]:
        model = model or self.run.model
        rng = np.random.default_rng(2)
        assert model.network is not None
        return model.network.loss_and_gradients(model.arrays, batch or self.batch, rng)

    def log_probs(self) -> np.ndarray | None:
        if self.network.layer_members.log_probs is None:
            return None
        return self.network.log_probs(self.arrays, self.batch.contexts)


@dataclass(frozen=True)
class Subject:
    """The plugin that is being checked."""

    kind: str
    options: Mapping[str, Any]  # of a run, with the plugin and its partners among them

    def small(self) -> Trial:
        """A fresh trial on the toy language."""
        return Trial(self.options).randomised()

    @cached_property
    def rounds_to_float32(self) -> bool:
        """Whether it is given float64, and answers in float32."""
        _, gradients = self.small().loss_and_gradients()
        values = (getattr(gradient, "values", gradient) for gradient in gradients.values())
        return any(np.asarray(each).dtype == np.float32 for each in values)

    @cached_property
    def large(self) -> Trial:
        """A trial whose targets run from the commonest word to the rarest. Checks share it."""
        trial = Trial(self.options, language=zipf_language())
        ranks = [np.geomspace(1, trial.words, 24), np.linspace(1, trial.words, 12)]
        targets = np.concatenate(ranks).round().astype(trial.batch.targets.dtype) - 1
        cases = np.arange(len(targets)) % len(trial.batch.targets)
        trial.batch = Examples(trial.batch.contexts[cases], targets)
        return trial.randomised()


class Outcome(NamedTuple):
    check: str
    verdict: Literal["ok", "FAIL", "n/a", "not checked"]
    reason: str = ""
    cause: object = None  # equal for checks that ended for one reason, outside themselves

    def __str__(self) -> str:
        return f"{self.check}: {self.reason}" if self.reason else self.check


class Failure(Exception):
    """The plugin is wrong."""


class DoesNotApply(Exception):
    """The plugin has nothing that this check is about."""


def demand(condition: Any, problem: str) -> None:
    if not condition:
        raise Failure(problem)


def demand_equal(first: Arrays, second: Arrays, problem: str) -> None:
    for name in first:
        demand(np.array_equal(first[name], second[name]), f"{name} {problem}")


def is_close(first: Any, second: Any) -> bool:
    """Equal but for rounding, measured against the largest value. NaN is close to nothing."""
    tolerance = 1e-11 + 1e-7 * np.abs(first).max(initial=0)
    return np.shape(first) == np.shape(second) and bool(np.all(np.abs(first - second) <= tolerance))
