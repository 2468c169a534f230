"""Parity with Octave: the bundled dumps, or a model that a user trained there."""

import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from typing import Any

import numpy as np

from nnlm import course, matfile
from nnlm.api.loading import course_model, load
from nnlm.api.request import recipe_for
from nnlm.api.training import Training, new_run
from nnlm.checks.dumps import ONE_PASS, WHOLE_RUN, Comparison, compare, compare_arrays, scalars
from nnlm.checks.own import plugin_replay
from nnlm.checks.solutions.stages import STATES
from nnlm.checks.word2vec_steps import replay_steps
from nnlm.data.dataset import Dataset
from nnlm.data.sources import DataSource
from nnlm.errors import NnlmError
from nnlm.files.course_structs import SavedModel, data_from_struct, read_bare_weights
from nnlm.files.octave_arrays import WEIGHTS, checked_weights
from nnlm.files.reading import PathLike, first_bytes, split_variable
from nnlm.model import maths
from nnlm.model.model import Model
from nnlm.rng import OctaveRandn, octave_rand
from nnlm.training.console import Console
from nnlm.training.protocol import Plan
from nnlm.training.run import Listener, Run


def replay(dump: Mapping[str, Any]) -> Iterator[Comparison]:
    """Compute everything in a dump again. A stage that raises is a miss, and ends the replay."""
    kinds = {"random": _replay_random, "network": _replay_network, "exercises": replay_steps}
    kinds |= {"plugins": plugin_replay.replay_plugins, "text": plugin_replay.replay_text}
    try:
        yield from kinds[dump["kind"]](dump)
    except (ValueError, LookupError) as error:
        yield Comparison(f"stopped by {type(error).__name__}: {error}", np.inf, 0)


def saved_model(path: PathLike) -> tuple[Model, bool]:
    """A model and whether it has its words. Python ports often save just the five weights."""
    try:
        return load(path), True
    except NnlmError:
        head = first_bytes(split_variable(path)[0])
        if not (head.startswith(b"PK") or matfile.recognises(head)):
            raise
    weights = read_bare_weights(path)
    numbers = [str(index) for index in range(len(weights["output_bias"]))]
    return course_model(SavedModel(numbers, weights)), False


def retrain_and_compare(
    model: Model,
    data: DataSource,
    options: Mapping[str, Any],
    listeners: Sequence[Listener] = (),
    has_words: bool = True,
) -> list[Comparison]:
    """Train as the user's Octave did. The layer sizes come from the model itself."""
    if not (model.network and model.network.is_the_courses):
        raise NnlmError("Only the course's own network can be compared with Octave.")
    own = model.plugins["arch"].options
    sizes = {name: own[name] for name in ("numhid1", "numhid2", "context")}
    run = Training(data, {"preset": "course", **sizes, **options}).start()
    if has_words or len(model.vocab) != len(run.model.vocab):
        model.vocabulary.check_same_words(run.dataset.vocabulary, run.dataset.name)
    theirs = {name: getattr(model, name) for name in WEIGHTS}
    return list(compare_arrays("run", run.train(listeners).arrays, theirs, WHOLE_RUN))


def _replay_random(dump: Mapping[str, Any]) -> Iterator[Comparison]:
    for column, seed in enumerate(map(int, dump["seeds"].flat)):
        uniform, normal = dump["rand"][:, column], dump["randn"][:, column]
        yield compare(f"rand, seed {seed}", octave_rand(seed).random(len(uniform)), uniform, 0)
        yield compare(f"randn, seed {seed}", OctaveRandn(seed)(len(normal), 1)[:, 0], normal, 0)


def _replay_network(dump: Mapping[str, Any]) -> Iterator[Comparison]:
    dataset = Dataset.of_ngrams("dump", *data_from_struct(dump["data"]))
    seed = int(dump["seed"].item())
    options = scalars(dump["settings"]) | {"seed": seed}

    batches = course.load_data(options["batchsize"], dataset)
    for ours, (name, theirs) in zip(batches, dump["batches"].items(), strict=False):
        yield compare(f"batching: {name}", ours, theirs, 0)

    run = new_run(dataset, recipe_for(options, dataset))
    yield from compare_arrays("start", run.model.arrays, dump["initial"], 0)
    yield from _one_pass("first pass", dump["first_pass"])
    yield from _one_pass("later pass", dump["later_pass"])
    yield from _queries("untrained", run.model, dump["untrained_queries"], seed)

    for path in plugin_replay.ways():
        yield from _steps(path, _run(dataset, options, bool(path)), dump)
        run = _run(dataset, options | {"epochs": dump["epochs"].item()}, bool(path))
        with redirect_stdout(io.StringIO()) as log:
            model = run.train([Console()])
        yield compare(f"{path}run: log", log.getvalue(), dump["log"], 0)
        closing = [model.history.train_loss, model.history.valid_ce, model.history.test_ce]
        yield compare(f"{path}run: closing CEs", np.array([closing]), dump["final"], WHOLE_RUN)
        yield from compare_arrays(f"{path}run", model.arrays, dump["model"], WHOLE_RUN)
    octaves_model = course_model(SavedModel(model.vocab, checked_weights(dump["model"])))
    yield from _queries("query", octaves_model, dump["queries"], seed)


def _run(dataset: Dataset, options: Mapping[str, Any], is_fused: bool) -> Run:
    run = new_run(dataset, recipe_for(options, dataset))
    run.job = replace(run.job, plan=Plan(is_compiled=is_fused, is_fused=is_fused))
    return run


def _steps(path: str, run: Run, dump: Mapping[str, Any]) -> Iterator[Comparison]:
    for number, step in zip(range(1, 11), run.trainer.epoch(run.job, 1, 0), strict=False):
        if stage := dump.get(f"step{number}"):
            weights = run.model.arrays
            yield from compare_arrays(f"{path}step {number}", weights, stage["weights"], ONE_PASS)
            deltas = {name: v / step.examples for name, v in run.job.state.items()}
            yield from compare_arrays(f"{path}delta {number}", deltas, stage["deltas"], ONE_PASS)


def _one_pass(stage: str, dump: Mapping[str, Any]) -> Iterator[Comparison]:
    inputs, targets = dump["input_batch"], dump["target_batch"]
    weights = [dump["weights"][name] for name in WEIGHTS]
    states = course.fprop(inputs, *weights)
    for name, state in zip(STATES, states, strict=True):
        yield compare(f"{stage}: {name}", state, dump[name], ONE_PASS)
    ce = maths.cross_entropy(states[2].T, targets[0] - 1) / targets.size
    yield compare(f"{stage}: CE", [[ce]], dump["CE"], ONE_PASS)
    # From Octave's states, so that a fault in fprop does not show up here as well.
    E, W1, W2, _, _ = weights
    e, h, p = (dump[name] for name in STATES)
    gradients = course.backprop(inputs, targets, e, h, p, E, W1, W2)
    for name, gradient in zip(WEIGHTS, gradients, strict=True):
        yield compare(f"{stage}: d {name}", gradient, dump["gradients"][name], ONE_PASS)


def _queries(stage: str, model: Model, dump: Mapping[str, Any], seed: int) -> Iterator[Comparison]:
    a, b, c = words = list(dump["words"].flat)
    size = len(model.vocab)
    calls: dict[str, Callable[[], None]] = {
        "predict_next_word": lambda: course.predict_next_word(a, b, c, model, size),
        "display_nearest_words": lambda: course.display_nearest_words(a, model, size - 1),
        "analogy": lambda: course.analogy(a, b, c, model),
        "gen_rand_text": lambda: course.gen_rand_text(words, model, seed=seed),
        "unknown_word": lambda: course.display_nearest_words("paris", model, 1),
    }
    for name, call in calls.items():
        with redirect_stdout(io.StringIO()) as printed, redirect_stderr(io.StringIO()):
            call()
        yield compare(f"{stage}: {name}", printed.getvalue(), dump[name], 0)
    distance = np.array([[course.word_distance(a, b, model)]])
    yield compare(f"{stage}: word_distance", distance, dump["word_distance"], ONE_PASS)
