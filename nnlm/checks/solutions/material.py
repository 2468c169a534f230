"""The made-up data set and model that a solution is run on."""

import functools
import itertools
import string
from pathlib import Path
from typing import Any

import numpy as np

from nnlm import matfile
from nnlm.checks.solutions.stages import fprop_cases
from nnlm.data.dataset import Dataset
from nnlm.files.course_structs import write_data
from nnlm.files.octave_arrays import WEIGHTS, as_cell

WORDS = ["x" + "".join(pair) for pair in itertools.product(string.ascii_lowercase, repeat=2)][:250]
BATCHSIZE = 7  # for `load_data` alone; it leaves a remainder
BATCHES, EPOCHS = 4, 2  # all that train gets, so that it ends at once
CALLS = 16  # of fprop, after which a train that found more data is stopped
QUERY_WORDS, LISTED = WORDS[:3], 4  # the first word too, which some ports take for unknown
QUERIES = {
    "predict_next_word": (*QUERY_WORDS, "model", LISTED),
    "display_nearest_words": (WORDS[0], "model", LISTED),
    "word_distance": (*WORDS[:2], "model"),
}
_CASES = (20_011, 53, 47)


def targets_of(inputs: np.ndarray) -> np.ndarray:
    """(1, B) from (3, B), both 1-based. So any batch, in any order, has known targets."""
    return (np.array([[3, 5, 11]]) @ inputs) ** 2 // 7 % len(WORDS) + 1


def index_base(inputs: np.ndarray) -> int:
    """From 0, every context's three indices have an even sum; so from 1, an odd one."""
    return int(np.ravel(inputs, "F")[:3].sum() % 2)


@functools.cache
def dataset() -> Dataset:
    rng = np.random.default_rng(0)
    contexts = (len(WORDS) * rng.random((3 * sum(_CASES), 3)) ** 3).astype(np.int32)  # words repeat
    contexts = contexts[contexts.sum(axis=1) % 2 == 0][: sum(_CASES)]
    ngrams = np.column_stack([contexts, targets_of(contexts.T + 1)[0] - 1]).astype(np.int32)
    return Dataset.of_ngrams("made up", WORDS, np.split(ngrams, np.cumsum(_CASES[:2])))


def split_of(inputs: np.ndarray) -> str:
    """Where the (3, B) 1-based words that `fprop` was given come from."""
    for name, corpus in [("validation", dataset().valid), ("test", dataset().test)]:
        if np.array_equal(inputs, corpus.ngrams(4)[:, :3].T + 1):
            return name
    return "training"


@functools.cache
def query_weights() -> dict[str, np.ndarray]:
    rng, size = np.random.default_rng(1), len(WORDS)
    shapes = [(size, 4), (12, 5), (5, size), (5, 1), (size, 1)]
    return {name: rng.normal(size=shape) for name, shape in zip(WEIGHTS, shapes, strict=True)}


def write_material(folder: Path) -> None:
    """`data.mat` for the solution, and `nnlm_material.mat` for the Octave runner."""
    data = dataset()
    splits = [corpus.ngrams(4) for corpus in (data.train, data.valid, data.test)]
    write_data(folder / "data.mat", WORDS, splits)
    model = query_weights() | {"vocab": as_cell(WORDS)}
    material: dict[str, Any] = {
        "batchsize": np.array([[float(BATCHSIZE)]]),
        "epochs": np.array([[float(EPOCHS)]]),
        "batches": np.array([[float(BATCHES)]]),
        "calls": np.array([[float(CALLS)]]),
        "cases": as_cell(
            [as_cell([case[name] for name in ("input_batch", *WEIGHTS)]) for case in fprop_cases()]
        ),
        "queries": {
            name: as_cell([model if value == "model" else _number(value) for value in arguments])
            for name, arguments in QUERIES.items()
        },
    }
    with open(folder / "nnlm_material.mat", "wb") as file:
        matfile.write(file, material)


def _number(value: Any) -> Any:
    return value if isinstance(value, str) else np.array([[float(value)]])
