import json

import numpy as np
import pytest
import scipy.io

import nnlm
from nnlm.files.course_structs import SPLITS
from nnlm.files.octave_arrays import WEIGHTS
from tests.support import shared

VOCAB = np.array([["a", "b", "c"]], object)
GRAMS = np.array([[1, 2, 3, 1, 2], [2, 3, 1, 2, 3], [3, 1, 2, 3, 1], [1, 1, 2, 2, 3]])
DATA = {"trainData": GRAMS, "validData": GRAMS[:, :2], "testData": GRAMS[:, :1], "vocab": VOCAB}
MODEL = dict(zip(WEIGHTS, map(np.ones, [(3, 2), (6, 4), (4, 3), (4, 1), (3, 1)]), strict=True))
MODEL["vocab"] = VOCAB


def test_every_good_file_loads_with_its_values():
    expected = json.loads(shared("formats/expected.json").read_text("utf-8"))
    paths = sorted(shared("formats/good").iterdir())
    assert len(paths) > 80
    for path in paths:
        entry = expected["files"][path.name]
        for held in entry["holds"]:
            if held == "data":
                data = nnlm.load_dataset(path)
                words = data.vocabulary.words
                found = {
                    n: c.ngrams(4).T + 1
                    for n, c in zip(SPLITS, (data.train, data.valid, data.test), strict=True)
                }
            else:
                model = nnlm.load(path)
                words, found = model.vocab, {name: getattr(model, name) for name in WEIGHTS}
            assert words == expected[entry["vocab"]], path
            for name, matrix in found.items():
                assert matrix.shape == np.shape(expected[held][name]), (path, name)
                assert np.allclose(matrix, expected[held][name], entry["rtol"], 0), (path, name)


def test_every_bad_file_gets_one_line_that_names_it(cli):
    causes = {
        "html": "web page",
        "lfs": "Git LFS",
        "trunc": "cut short",
        "huge": "declare",
        "empty": "empty",
    }
    paths = sorted(shared("formats/bad").iterdir())
    assert len(paths) >= 20
    for path in paths:
        for command in (["nearest", path, "the"], ["train", "--data", path]):
            line = cli.refuses(*command)
            assert path.name in line and causes.get(path.stem.split("_")[0], "") in line.replace(
                str(path), ""
            )


def test_the_students_matlab_model_answers(cli):
    assert (
        cli("predict", shared("course/student_model.mat"), "life", "in", "new").out.count("Prob: ")
        == 10
    )


def test_a_renamed_and_transposed_data_set_is_the_same(here):
    scipy.io.savemat("plain.mat", {"data": DATA})
    scipy.io.savemat("odd.mat", {"mine": {name: value.T for name, value in DATA.items()}})
    assert nnlm.load_dataset("odd.mat").fingerprint == nnlm.load_dataset("plain.mat").fingerprint
    assert np.array_equal(nnlm.load_dataset("odd.mat").train.ngrams(4), GRAMS.T - 1)


def test_two_candidates_are_named_and_one_can_be_chosen(cli):
    scipy.io.savemat(
        "two.mat", {"first": MODEL, "second": MODEL | {"hid_bias": np.full((4, 1), 7.0)}}
    )
    assert "first and second" in cli.refuses("nearest", "two.mat", "a")
    assert nnlm.load("two.mat:second").hid_bias[0, 0] == 7
    assert "first, second" in cli.refuses("nearest", "two.mat:third", "a")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"trainData": GRAMS - 1}, "start at 1"),
        ({"validData": GRAMS + 0.5}, "whole number"),
        ({"testData": GRAMS + 1}, "past the vocabulary"),
        ({"testData": GRAMS[:3]}, "testData is 3 x 5"),
        ({"trainData": "text"}, "real numbers"),
        ({"vocab": np.array([["a", "b", "a"]], object)}, "repeats the word 'a'"),
        ({"vocab": np.eye(3)}, "cell of strings"),
        ({"testData": None}, "missing the field testData"),
    ],
)
def test_bad_data_is_refused_by_cause(change, cause, cli):
    scipy.io.savemat(
        "bad.mat", {"data": {k: v for k, v in (DATA | change).items() if v is not None}}
    )
    line = cli.refuses("train", "--data", "bad.mat")
    assert "bad.mat" in line and cause in line


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"hid_bias": np.full((4, 1), np.nan)}, "hid_bias holds NaN"),
        ({"hid_to_output_weights": np.ones((3, 4))}, "is 3 x 4, but must be 4 x 3"),
        ({"embed_to_hid_weights": np.ones((5, 4))}, "not a multiple"),
        ({"vocab": VOCAB[:, :2]}, "vocab has 2 words"),
    ],
)
def test_bad_models_are_refused_by_cause(change, cause, cli):
    scipy.io.savemat("bad.mat", {"model": MODEL | change})
    line = cli.refuses("nearest", "bad.mat", "a")
    assert "bad.mat" in line and cause in line


def test_data_with_another_vocabulary_is_refused(cli):
    scipy.io.savemat("both.mat", {"model": MODEL, "data": DATA | {"vocab": VOCAB[:, ::-1]}})
    assert "vocabulary is not the model's" in cli.refuses(
        "evaluate", "both.mat", "--data", "both.mat"
    )
