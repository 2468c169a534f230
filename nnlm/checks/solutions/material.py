"""The made-up data set and model that a solution is run on."""

import functools
import itertools
import string
from pathlib import Path
from typing import Any

import numpy as np

from nnlm import matfile
from nnlm.checks.solutions.stages import Case, fprop_cases, sized_cases
from nnlm.data.dataset import Dataset
from nnlm.files.course_structs import write_data
from nnlm.files.octave_arrays import WEIGHTS, as_cell

WORDS = ["x" + "".join(pair) for pair in itertools.product(string.ascii_lowercase, repeat=2)][:250]
BATCHSIZE = 7  # for `load_data` alone; it leaves a remainder
# All that train gets at first, so that it ends at once. No axis of the data has the length 7.
BATCHES, EPOCHS = 7, 2
PYTHON_BATCHSIZE = 100  # the course's, since a port may rely on it
MOST_STEPS, MOST_CALLS = 16, 200  # of a training, that are recorded in full
COURSE_SIZES = (250, 50, 200, 100)  # vocabulary, embedding, hidden layer, batch
Sizes = tuple[int, int, int]  # the cases of each split
SPLITS = ("training", "validation", "test")
FULL_SIZES = (372_550, 46_568, 46_568)  # the cases of the course's data
QUERY_WORDS = WORDS[:3]  # the first word too, which some ports take for unknown
LISTED = 4
QUERIES = {
    "predict_next_word": (*QUERY_WORDS, "model", LISTED),
    "display_nearest_words": (WORDS[0], "model", LISTED),
    "word_distance": (*WORDS[:2], "model"),
}
SIZES = (20_011, 53, 53)  # as in the course, validation and test are equal in size


def targets_of(inputs: np.ndarray) -> np.ndarray:
    """(1, B) from (3, B), both 1-based. So any batch, in any order, has known targets."""
    return (np.array([[3, 5, 11]]) @ inputs) ** 2 // 7 % len(WORDS) + 1


def first_index_of(words: np.ndarray) -> int | None:
    """0 or 1 for a batch of the data's contexts, in rows or columns; None for any other array.

    From 0, every context's three indices have an even sum; so from 1, an odd one.
    """
    if words.ndim != 2 or 3 not in words.shape or not words.size or not np.isfinite(words).all():
        return None
    inputs = (words if len(words) == 3 else words.T).astype(int)
    first = int(inputs[:, 0].sum() % 2)
    return first if split_of(inputs + 1 - first) else None


@functools.cache
def dataset() -> Dataset:
    rng = np.random.default_rng(0)
    contexts = (len(WORDS) * rng.random((3 * sum(SIZES), 3)) ** 3).astype(np.int32)  # words repeat
    contexts = contexts[contexts.sum(axis=1) % 2 == 0]
    firsts = np.unique(_codes(contexts.T), return_index=True)[1]  # so that no two splits share one
    contexts = contexts[np.sort(firsts)[: sum(SIZES)]]
    ngrams = np.column_stack([contexts, targets_of(contexts.T + 1)[0] - 1]).astype(np.int32)
    return Dataset.of_ngrams("made up", WORDS, np.split(ngrams, np.cumsum(SIZES[:2])))


def split_of(inputs: np.ndarray) -> str | None:
    """Where the (3, B) 1-based words that `fprop` was given come from, if from the data."""
    if np.ndim(inputs) != 2 or len(inputs) != 3 or not np.size(inputs):
        return None
    codes = set(_codes(inputs - 1).tolist())
    return next((name for name, known in _codes_by_split().items() if codes <= known), None)


def _codes(contexts: np.ndarray) -> np.ndarray:
    return np.array([1_000_000, 1000, 1]) @ contexts.astype(np.int64)


@functools.cache
def _codes_by_split() -> dict[str, set[int]]:
    named = zip(SPLITS, splits(SIZES), strict=True)
    return {name: set(_codes(ngrams[:, :3].T).tolist()) for name, ngrams in named}


def training_cases(inputs: np.ndarray) -> np.ndarray:
    """(B,): the number of each case of a training batch, among the distinct ones."""
    codes, order = _training_codes()
    return order[np.searchsorted(codes, _codes(inputs - 1))]


@functools.cache
def _training_codes() -> tuple[np.ndarray, np.ndarray]:
    codes = _codes(splits(SIZES)[0][:, :3].T)
    return np.sort(codes), np.argsort(codes)


def times_in_training(cases: int) -> np.ndarray:
    """How often each distinct case is among so many."""
    return np.bincount(np.arange(cases) % SIZES[0], minlength=SIZES[0])


def small_sizes(batchsize: int) -> Sizes:
    """A few batches and a remainder."""
    return BATCHES * batchsize + batchsize // 9, *SIZES[1:]


def splits(sizes: Sizes) -> list[np.ndarray]:
    """The (cases, 4) n-grams of each split, cut or repeated to these sizes."""
    corpora = zip((dataset().train, dataset().valid, dataset().test), sizes, strict=True)
    return [np.resize(corpus.ngrams(4), (size, 4)) for corpus, size in corpora]


def write_made_up_data(path: Path, sizes: Sizes = SIZES, words: list[str] = WORDS) -> None:
    path.unlink(missing_ok=True)
    write_data(path, words, splits(sizes))


@functools.cache
def query_weights() -> dict[str, np.ndarray]:
    case = sized_cases(len(WORDS), 50, 200, 1)[0]  # the course's sizes, which their code may fix
    return {name: case[name] for name in WEIGHTS}


def write_material(folder: Path, takes_epochs: bool) -> None:
    """`data.mat` for the solution, and `nnlm_material.mat` for the Octave runner."""
    write_made_up_data(folder / "data.mat")
    model = query_weights() | {"vocab": as_cell(WORDS)}
    numbers = {"batchsize": BATCHSIZE, "epochs": EPOCHS, "batches": BATCHES}
    numbers |= {"steps": MOST_STEPS, "calls": MOST_CALLS}
    numbers |= {"asked": EPOCHS if takes_epochs else 0, "training_cases": SIZES[0]}
    material = {name: _number(value) for name, value in numbers.items()}
    material["cases"] = fprop_arguments(fprop_cases())
    material["queries"] = {
        name: as_cell([model if value == "model" else _number(value) for value in arguments])
        for name, arguments in QUERIES.items()
    }
    with open(folder / "nnlm_material.mat", "wb") as file:
        matfile.write(file, material)


def fprop_arguments(cases: list[Case]) -> np.ndarray:
    """A cell with the six arguments of each call. Octave's indices are doubles."""
    names = ("input_batch", *WEIGHTS)
    return as_cell([as_cell([case[name].astype(float) for name in names]) for case in cases])


def _number(value: Any) -> Any:
    return value if isinstance(value, str) else np.array([[float(value)]])
