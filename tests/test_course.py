import re

import numpy as np
import pytest

import nnlm
from nnlm import course
from nnlm.files.octave_arrays import WEIGHTS
from tests.support import shared, worst_difference


def weights_of(model):
    return [getattr(model, name) for name in WEIGHTS]


@pytest.mark.parametrize("name", ["1epoch", pytest.param("10epochs", marks=pytest.mark.slow)])
def test_training_gives_the_oracles_log_and_weights(name, course_data, capsys):
    model = course.train(int(name.partition("e")[0]), seed=42, data=course_data)
    log, _, timing = capsys.readouterr().out.partition("Training took ")
    assert log == shared(f"oracle/seed42-{name}.log").read_text()
    assert re.fullmatch(r"\d+\.\d\d seconds\n", timing)
    assert worst_difference(model, nnlm.load(shared(f"oracle/seed42-{name}.mat"))) < 1e-10


@pytest.mark.long
def test_zero_weights_give_the_oracles_log(course_data, capsys):
    course.train(1, seed=42, data=course_data, init_wt=0)
    assert capsys.readouterr().out.startswith(shared("oracle/seed42-1epoch-init0.log").read_text())


def test_queries_print_what_the_course_printed(oracle_model, capsys):
    model = nnlm.load(oracle_model)
    transcript = shared("oracle/seed42-10epochs-queries.txt").read_text()
    entries = re.findall(r">> (\w+)\((.*), model(?:, (\d+))?\)\n([^>]*)", transcript)
    assert len(entries) == 10
    for name, words, k, printed in entries:
        result = getattr(course, name)(
            *re.findall("'(.*?)'", words), model, *([int(k)] if k else [])
        )
        if name == "word_distance":
            assert result == pytest.approx(float(printed), abs=1e-12)
        else:
            assert capsys.readouterr().out == printed


@pytest.mark.parametrize(
    ("rule", "line"),
    [
        ("distance", "use:used::do:did"),
        ("distance", "today:yesterday::now:then"),
        ("offset", "year:years::day:days"),
        ("offset", "he:his::they:their"),
    ],
)
def test_the_articles_analogies(rule, line, oracle_model, capsys):
    course.analogy(*re.split(":+", line)[:3], nnlm.load(oracle_model), rule)
    assert capsys.readouterr().out.splitlines()[0] == line


def test_shapes_and_indices_are_octaves(tiny, sample_model):
    train_x, train_t, valid_x, valid_t, test_x, test_t, vocab = course.load_data(100, tiny)
    assert (train_x.shape, train_t.shape) == ((3, 100, 30), (1, 100, 30))
    assert valid_x.shape == test_x.shape == (3, 300) and valid_t.shape == test_t.shape == (1, 300)
    assert np.array_equal(train_x[:, 5, 2], tiny.train.ngrams(4)[205, :3] + 1)
    assert [w.shape for w in weights_of(sample_model)[3:]] == [(200, 1), (len(vocab), 1)]


def test_backprop_agrees_with_finite_differences():
    rng = np.random.default_rng(0)
    weights = [rng.normal(size=shape) for shape in [(5, 2), (6, 3), (3, 5), (3, 1), (5, 1)]]
    inputs, targets = np.array([[1, 1, 5, 2], [1, 3, 5, 2], [1, 1, 4, 2]]), np.array([[2, 2, 1, 5]])
    gradients = course.backprop(inputs, targets, *course.fprop(inputs, *weights), *weights[:3])
    for array, gradient in zip(weights, gradients, strict=True):
        for at in np.ndindex(array.shape):
            value, losses = array[at], []
            for array[at] in (value + 1e-6, value - 1e-6):
                losses.append(
                    -np.log(course.fprop(inputs, *weights)[2][targets - 1, range(4)]).sum()
                )
            array[at] = value
            assert gradient[at] == pytest.approx((losses[0] - losses[1]) / 2e-6, abs=1e-7)


@pytest.mark.parametrize(
    ("batch", "cause"),
    [
        ([[0], [1], [1]], "start at 1"),
        ([[1], [1], [9999]], "past the vocabulary"),
        ([[1], [1], [1.5]], "whole number"),
        ([[1], [1], [np.nan]], "whole number"),
        ([[1, 2, 3]], "is 1 x 3, but must be 3 x"),
        (["a", "b", "c"], "real numbers"),
    ],
)
def test_fprop_refuses_bad_batches(batch, cause, sample_model):
    with pytest.raises(nnlm.NnlmError, match=cause):
        course.fprop(batch, *weights_of(sample_model))


def test_mismatched_weights_and_oversized_batches_are_refused(sample_model, tiny):
    E, W1, W2, b1, b2 = weights_of(sample_model)
    with pytest.raises(nnlm.NnlmError, match="hid_to_output_weights is"):
        course.fprop([1, 2, 3], E, W1, W2.T, b1, b2)
    with pytest.raises(nnlm.NnlmError, match="larger than the 3050 training cases"):
        course.load_data(3051, tiny)


def test_an_unknown_word_gets_the_courses_sentence_and_a_hint(sample_model, capsys):
    assert course.word_distance("qeen", "king", sample_model) is None
    out, err = capsys.readouterr()
    assert out == "Word 'qeen' not in vocabulary.\n" and "queen" in err


def test_octaves_braces_are_refused_as_a_set_has_no_order(sample_model):
    with pytest.raises(nnlm.NnlmError, match="square brackets"):
        course.gen_rand_text({"life", "in", "new"}, sample_model)


def test_plugins_work_through_the_courses_names(tiny, capsys):
    model = course.train(1, data=tiny, output_layer="hs")
    course.predict_next_word("Life", "in", "new", model, 2)
    assert capsys.readouterr().out.count("life in new") == 2
    assert not hasattr(model, "hid_to_output_weights")


@pytest.mark.long
def test_the_visible_loop_gives_the_oracles_weights(course_data, capsys):
    model = nnlm.loop.train(1, course_data)
    assert worst_difference(model, nnlm.load(shared("oracle/seed42-1epoch.mat"))) < 1e-10
    closing = re.search(r"Final Training CE (.*)", shared("oracle/seed42-1epoch.log").read_text())
    assert capsys.readouterr().out == f"Epoch 1: training cross entropy {closing[1]}\n"
