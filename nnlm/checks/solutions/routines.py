"""Judging what a solution's `load_data` and query routines gave."""

import re

import numpy as np

from nnlm import course
from nnlm.api.loading import course_model
from nnlm.checks.diagnosis import likely_cause
from nnlm.checks.solutions import material
from nnlm.checks.solutions.recordings import Record, text_in
from nnlm.checks.solutions.stages import RESHAPE
from nnlm.files.course_structs import SavedModel
from nnlm.files.octave_arrays import checked_weights
from nnlm.queries.neighbours import distance, nearest
from nnlm.queries.next_word import predict

_ARRAYS = [
    f"{split}_{part}" for split in ("train", "valid", "test") for part in ("input", "target")
]
_NUMBER = r"\d+\.?\d*(?:e[-+]?\d+)?"


def load_data_problem(record: Record, any_base: bool) -> str | None:
    """With `any_base`, as in Python, all indices may also start at 0."""
    results = [record.get(f"result_{i}") for i in range(1, len(_ARRAYS) + 1)]
    if not all(isinstance(result, np.ndarray) and result.dtype != object for result in results):
        return f"must return {', '.join(_ARRAYS)} and vocab."
    base = material.index_base(np.asarray(results[2])) if any_base else 1
    right = course.load_data(material.BATCHSIZE, material.dataset())
    for name, result, ours in zip(_ARRAYS, results, right, strict=False):
        got, ours = np.squeeze(np.asarray(result)), ours.squeeze() - 1 + base
        if got.shape != ours.shape:
            return f"gives {name} the shape {got.shape}, but it should have {ours.shape}."
        if np.array_equal(got, ours):
            continue
        if np.array_equal(np.abs(got.astype(int) - ours), np.ones_like(ours)):
            return f"gives {name} indices that are off by one."
        inputs = got.reshape(3, -1, order="F") + 1 - base if name == "train_input" else None
        if inputs is not None and np.array_equal(
            material.targets_of(inputs).ravel() - 1 + base, np.ravel(np.asarray(results[1]), "F")
        ):
            return f"gives the cases in another order, and the course never shuffles. {RESHAPE}"
        if np.array_equal(np.sort(got, None), np.sort(ours, None)):
            return f"gives {name} in the wrong order. {RESHAPE}"
        return f"gives {name} the wrong words: check which rows and columns it takes."
    return None


def query_problem(name: str, record: Record) -> str | None:
    """Only the words and the numbers count, printed or returned, and not their wording."""
    model = course_model(SavedModel(material.WORDS, checked_weights(material.query_weights())))
    said = f"{text_in(record, 'printed')} {text_in(record, 'result_2')}"
    if re.search(r"not in (the )?vocab|unknown", said, re.IGNORECASE):
        return "takes a known word for an unknown one. Is the first word's index, 0, read as false?"
    if name == "word_distance":
        right = distance(model, *material.WORDS[:2])
        if not isinstance(result := record.get("result_1"), np.ndarray):
            return None if _shows(said, right) else "neither returns nor prints the distance."
        suspects = [("is the square of the distance.", np.array([[right**2]]))]
        return likely_cause(result, np.array([[right]]), 1, suspects, 1e-5)
    if name == "predict_next_word":
        asked, ranked = material.QUERY_WORDS, predict(model, material.QUERY_WORDS, material.LISTED)
    else:
        asked, ranked = material.WORDS[:1], nearest(model, material.WORDS[0], material.LISTED)
    listed = [word for word in re.findall(r"\bx[a-z]{2}\b", said) if word not in asked]
    if list(dict.fromkeys(listed)) != [word for word, _ in ranked]:
        return "lists the wrong words: check the words that it asks about, and its sort."
    if re.search(r"\d\.\d", said) and not all(_shows(said, value) for _, value in ranked):
        return "lists the right words with the wrong numbers."
    return None


def _shows(text: str, value: float) -> bool:
    """Whether the text has the value, to as many places as it prints."""
    for number in re.findall(_NUMBER, text):
        places = len(number.partition(".")[2])
        if places and abs(float(number) - value) <= max(0.51 * 10.0**-places, 1e-4 * value):
            return True
    return False
