from dataclasses import dataclass

import numpy as np
import pytest

import nnlm
from nnlm.api.training import Training
from nnlm.training.momentum import Momentum
from tests.support import worst_difference

E = nnlm.EMBEDDINGS


def started(data, init, **options):
    return Training(data, {"init": init, "seed": 5, **options}).start().model


@pytest.fixture(scope="module")
def reordered(tiny):
    """The same 4-grams, with the words numbered backwards and the first one renamed."""
    words = ["novel", *tiny.vocabulary.words[-2::-1]]
    splits = [len(words) - 1 - c.ngrams(4) for c in (tiny.train, tiny.valid, tiny.test)]
    return nnlm.Dataset.of_ngrams("reordered", words, splits)


@pytest.mark.parametrize("layer", ["softmax", "hs", "ns"])
def test_a_finished_model_continues_whole_with_its_own_sizes(layer, tiny):
    old = nnlm.train(tiny, numhid1=7, numhid2=9, activation="tanh", output_layer=layer)
    before = {name: array.copy() for name, array in old.arrays.items()}
    new = started(tiny, old, learning_rate=0.01)
    assert worst_difference(new, old) == 0 and new.network == old.network
    nnlm.train(tiny, init=old)
    assert all(np.array_equal(old.arrays[name], before[name]) for name in before)


def test_rows_follow_their_words(tiny, reordered, caplog):
    old = nnlm.train(tiny, seed=1)
    new, afresh = started(reordered, old), started(reordered, None)
    for name, axis in {E: 0, "hid_to_output_weights": 1, "output_bias": 0}.items():
        ours, theirs, drawn = (np.moveaxis(m.arrays[name], axis, 0) for m in (new, old, afresh))
        assert np.array_equal(ours[1:], theirs[-2::-1]) and np.array_equal(ours[0], drawn[0])
    assert f"1 words that this run lacks, such as {old.vocab[-1]!r}" in caplog.text


def test_an_hs_table_is_kept_only_with_its_tree(tiny, reordered, caplog):
    old = nnlm.train(tiny, output_layer="hs", tree="random")
    for data, options in [
        (reordered, {}),
        (tiny, {"tree": "huffman"}),
        (tiny, {"output_layer": "ns"}),
    ]:
        caplog.clear()
        assert not started(data, old, **options).arrays["output_row_bias"].any()
        assert "Not carried over from a model in Python: output_rows" in caplog.text


@pytest.mark.parametrize("name", ["v.h5", "v.txt"])
def test_the_network_starts_from_word_vectors(name, cli, tiny_file):
    vectors = nnlm.train(tiny_file, arch="skipgram", numhid1=12, epochs=1)
    vectors.save(name)
    said = cli("train", "--data", tiny_file, "--init", name, "--arch", "ngram", "--freeze", E).err
    model = nnlm.load("model.h5")
    assert np.array_equal(model.arrays[E], vectors.arrays[E]) and model.history.closing_ce < 4.5
    assert f"Kept from {name}" in said and "New: embed_to_hid_weights" in said
    assert model.data["init"] == name and len(model.data["init_fingerprint"]) == 64


def test_what_cannot_start_a_run_is_refused(cli, here, tiny_file, sample_model):
    sample_model.save("m.h5")
    (here / "other.vec").write_text("1 2\nzebra 1 2\n")
    train = ["train", "--data", tiny_file, "--init"]
    assert "numhid2 is 9 in this run, but 200 in m.h5" in cli.refuses(
        *train, "m.h5", "--numhid2", 9
    )
    assert "no word in common" in cli.refuses(*train, "other.vec")
    assert "also an input" in cli.refuses(*train, "m.h5", "--save", "m.h5")
    assert "only one" in cli.refuses(*train, "m.h5", "--resume", "m.h5")
    assert "hid_bias" in cli.refuses("train", "--data", tiny_file, "--freeze", "bias")


def test_data_that_the_first_model_may_have_seen_is_not_called_a_test(tiny, sample_model):
    model = nnlm.train(tiny, init=sample_model)
    assert list(nnlm.evaluate(model, tiny)) == ["part of tiny.mat"]
    assert list(nnlm.evaluate(nnlm.train(init=sample_model))) == ["validation", "test"]


def test_a_run_that_started_from_a_model_resumes(tiny, sample_model, here):
    options = {"init": sample_model, "output_layer": "hs", "tree": "learned", "seed": 1}
    options |= {"freeze": [E], "dropout": 0.1}
    nnlm.train(tiny, checkpoint="run.h5", **options)
    whole = nnlm.train(tiny, epochs=2, **options)
    assert worst_difference(nnlm.train(tiny, resume="run.h5", epochs=2), whole) == 0


@dataclass(frozen=True)
class DecaysAll(Momentum):
    def update(self, arrays, gradients, state, progress):
        super().update(arrays, gradients, state, progress)
        for array in arrays.values():
            array *= 0.999


class Unaware:
    """A whole trainer that knows nothing of freezing."""

    def serves(self, network):
        return True

    def prepare(self, job): ...

    def epoch(self, job, epoch, cursor):
        for array in job.arrays.values():
            array += 0.01
        yield nnlm.Step(1.0, 1, 1.0, 1)


@pytest.mark.parametrize(
    ("frozen", "options"),
    [
        ([E, "hid_bias"], {}),
        ([E], {"trainer": "adam", "weight_decay": 0.5}),
        ([E], {"trainer": DecaysAll}),
        ([E], {"trainer": Unaware}),
        *(
            ([name], {"arch": arch, "output_layer": layer, "init_wt": 0.1, "epochs": 1})
            for name in (E, "output_rows")
            for arch, layer in [("skipgram", "hs"), ("cbow", "ns")]
        ),
    ],
)
def test_a_frozen_array_keeps_its_bits_and_the_others_learn(frozen, options, tiny):
    before = started(tiny, None, **options).arrays
    after = nnlm.train(tiny, seed=5, freeze=frozen, **options).arrays
    for name, array in before.items():
        if array.dtype.kind == "f":
            assert (array.tobytes() == after[name].tobytes()) == (name in frozen), name


@pytest.mark.parametrize("layer", ["hs", "ns"])
@pytest.mark.long
def test_one_epoch_swaps_the_oracles_output_layer(layer, course_data, oracle_model):
    model = nnlm.train(course_data, init=oracle_model, output_layer=layer, seed=1)
    assert model.history.valid_ce <= 2.82


def test_what_the_user_declared_beats_what_the_model_had(tiny):
    @dataclass(frozen=True)
    class Smooth(nnlm.NGram):
        activation: str = "tanh"

    old = nnlm.train(tiny, numhid2=9, dropout=0.5)
    assert started(tiny, old, arch=Smooth).network.architecture == Smooth(numhid2=9, dropout=0.5)
    assert not started(tiny, old, arch=nnlm.NGram(numhid2=9)).network.architecture.dropout
    with pytest.raises(nnlm.NnlmError, match="numhid2 is 200 in this run, but 9"):
        started(tiny, old, arch=nnlm.NGram())


def test_cbow_takes_over_skipgrams_output_layer(tiny):
    old = nnlm.train(tiny, arch="skipgram", output_layer="hs", epochs=1)
    assert worst_difference(started(tiny, old, arch="cbow"), old) == 0


@pytest.mark.parametrize(("old", "new"), [("Oslo", "oslo"), ("oslo", "Oslo"), ("OSLO", "Oslo")])
def test_case_is_matched_in_both_directions(old, new):
    start = nnlm.Model.of(nnlm.Vectors([old, "In", "in"], np.arange(6.0).reshape(3, 2)))
    model = started([["rain", "in", new]] * 9, start, arch="skipgram")
    assert model.wv[[new, "in"]].tolist() == [[0, 1], [4, 5]]


def test_another_architecture_keeps_what_fits(tiny):
    @dataclass(frozen=True)
    class Doubled(nnlm.NGram):
        @property
        def hidden_size(self):
            return 2 * self.numhid2

    old = nnlm.train(tiny, numhid2=9)
    new, afresh = started(tiny, old, arch=Doubled), started(tiny, None, arch=Doubled, numhid2=9)
    for name, array in new.arrays.items():
        source = afresh if name == "hid_to_output_weights" else old
        assert np.array_equal(array, source.arrays[name]), name
    with pytest.raises(nnlm.NnlmError, match="have 50 numbers"):
        started(tiny, old, arch=Doubled, numhid1=3)
