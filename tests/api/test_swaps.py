"""A swap changes only what was swapped."""

from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nnlm
from nnlm.api.request import recipe_for
from nnlm.api.training import Training
from nnlm.model.scoring import frequency_ce
from nnlm.options import option_values
from nnlm_plugins.bags import Bags
from tests.support import shared, worst_difference

SMALL = {"numhid1": 8, "numhid2": 8, "seed": 1, "epochs": 1}


@pytest.fixture(scope="module")
def text():
    return nnlm.load_dataset(shared("cases/text/paragraphs.txt"))


@pytest.fixture(scope="module")
def short():
    lines = np.random.default_rng(0).choice(list("abcdefg"), (90, 9), p=np.arange(1, 8) / 28)
    return nnlm.load_dataset(lines.tolist())


class Empty(Bags):
    pass


class Mean:
    """An architecture that owes nothing to ours."""

    context_size = 2
    hidden_size = 64
    init_wt = 0.1
    output_bias = True

    def initialise(self, vocab_size, randn, rng):
        return {nnlm.EMBEDDINGS: 0.1 * randn(vocab_size, 32)}

    def examples(self, corpus, counts, rng):
        cases = corpus.ngrams(3)
        return nnlm.Examples(cases[:, :2], cases[:, 2])

    def forward(self, arrays, contexts):
        def backward(d_hidden):
            return {nnlm.EMBEDDINGS: nnlm.Rows(contexts.ravel(), d_hidden.reshape(-1, 32))}

        return arrays[nnlm.EMBEDDINGS][contexts].reshape(-1, 64), backward


@pytest.mark.parametrize(
    "named",
    [{"arch": "BAGS"}, {"arch": Bags}, {"arch": Empty}, {"trainer": "adam"}, {"preset": "text"}],
)
def test_naming_the_default_changes_nothing(named, short):
    assert worst_difference(nnlm.train(short, **SMALL, **named), nnlm.train(short, **SMALL)) == 0


CHOICES = {
    "arch": ["bags", "ngram", Empty, Mean],
    "output_layer": ["softmax", "hs", "ns", "sampled", "nce"],
    "trainer": ["adam", "momentum"],
}


@given(st.data())
def test_a_swap_leaves_the_other_parts_as_they_were(short, draws):
    named = {kind: draws.draw(st.sampled_from([None, *each])) for kind, each in CHOICES.items()}
    kind = draws.draw(st.sampled_from(list(CHOICES)))
    swapped = named | {kind: draws.draw(st.sampled_from(CHOICES[kind]))}
    before, after = recipe_for(named, short), recipe_for(swapped, short)
    assert before.settings == after.settings
    assert all(before.plugins[k] == after.plugins[k] for k in CHOICES if k != kind)


@pytest.mark.parametrize(
    "swap",
    [
        {"arch": "ngram"},
        {"arch": Mean},
        {"trainer": "momentum"},
        *({"output_layer": layer} for layer in ("softmax", "hs", "ns", "nce")),
    ],
    ids=str,
)
@pytest.mark.slow
def test_every_single_swap_halves_the_perplexity_of_guessing(swap, text):
    guessing = frequency_ce(text.vocabulary.counts, text.valid.tokens)
    assert nnlm.train(text, seed=1, **swap).history.valid_ce < guessing - np.log(2)


def test_the_courses_recipe_holds_on_its_data_and_when_it_is_named(tiny, short):
    for recipe in (recipe_for({}, tiny), recipe_for({"preset": "course"}, short)):
        assert recipe.network == nnlm.Network(nnlm.NGram(), nnlm.Softmax())
        assert recipe.plugins["trainer"].name == "momentum" and recipe.settings.epochs == 1


@pytest.mark.parametrize("preset", [None, "text", "best"])
def test_an_object_is_used_exactly_as_it_is(preset, short):
    parts = {"arch": Bags(numhid2=7), "output_layer": nnlm.Softmax(tied=False)}
    recipe = recipe_for(parts | {"preset": preset}, short)
    assert recipe.network == nnlm.Network(*parts.values())
    assert recipe_for(parts | {"tied": True}, short).network.output_layer.tied


def test_a_default_that_a_class_declares_stands(short):
    @dataclass(frozen=True)
    class Untied(nnlm.Softmax):
        tied: bool = False

    class Brief(Mean):
        defaults = {"epochs": 2}  # noqa: RUF012

    recipe = recipe_for({"arch": Brief, "output_layer": Untied}, short)
    assert option_values(recipe.network.output_layer) == {
        "tied": False,
        "first_guess": "frequencies",
    }
    assert (recipe.settings.epochs, recipe.origins["epochs"]) == (2, "the architecture")


@pytest.mark.parametrize("parent", [nnlm.NGram, Bags])
def test_an_overridden_forward_is_used_once_in_training_and_in_prediction(parent, short):
    class Doubled(parent):
        def forward(self, arrays, contexts):
            hidden, backward = super().forward(arrays, contexts)
            return 2 * hidden, lambda d_hidden: backward(2 * d_hidden)

    options = SMALL | {"dropout": 0.2, "embedding_dropout": 0.2}
    plain, doubled = (Training(short, options | {"arch": a}).start().job for a in (parent, Doubled))
    contexts = short.train.ngrams(plain.network.ngram_size)[:9, :-1]

    def hidden(job, in_training):
        if in_training:
            return job.network.training_forward(job.arrays, contexts, np.random.default_rng(0))[0]
        return job.network.architecture.forward(job.arrays, contexts)[0]

    assert not np.allclose(hidden(plain, True), hidden(plain, False))
    for in_training in (True, False):
        assert np.allclose(hidden(doubled, in_training), 2 * hidden(plain, in_training))


@pytest.mark.parametrize("layer", CHOICES["output_layer"])
def test_every_layers_first_guess_on_text_is_the_words_frequencies(layer, short):
    model = Training(short, SMALL | {"output_layer": layer, "init_wt": 0}).start().model
    shares = np.maximum(short.vocabulary.counts, 1) / np.maximum(short.vocabulary.counts, 1).sum()
    guessed = dict(nnlm.predict(model, "a", len(shares)))
    assert [guessed[word] for word in model.vocab] == pytest.approx(shares, rel=1e-5)


def test_the_list_of_plugins_has_the_sizes_that_a_run_on_text_gets(cli, short):
    for name in ("numhid1", "numhid2"):
        size = recipe_for({}, short).flat()[f"bags.{name}"]
        assert f"bags.{name}={size} on text" in cli("plugins").out


def test_a_checkpoint_ignores_defaults_that_came_later(short, here):
    options = {"output_layer": "hs", "preset": "text"}
    model = nnlm.train(short, **options, **SMALL, first_guess="uniform", checkpoint="run.h5")
    assert worst_difference(nnlm.train(short, **options, resume="run.h5"), model) == 0
    with pytest.raises(nnlm.NnlmError, match="its output_layer is hs, not sampled"):
        nnlm.train(short, preset="text", resume="run.h5")


def test_a_class_that_would_lose_an_option_is_told_why(short):
    class Both(nnlm.Tieable, nnlm.FirstGuess):
        initialise = forward = print

    with pytest.raises(nnlm.NnlmError, match="option first_guess. Put @dataclass"):
        nnlm.train(short, output_layer=Both)
