"""What researchers try first, written with public names alone."""

from dataclasses import dataclass

import numpy as np
import pytest

import nnlm
from nnlm import plots
from nnlm.api.request import recipe_for
from nnlm.model.members import Members
from nnlm.testing import check_plugin
from tests.plugins.research.nce import NCE
from tests.plugins.research.subword import Subword
from tests.plugins.research.tied import TiedSoftmax
from tests.support import ROOT


class Mine(nnlm.NGram):
    pass


@pytest.mark.parametrize("plugin", [TiedSoftmax, Subword, NCE, Mine, Mine(), Mine(dropout=0.3)])
def test_it_passes_the_checks(plugin):
    check_plugin(plugin)


def test_the_docs_show_every_member():
    page = (ROOT / "docs/plugins.md").read_text("utf-8")
    ours = {"weight_rule", "update_follows_rule", "rows_can_wait"}  # not for plugins
    kinds = nnlm.Architecture, nnlm.OutputLayer, nnlm.Trainer, nnlm.OutputSpec, nnlm.Job, Members
    for kind in kinds:
        members = {name for name in [*vars(kind), *kind.__annotations__] if name[0] != "_"} - ours
        assert members and [name for name in members if f"`{name}" not in page] == []


def test_every_query_plot_and_export_uses_the_architectures_vectors(tiny, here):
    model = nnlm.train(tiny, arch=Subword, seed=1, snapshots=True)
    right = Subword().word_vectors(model.arrays)
    plain = nnlm.Model(model.vocabulary, {nnlm.EMBEDDINGS: right})
    assert not np.allclose(right, model.arrays[nnlm.EMBEDDINGS])
    model.save("v.bin")
    assert np.allclose(nnlm.load("v.bin").vectors.matrix, right)
    assert np.allclose(model.snapshots[1], right)
    for metric in ("cosine", "euclidean"):
        assert nnlm.nearest(model, "day", metric=metric) == nnlm.nearest(
            plain, "day", metric=metric
        )
    assert nnlm.distance(model, "he", "she") == nnlm.distance(plain, "he", "she")
    bars = plots.neighbours_animation(model, "day", 3)[-1].axes[0]
    shown = [label.get_text() for label in bars.get_yticklabels()]
    assert shown == [word for word, _ in nnlm.nearest(model, "day", 3)]


def test_a_subclass_gets_its_parents_preset():
    ours, parents = (
        recipe_for({"preset": "best", "arch": choice}).plugins for choice in (Mine, "ngram")
    )
    assert ours["arch"].options == parents["arch"].options != recipe_for({}).plugins["arch"].options


def test_dropout_is_for_training_alone(tiny):
    model = nnlm.train(tiny, dropout=0.25, seed=1)
    assert model.history.valid_ce == pytest.approx(
        nnlm.evaluate(model, tiny)["validation"]["all"].ce
    )
    arch, contexts = model.network.architecture, tiny.train.ngrams(4)[:500, :3]
    clean, _ = arch.forward(model.arrays, contexts)
    dropped, _ = arch.training_forward(model.arrays, contexts, np.random.default_rng(0))
    assert (dropped == 0).mean() == pytest.approx(0.25, abs=0.01) and clean.all()
    assert np.allclose(dropped[dropped != 0], clean[dropped != 0] / 0.75)


@pytest.mark.parametrize("member", ["context_size", "hidden_size", "init_wt", "output_bias"])
def test_a_missing_member_is_named_at_once(member):
    members = {"context_size": 3, "hidden_size": 4, "init_wt": 0.1, "output_bias": True}
    members |= dict.fromkeys(["initialise", "examples", "forward"], print)
    del members[member]
    with pytest.raises(nnlm.NnlmError, match=f"Bare is no architecture: it lacks {member}"):
        nnlm.train("sample", arch=type("Bare", (), members))


def test_other_gaps_are_named_too(tiny):
    @dataclass(frozen=True)
    class Idle(nnlm.BatchTrainer):
        pass

    class NoEmbeddings(nnlm.NGram):
        def initialise(self, vocab_size, randn, rng):
            return {}

    with pytest.raises(nnlm.NnlmError, match="it lacks update"):
        nnlm.train(tiny, trainer=Idle)
    with pytest.raises(nnlm.NnlmError, match="it lacks batchsize"):
        nnlm.train(tiny, trainer=type("Sizeless", (Idle,), {"update": print}))
    with pytest.raises(nnlm.NnlmError, match="must make the array nnlm.EMBEDDINGS"):
        nnlm.train(tiny, arch=NoEmbeddings)
