import numpy as np
import pytest

import nnlm
from nnlm.api.training import Training
from nnlm.testing import check_plugin
from nnlm_plugins.clustering import learned_children
from nnlm_plugins.hs import HierarchicalSoftmax
from nnlm_plugins.trees import paths_and_codes


class Ladder(HierarchicalSoftmax):
    """Each word hangs one level above the last."""

    def build_tree(self, spec):
        size = len(spec.words)
        return np.column_stack([[0, *range(size, 2 * size - 2)], range(1, size)])


@pytest.mark.parametrize("arch", ["ngram", "cbow"])
def test_other_trees_pass_the_checks(arch):
    check_plugin(Ladder, arch=arch)
    for tree in ("random", "learned"):
        check_plugin("hs", arch=arch, tree=tree)


def test_a_layer_that_changes_only_its_tree_keeps_the_compiled_trainer(tiny):
    class Own(Ladder):
        def forward(self, *given):
            return super().forward(*given)

    model = nnlm.train(tiny, arch="skipgram", output_layer=Ladder, epochs=1)
    assert model.plugins["trainer"].name == "sgd" and model.arrays["tree_paths"].shape[1] > 100
    assert nnlm.train(tiny, arch="cbow", output_layer=Own).plugins["trainer"].name == "momentum"


def test_a_random_tree_follows_the_seed(tiny):
    first, again, other = (
        nnlm.train(tiny, arch="cbow", output_layer="hs", tree="random", seed=seed, epochs=1).arrays
        for seed in (1, 1, 2)
    )
    assert np.array_equal(first["tree_paths"], again["tree_paths"])
    assert not np.array_equal(first["tree_paths"], other["tree_paths"])


@pytest.mark.parametrize("words", [40, 3000])
def test_a_learned_tree_parts_clusters_first_and_stays_shallow(words):
    rng = np.random.default_rng(0)
    cluster = np.arange(words) % 2
    vectors = rng.normal(size=(2, 20))[cluster] + 0.1 * rng.normal(size=(words, 20))
    paths, codes = paths_and_codes(learned_children(vectors, np.ones(words), rng))
    assert abs(np.corrcoef(codes[:, 0], cluster)[0, 1]) > 0.99 and paths.shape[1] < 30


def test_what_is_no_tree_is_refused(tiny):
    class Broken(Ladder):
        def build_tree(self, spec):
            return super().build_tree(spec).clip(1)

    with pytest.raises(nnlm.NnlmError, match="not a tree"):
        nnlm.train(tiny, output_layer=Broken)


def test_on_text_a_tree_is_learned_from_counts_and_five_noise_words_are_for_word2vec(tiny):
    rng = np.random.default_rng(0)
    pairs = [(rng.choice(["eat", "cook"]), f"food{rng.integers(8)}") for _ in range(400)]
    pairs += [(rng.choice(["see", "pet"]), f"animal{rng.integers(8)}") for _ in range(400)]
    text = [f"we {verb} {noun}" for verb, noun in pairs]
    model = Training(text, {"output_layer": "hs", "seed": 1}).start().model
    paths = model.arrays["tree_paths"]
    for kind in ("food", "animal"):
        own = [row for row, word in enumerate(model.vocab) if word.startswith(kind)]
        above_all = set.intersection(*(set(paths[row]) - {-1} for row in own))
        assert min(np.count_nonzero(paths == node) for node in above_all) == len(own) == 8

    def layers(data, **options):
        runs = (Training(data, {"output_layer": name, **options}) for name in ("hs", "ns"))
        hs, ns = (run.request.draft.network.output_layer for run in runs)
        return hs.tree, ns.negatives

    assert layers(text) == ("learned", 40)
    assert layers(text, arch="cbow") == layers(tiny) == ("huffman", 5)


@pytest.mark.slow
def test_a_tree_learned_from_the_oracle(course_data, oracle_model):
    options = {"output_layer": "hs", "tree": "learned", "epochs": 5, "seed": 1}
    assert nnlm.train(course_data, init=oracle_model, **options).history.valid_ce <= 2.65


@pytest.mark.parametrize("options", [{}, {"init_wt": 0, "freeze": "output_rows,output_row_bias"}])
def test_searching_the_tree_ranks_as_scoring_every_word_does(options, tiny, monkeypatch):
    """With weights of zero, all words at one depth are tied."""
    model = nnlm.train(tiny, output_layer="hs", seed=1, **options)
    ks = (1, 2, 5, 10, 40, 500)
    scored = nnlm.evaluate(model, tiny, ks)["test"]["all"]
    monkeypatch.setattr("nnlm.queries.evaluation._WORTH_SEARCHING", 0)
    monkeypatch.setattr(HierarchicalSoftmax, "log_probs", lambda *_: 1 / 0)
    searched = nnlm.evaluate(model, tiny, ks)["test"]["all"]
    assert searched.top_k == scored.top_k and searched.ce == pytest.approx(scored.ce)
