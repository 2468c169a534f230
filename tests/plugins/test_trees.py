import numpy as np
import pytest

import nnlm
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
    with pytest.raises(nnlm.NnlmError, match="Give --init"):
        nnlm.train(tiny, output_layer="hs", tree="learned")


@pytest.mark.slow
def test_a_tree_learned_from_the_oracle(course_data, oracle_model):
    options = {"output_layer": "hs", "tree": "learned", "epochs": 5, "seed": 1}
    assert nnlm.train(course_data, init=oracle_model, **options).history.valid_ce <= 2.65
