"""Parity with Octave: the bundled dumps, or a model that a user trained there."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from nnlm import matfile
from nnlm.api.loading import course_model, load
from nnlm.api.training import Training
from nnlm.checks.dumps import WHOLE_RUN, Comparison, compare, compare_arrays
from nnlm.checks.own import network_replay, plugin_replay
from nnlm.data.sources import DataSource
from nnlm.errors import NnlmError
from nnlm.files.course_structs import SavedModel, read_bare_weights
from nnlm.files.octave_arrays import WEIGHTS
from nnlm.files.reading import PathLike, first_bytes, split_variable
from nnlm.model.model import Model
from nnlm.rng import OctaveRandn, octave_rand
from nnlm.training.run import Listener


def replay(dump: Mapping[str, Any]) -> Iterator[Comparison]:
    """Compute everything in a dump again. A stage that raises is a miss, and ends the replay."""
    kinds = {"random": _replay_random, "network": network_replay.replay_network}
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
    run = Training(data, {**sizes, **options}).start()
    if has_words or len(model.vocab) != len(run.model.vocab):
        model.vocabulary.check_same_words(run.dataset.vocabulary, run.dataset.name)
    theirs = {name: getattr(model, name) for name in WEIGHTS}
    return list(compare_arrays("run", run.train(listeners).arrays, theirs, WHOLE_RUN))


def _replay_random(dump: Mapping[str, Any]) -> Iterator[Comparison]:
    for column, seed in enumerate(map(int, dump["seeds"].flat)):
        uniform, normal = dump["rand"][:, column], dump["randn"][:, column]
        yield compare(f"rand, seed {seed}", octave_rand(seed).random(len(uniform)), uniform, 0)
        yield compare(f"randn, seed {seed}", OctaveRandn(seed)(len(normal), 1)[:, 0], normal, 0)
