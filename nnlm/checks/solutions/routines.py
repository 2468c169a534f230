"""Judging what a solution's `load_data` and query routines gave."""

import functools
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from nnlm import course
from nnlm.api.loading import course_model
from nnlm.checks.diagnosis import Finding, likely_cause
from nnlm.checks.solutions import material, stages
from nnlm.checks.solutions.recordings import Record, text_in, words_in
from nnlm.display import Ranking
from nnlm.files.course_structs import SavedModel
from nnlm.files.octave_arrays import checked_weights
from nnlm.model.model import Model
from nnlm.queries.neighbours import distance, nearest
from nnlm.queries.next_word import predict

_ARRAYS = [f"{data}_{part}" for data in ("train", "valid", "test") for part in ("input", "target")]
_WORD = r"\bx[a-z]{2}\b"
_RANKED = ("predict_next_word", "display_nearest_words")
_NUMBER = r"-?\d+\.\d+(?:e[-+]?\d+)?"


def load_data_finding(record: Record, is_python: bool) -> Finding:
    """In Python, indices may also start at 0, and another layout is no fault."""
    results: list[Any] = [record.get(f"result_{i}") for i in range(1, len(_ARRAYS) + 1)]
    if not all(isinstance(result, np.ndarray) and result.dtype != object for result in results):
        problem = f"does not return {', '.join(_ARRAYS)} and vocab."
        return Finding("load_data", problem, not is_python)
    size = material.PYTHON_BATCHSIZE if is_python else material.BATCHSIZE
    right = course.load_data(size, material.dataset())
    for name, result, whole in zip(_ARRAYS, results, right, strict=False):
        ours = whole[:, :, : material.BATCHES] if is_python and whole.ndim == 3 else whole
        got, ours = result.squeeze(), ours.squeeze()
        if got.shape != ours.shape:
            shapes = f"gives {name} the shape {got.shape}, where the course has {ours.shape}."
            return Finding("load_data", shapes, not is_python)
        if is_python and got.min() == ours.min() - 1:
            got = got + 1
        if not np.array_equal(got, ours):
            return Finding("load_data", f"gives {name} {_difference(got, ours)}")
    return Finding("load_data", vocab_problem(record.get("result_7")))


def _difference(got: np.ndarray, ours: np.ndarray) -> str:
    if np.array_equal(np.abs(got.astype(int) - ours), np.ones_like(ours)):
        return "indices that are off by one."
    rows = ours.reshape(3 if len(ours) == 3 else 1, -1, order="F")
    if np.array_equal(got, rows.reshape(ours.shape)):
        return f"its cases in the wrong order. {stages.RESHAPE}"
    if np.array_equal(np.sort(got, None), np.sort(ours, None)):
        return "its words in another order, and the course never shuffles."
    return "the wrong words: check which rows and columns it takes."


def vocab_problem(vocab: Any) -> str | None:
    right = [word for word in material.WORDS if word not in spare_words()]
    words = [word for word in " ".join(words_in(vocab)).split() if word in right]
    if words and words != right:
        return "has a vocab that is not the words of data.mat in their order."
    return None


@functools.cache
def spare_words() -> list[str]:
    """Those that no check needs, and that may give way to words of their own."""
    answers = {word for name in _RANKED for word, _ in _right_answer(name)[1]}
    return [word for word in material.WORDS[50:-10] if word not in answers]


def _query_model() -> Model:
    return course_model(SavedModel(material.WORDS, checked_weights(material.query_weights())))


def _right_answer(query: str) -> tuple[list[str], Ranking]:
    """The words that it is asked about, and those that it must list."""
    if query == "predict_next_word":
        asked = material.QUERY_WORDS
        return asked, predict(_query_model(), asked, material.LISTED)
    return material.WORDS[:1], nearest(_query_model(), material.WORDS[0], material.LISTED)


def query_finding(name: str, record: Record) -> Finding:
    said = f"{text_in(record, 'printed')} {text_in(record, 'result_2')}"
    if name != "word_distance" and not re.search(_WORD, said):
        return Finding(name, "neither prints nor returns words that nnlm can read.", False)
    return Finding(name, _query_problem(name, record, said))


def _query_problem(name: str, record: Record, said: str) -> str | None:
    """Only the words and the numbers count, printed or returned, and not their wording."""
    if re.search(r"not in (the )?vocab|unknown", said, re.IGNORECASE):
        return "takes a known word for an unknown one. Is the first word's index, 0, read as false?"
    if name == "word_distance":
        right = distance(_query_model(), *material.WORDS[:2])
        if not isinstance(result := record.get("result_1"), np.ndarray):
            return None if shows(said, [right]) else "neither returns nor prints the distance."
        suspects = [("is the square of the distance.", np.array([[right**2]]))]
        return likely_cause(result, np.array([[right]]), 1, suspects, 1e-5)
    asked, ranked = _right_answer(name)
    listed = [word for word in re.findall(_WORD, said) if word not in asked]
    if list(dict.fromkeys(listed)) != [word for word, _ in ranked]:
        return "lists the wrong words: check the words that it asks about, and its sort."
    if re.search(r"\d\.\d", said) and not all(shows(said, [value]) for _, value in ranked):
        return "lists the right words with the wrong numbers."
    return None


def shows(text: str, values: Sequence[float]) -> bool:
    """Whether the text has one of the values, to as many places as it prints."""
    for number in re.findall(_NUMBER, text):
        unit = 10.0 ** -len(number.partition(".")[2])
        if any(abs(float(number) - value) <= max(unit, 1e-4 * value) for value in values):
            return True
    return False
