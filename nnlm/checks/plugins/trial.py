"""A small network with a plugin in it, on a tiny made-up language."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from nnlm.api.presets import preset_options
from nnlm.api.recipe import Recipe, plan
from nnlm.api.starting import Start
from nnlm.api.training import new_run
from nnlm.data.corpus import Examples
from nnlm.data.dataset import Dataset
from nnlm.model.gradients import Gradients
from nnlm.model.model import Model

WORDS = 11
# Offered to whichever plugins have such options.
SMALL = {"numhid1": 4, "numhid2": 6, "ngram.init_wt": 0.3, "window": 2, "sample": 0}
SMALL |= {"batchsize": 20, "seed": 0, "epochs": 4, "threads": 1}


def small_plan(options: Mapping[str, Any]) -> Recipe:
    return plan({**options, "preset": preset_options(options.get("preset")) | SMALL})


class Trial:
    """A network with the plugin in it, at random weights, and a batch that repeats its words."""

    def __init__(
        self,
        options: Mapping[str, Any],
        dtype: str = "float64",
        start: Start | None = None,
        order: int = 1,
    ) -> None:
        vectors = np.random.default_rng(5).normal(size=(WORDS, 3))  # as if from a trained model
        recipe = small_plan({**options, "dtype": dtype})
        self.run = new_run(toy_language(order), recipe, start, init_vectors=vectors)
        self.network, self.arrays = self.run.job.network, self.run.job.arrays
        self.plugins = [choice for choice in options.values() if not isinstance(choice, str)]
        rng = np.random.default_rng(0)
        examples = self.network.architecture.examples(self.run.job.corpus, self.run.job.counts, rng)
        self.batch: Examples = examples.take(np.array([0, 0, *range(1, 2 * WORDS)]))

    def randomised(self, seed: int = 1) -> "Trial":
        """Away from zero, where many wrong gradients would be right by accident."""
        rng = np.random.default_rng(seed)
        for name in self.loss_and_gradients()[1]:
            self.arrays[name] += 0.5 * rng.standard_normal(self.arrays[name].shape)
        return self

    def loss_and_gradients(self, model: Model | None = None) -> tuple[float, Gradients]:
        model = model or self.run.model
        assert model.network is not None
        return model.network.loss_and_gradients(model.arrays, self.batch, np.random.default_rng(2))

    def log_probs(self) -> np.ndarray | None:
        if self.network.layer_members.log_probs is None:
            return None
        return self.network.log_probs(self.arrays, self.batch.contexts)


def toy_language(order: int = 1) -> Dataset:
    """Each word is nearly always followed by the next. `order` -1 numbers them backwards."""
    rng = np.random.default_rng(0)
    tokens = (np.cumsum(1 + (rng.random(1500) < 0.1)) % WORDS).astype(np.int32)
    tokens[rng.random(len(tokens)) < 0.05] = 0  # uneven counts
    tokens = np.arange(WORDS, dtype=np.int32)[::order][tokens]
    words = [f"w{i}" for i in range(WORDS)][::order]
    return Dataset.of_ngrams("toy", words, np.split(tokens.reshape(-1, 30), [44, 47]))
