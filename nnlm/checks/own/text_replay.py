"""Replaying a dump of a network for text: shared noise, tying, dropout and AdamW.

Plugins are reached by name only.
"""

from collections.abc import Iterator, Mapping
from typing import Any, cast

import numpy as np

from nnlm.api.recipe import plan
from nnlm.checks.dumps import ONE_PASS, Comparison, compare, compare_arrays
from nnlm.data.corpus import Corpus
from nnlm.model.gradients import dense
from nnlm.rng import octave_rand
from nnlm.training.batch_trainer import BatchTrainer
from nnlm.training.protocol import Job
from nnlm.training.settings import Settings


def replay_text(dump: Mapping[str, Any]) -> Iterator[Comparison]:
    options, seed = _options(dump["network"]), int(dump["seed"].item())
    network, corpus = plan(options).network, _corpus(dump)
    words = list(map(str, range(dump["counts"].size)))
    counts = network.target_counts(corpus, np.zeros(len(words), int))
    examples = network.architecture.examples(corpus, counts, np.random.default_rng(0))
    yield compare("cases: contexts", examples.contexts + 1, dump["contexts"], 0)
    yield compare("cases: targets", [examples.targets + 1], dump["targets"], 0)
    yield compare("cases: counts", counts[:, None], dump["counts"], 0)

    lower, upper = network.initialise(words, counts, seed, "float64")
    arrays = lower | upper
    for name, matrix in dump["initial"].items():
        tolerance = ONE_PASS if name.startswith("output") and name.endswith("bias") else 0  # a log
        yield from compare_arrays("start", arrays, {name: matrix}, tolerance)

    batch = examples.take(slice(int(dump["batchsize"].item())))
    loss, gradients = network.loss_and_gradients(arrays, batch, octave_rand(seed))
    full = {name: dense(gradient, arrays[name]) for name, gradient in gradients.items()}
    yield compare("loss", [[loss]], dump["loss"], ONE_PASS)
    yield from compare_arrays("gradient", full, dump["gradients"], ONE_PASS)

    for name, run in dump["runs"].items():
        settings = _options(run["settings"])
        trainer = cast(BatchTrainer, plan(options | settings).trainer)
        for stage, shortcuts in [(name, False), (f"compiled {name}", True)]:
            trained = {key: array.copy() for key, array in arrays.items()}
            one_epoch, rng = Settings(seed=seed, epochs=1), octave_rand(seed)
            job = Job(network, trained, {}, rng, corpus, counts, one_epoch, 10, shortcuts)
            if settings["trainer"] == "adam" and trainer.plan(job).tables:
                continue  # Adam on a table's rows is not the dense update, by design
            losses = [step.loss for step in trainer.epoch(job, 1, 0)]
            yield compare(f"{stage}: losses", [losses], run["losses"], ONE_PASS)
            yield from compare_arrays(stage, trained, run["weights"], ONE_PASS)
            p = np.exp(network.log_probs(trained, batch.contexts))
            yield compare(f"{stage}: probabilities", p, run["probabilities"], ONE_PASS)


def _options(struct: Mapping[str, Any]) -> dict[str, Any]:
    return {name: np.asarray(value).item() for name, value in struct.items()}


def _corpus(dump: Mapping[str, Any]) -> Corpus:
    """The boundary word ends each sentence."""
    boundary = int(dump["boundary"].item())
    sentences = [np.append(sentence, boundary) for sentence in dump["sentences"].flat]
    tokens = np.concatenate(sentences).astype(np.int32) - 1
    return Corpus(tokens, np.cumsum([0, *map(len, sentences)]), boundary - 1)
