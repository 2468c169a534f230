"""Replaying the dumps of the plugins, which are reached by name only."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from nnlm.api.request import recipe_for
from nnlm.checks.dumps import ONE_PASS, Comparison, compare, compare_arrays, scalars
from nnlm.compiling import can_compile
from nnlm.data.corpus import Corpus, Examples
from nnlm.data.vocabulary import END
from nnlm.model.gradients import dense
from nnlm.rng import octave_rand
from nnlm.training.planning import choose_plan
from nnlm.training.protocol import Job, Plan
from nnlm.training.settings import Settings


def ways() -> tuple[str, ...]:
    """What the names of comparisons begin with: for NumPy, and for the compiled code."""
    return ("", "compiled ") if can_compile() else ("",)


def replay_plugins(dump: Mapping[str, Any]) -> Iterator[Comparison]:
    """One architecture under HS or NS."""
    options = scalars(dump["settings"]) | {"pooling": dump["arch"]["pooling"] or None}
    options |= {"arch": dump["arch"]["name"], "output_layer": dump["output_layer"]}
    if options["arch"] != "ngram":
        options |= scalars({"window": dump["window"], "random_radius": False, "sample": 0})
        del options["numhid2"]
    replay = _Replay(dump, options := options | {"trainer": "momentum"})
    contexts, targets = replay.examples
    theirs = list(dump["contexts"].flat)
    yield compare("examples: targets", [targets + 1], dump["targets"], 0)
    yield compare("examples: sizes", (contexts >= 0).sum(axis=1), [c.size for c in theirs], 0)
    yield compare("examples: contexts", [contexts[contexts >= 0] + 1], np.hstack(theirs), 0)
    for name, matrix in dump["initial"].items():
        replay.arrays[name][...] = matrix.reshape(replay.arrays[name].shape)
    p = np.exp(replay.network.log_probs(replay.arrays, contexts[:1])).T
    yield compare("probabilities", p, dump["probabilities"], ONE_PASS)
    yield from replay.gradients(dump["settings"]["batchsize"])
    for way, losses, trained in replay.steps(options, 10):
        yield compare(f"{way}losses of ten steps", [losses], dump["losses"], ONE_PASS)
        yield from compare_arrays(f"{way}step 10", trained, dump["step10"], ONE_PASS)


def replay_text(dump: Mapping[str, Any]) -> Iterator[Comparison]:
    """A network for text: shared noise, tying, dropout and AdamW."""
    replay = _Replay(dump, options := scalars(dump["network"]))
    contexts, targets = replay.examples
    yield compare("cases: contexts", contexts + 1, dump["contexts"], 0)
    yield compare("cases: targets", [targets + 1], dump["targets"], 0)
    yield compare("cases: counts", replay.counts[:, None], dump["counts"], 0)
    for name, matrix in dump["initial"].items():
        tolerance = ONE_PASS if name.startswith("output") and name.endswith("bias") else 0  # a log
        yield from compare_arrays("start", replay.arrays, {name: matrix}, tolerance)
    yield from replay.gradients(dump["batchsize"])
    for name, run in dump["runs"].items():
        for way, losses, trained in replay.steps(options | scalars(run["settings"])):
            yield compare(f"{way}{name}: losses", [losses], run["losses"], ONE_PASS)
            yield from compare_arrays(way + name, trained, run["weights"], ONE_PASS)
            p = np.exp(replay.network.log_probs(trained, contexts[: len(run["probabilities"])]))
            yield compare(f"{way}{name}: probabilities", p, run["probabilities"], ONE_PASS)


class _Replay:
    """A dump's network and text. `octave_rand` draws the noise words that Octave drew."""

    def __init__(self, dump: Mapping[str, Any], options: dict[str, Any]) -> None:
        self.dump = dump
        self.seed = int(dump["seed"].item())
        self.network = recipe_for(options).network
        end = [int(dump["boundary"].item())] if "boundary" in dump else []
        sentences = [np.append(sentence, end) for sentence in dump["sentences"].flat]
        tokens = np.concatenate(sentences) - 1
        starts = np.cumsum([0, *map(len, sentences)])
        self.corpus = Corpus(tokens.astype(np.int32), starts, end[0] - 1 if end else None)
        self.counts = self.network.target_counts(self.corpus, dump["counts"].ravel().astype(int))
        cut = self.network.architecture.examples
        self.examples: Examples = cut(self.corpus, self.counts, np.random.default_rng(0))
        words = [END if n + 1 in end else str(n) for n in range(len(self.counts))]
        lower, upper = self.network.initialise(words, self.counts, self.seed, "float64")
        self.arrays = lower | upper

    def gradients(self, batchsize: np.ndarray) -> Iterator[Comparison]:
        batch = self.examples.take(slice(int(batchsize.item())))
        rng = octave_rand(self.seed)
        loss, gradients = self.network.loss_and_gradients(self.arrays, batch, rng)
        full = {name: dense(gradient, self.arrays[name]) for name, gradient in gradients.items()}
        if "loss" in self.dump:
            yield compare("loss", [[loss]], self.dump["loss"], ONE_PASS)
        yield from compare_arrays("gradient", full, self.dump["gradients"], ONE_PASS)

    def steps(self, options: dict[str, Any], most: int | None = None) -> Iterator[tuple[Any, ...]]:
        """The losses and the arrays after some steps, as a small job and a large one take them."""
        recipe = recipe_for(options)
        for way in ways():
            arrays = {n: a.copy() for n, a in self.arrays.items()}
            rng = octave_rand(self.seed)
            job = Job(self.network, arrays, {}, rng, self.corpus, self.counts, Settings(seed=0), 10)
            plan = choose_plan(job, recipe.trainer_members, always_compile=True) if way else Plan()
            if options["trainer"] != "adam" or not plan.tables:  # which is not the dense update
                steps = itertools.islice(recipe.trainer.epoch(replace(job, plan=plan), 1, 0), most)
                yield way, [step.loss for step in steps], arrays
