"""Every bundled plugin passes, and each check fails a plugin that is broken in its way."""

from dataclasses import dataclass, field

import numpy as np
import pytest

from nnlm import BatchTrainer, NGram, Rows
from nnlm.checks.plugins.conformance import run_checks
from nnlm.model.softmax import Softmax
from nnlm.testing import check_plugin
from nnlm.training.momentum import Momentum
from nnlm_plugins.ns import NegativeSampling
from tests.plugins.research.nce import NCE
from tests.plugins.research.subword import Subword
from tests.support import PAIRS


@pytest.mark.parametrize(("arch", "layer"), PAIRS)
def test_all_nine_pairs(arch, layer):
    check_plugin(layer, arch=arch)


@pytest.mark.parametrize(
    "options", [{"activation": "tanh"}, {"activation": "relu"}, {"arch": "cbow", "pooling": "sum"}]
)
def test_other_gradients(options):
    check_plugin("softmax", **options)


@pytest.mark.parametrize("name", ["ngram", "skipgram", "momentum", "adam", "sgd"])
def test_the_command_checks_any_kind(name, cli):
    assert cli("plugins", "check", name).out.count("ok ") == 12


def altered(layer, change):
    """A layer whose backward pass goes through `change`."""

    class Altered(layer):
        def forward(self, *args):
            loss, backward = super().forward(*args)
            return loss, lambda: change(*backward())

    return Altered()


def dropping_repeats(d_hidden, gradients):
    rows, values = gradients["table"]
    unique, first = np.unique(rows, return_index=True)
    return d_hidden, gradients | {"table": Rows(unique, values[first])}


class Unnormalised(NegativeSampling):
    def log_probs(self, arrays, hidden):
        return super().log_probs(arrays, hidden) + 0.01


class Scribbling(Softmax):
    def log_probs(self, arrays, hidden):
        hidden *= 1.0000001
        return super().log_probs(arrays, hidden)


class OwnRandomness(NegativeSampling):
    def draw_noise(self, arrays, cases, rng):
        return super().draw_noise(arrays, cases, np.random.default_rng())


@dataclass(frozen=True)
class Stateful(Softmax):
    """Keeps on itself what belongs in the arrays."""

    kept: dict = field(default_factory=dict, init=False)

    def initialise(self, spec):
        self.kept["prior"] = np.log(spec.counts)
        return super().initialise(spec)

    def forward(self, arrays, *args):
        bias = arrays["output_bias"] + self.kept.get("prior", 0)
        return super().forward(arrays | {"output_bias": bias}, *args)


class Climbing(BatchTrainer):
    batchsize = 20

    def update(self, arrays, gradients, state, progress):
        arrays["output_bias"] += 0.01 * gradients["output_bias"]


class AlwaysDropping(NGram):
    def forward(self, arrays, contexts):
        hidden, backward = super().forward(arrays, contexts)
        return hidden * (np.random.default_rng().random(hidden.shape) > 0.5), backward


class ForgetfulDropout(NGram):
    def training_forward(self, arrays, contexts, rng):
        hidden, backward = self.forward(arrays, contexts)
        return hidden * (rng.random(hidden.shape) > 0.5), backward


class SilentSubword(Subword):
    def word_vectors(self, arrays):
        return arrays["word_embedding_weights"]


class Sideways(NGram):
    def word_vectors(self, arrays):
        return arrays["word_embedding_weights"].T


class ByPosition(Softmax):
    word_axes = property(lambda self: {"hid_to_output_weights": None, "output_bias": 0})


class Thawing(Momentum):
    def epoch(self, job, epoch, cursor):
        job.arrays["word_embedding_weights"] *= 0.99
        return super().epoch(job, epoch, cursor)


BROKEN = [
    ("scoring", AlwaysDropping()),
    ("gradients", ForgetfulDropout()),
    ("word vectors", SilentSubword()),
    ("word vectors", Sideways()),
    ("starting from a model", ByPosition()),
    ("starting from a model", type("Typo", (Softmax,), {"word_axes": {"output_biass": 0}})()),
    ("normalisation", type("Off", (Softmax,), {"target_log_probs": lambda s, a, h, t: 0.0 * t})()),
    ("freezing", Thawing()),
    ("gradients", altered(Softmax, lambda d_hidden, gradients: (2 * d_hidden, gradients))),
    ("gradients", altered(Softmax, lambda d_hidden, gradients: (np.nan * d_hidden, gradients))),
    ("gradients", altered(NCE, dropping_repeats)),
    ("gradients", altered(Softmax, lambda d_hidden, gradients: (d_hidden, {}))),
    ("normalisation", Unnormalised()),
    ("dtype", altered(Softmax, lambda d_hidden, gradients: (d_hidden.astype(float), gradients))),
    ("untouched inputs", Scribbling()),
    ("repeatability", OwnRandomness()),
    ("save and load", Stateful()),
    ("falling loss", Climbing()),
]


@pytest.mark.parametrize(("check", "plugin"), BROKEN)
def test_each_check_can_fail(check, plugin):
    problem = dict(run_checks(plugin))[check]
    assert problem and not problem.startswith("raised")
    with pytest.raises(AssertionError, match=check):
        check_plugin(plugin)
