"""Replaying a dump of one architecture under HS or NS. Plugins are reached by name only."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any, cast

import numpy as np

from nnlm.api.recipe import plan
from nnlm.checks.dumps import ONE_PASS, Comparison, compare, compare_arrays, scalars
from nnlm.data.corpus import Corpus
from nnlm.model.gradients import dense
from nnlm.rng import octave_rand
from nnlm.training.batch_trainer import BatchTrainer
from nnlm.training.protocol import Job
from nnlm.training.settings import Settings


def replay_plugins(dump: Mapping[str, Any]) -> Iterator[Comparison]:
    options = scalars(dump["settings"]) | {"pooling": dump["arch"]["pooling"] or None}
    options |= {"arch": dump["arch"]["name"], "output_layer": dump["output_layer"]}
    if options["arch"] != "ngram":
        options |= {
            "window": dump["window"].item(),
            "random_radius": False,
            "sample": 0,
            "numhid2": None,
        }
    recipe = plan(options | {"trainer": "momentum"})
    network, trainer = recipe.network, cast(BatchTrainer, recipe.trainer)
    counts = dump["counts"].ravel().astype(int)

    sentences = [sentence.ravel() for sentence in dump["sentences"].flat]
    corpus = Corpus(
        np.concatenate(sentences).astype(np.int32) - 1, np.cumsum([0, *map(len, sentences)])
    )
    examples = network.architecture.examples(corpus, counts, np.random.default_rng(0))
    present = examples.contexts >= 0
    yield compare("examples: targets", [examples.targets + 1], dump["targets"], 0)
    yield compare(
        "examples: context sizes", present.sum(axis=1), [c.size for c in dump["contexts"].flat], 0
    )
    yield compare(
        "examples: contexts",
        [examples.contexts[present] + 1],
        np.hstack(list(dump["contexts"].flat)),
        0,
    )

    lower, upper = network.initialise(list(map(str, range(len(counts)))), counts, 0, "float64")
    arrays = lower | upper  # with the tree or the noise table
    for name, matrix in dump["initial"].items():
        arrays[name][...] = matrix.reshape(arrays[name].shape)
    probabilities = np.exp(network.log_probs(arrays, examples.contexts[:1])).T
    yield compare("probabilities", probabilities, dump["probabilities"], ONE_PASS)

    def noise() -> np.random.Generator:
        """It draws the noise words that Octave's rand drew."""
        return octave_rand(int(dump["seed"].item()))

    _, gradients = network.loss_and_gradients(
        arrays, examples.take(slice(trainer.batchsize)), noise()
    )
    full = {name: dense(gradient, arrays[name]) for name, gradient in gradients.items()}
    yield from compare_arrays("gradient", full, dump["gradients"], ONE_PASS)
    for path, shortcuts in [("", False), ("lazy ", True)]:  # small tables get one, large the other
        trained = {name: array.copy() for name, array in arrays.items()}
        job = Job(network, trained, {}, noise(), corpus, counts, Settings(seed=0), 10, shortcuts)
        losses = [step.loss for step in itertools.islice(trainer.epoch(job, 1, 0), 10)]
        yield compare(f"{path}losses of ten steps", [losses], dump["losses"], ONE_PASS)
        yield from compare_arrays(f"{path}step 10", trained, dump["step10"], ONE_PASS)
