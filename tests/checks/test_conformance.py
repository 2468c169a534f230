"""Every bundled plugin passes, and each check fails a plugin that is broken in its way."""

from dataclasses import dataclass, field

import numpy as np
import pytest

from nnlm import BatchTrainer, Examples, NGram, Rows, is_compiled_step, log_softmax
from nnlm.checks.plugins.conformance import CHECKS, kind_of, run_check, run_checks
from nnlm.checks.plugins.trial import Subject
from nnlm.model.softmax import Softmax
from nnlm.testing import check_plugin
from nnlm.training.momentum import Momentum
from nnlm_plugins.cbow import CBOW
from nnlm_plugins.ns import NegativeSampling
from tests.checks.trial_plugins import Adaptive, BatchNorm, Sampled
from tests.plugins.research.nce import NCE
from tests.plugins.research.subword import Subword
from tests.plugins.test_recovery import CorrectsTheTarget
from tests.support import PAIRS, peer, shared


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
    verdicts = [line.split()[0] for line in cli("plugins", "check", name).out.splitlines()]
    assert verdicts.count("ok") + verdicts.count("n/a") == len(CHECKS)
    assert verdicts.count("ok") >= 14


class Redrawing(NegativeSampling):
    """One case's redrawn noise shifts the draws of the others, which does no harm."""

    independent_cases = True

    def forward(self, arrays, hidden, targets, rng):
        rng.random((rng.integers(2500, size=(len(targets), 100)) == targets[:, None]).sum())
        return super().forward(arrays, hidden, targets, rng)


@pytest.mark.parametrize("plugin", [Adaptive, Sampled, NGram(dropout=0.3), Redrawing])
def test_right_plugins_with_independent_cases_pass(plugin):
    verdicts = {outcome.check: outcome.verdict for outcome in run_checks(plugin)}
    other_kinds = "known distribution" if kind_of(plugin) == "arch" else "hidden target"
    assert verdicts.pop(other_kinds) == "n/a" and set(verdicts.values()) == {"ok"}


def test_a_slow_learner_passes():
    check_plugin("ns", trainer="adam")


def test_batch_normalisation_passes_without_the_claim():
    unpassed = [outcome[:2] for outcome in run_checks(BatchNorm) if outcome.verdict != "ok"]
    assert unpassed == [("independent cases", "n/a"), ("known distribution", "n/a")]


def test_what_needs_the_compiler_is_not_checked_without_it(monkeypatch, cli):
    monkeypatch.setattr("numba.config.DISABLE_JIT", True)
    with pytest.warns(UserWarning, match="Not checked:\ncompiled steps: Numba"):
        check_plugin("softmax")
    printed = cli("plugins", "check", "sgd").out
    assert "not checked  falling loss" in printed and "ok    gradients" in printed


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


class WrongTail(Adaptive):
    tail_factor = -7


class LooseTail(Adaptive):
    def log_probs(self, arrays, hidden):
        return super().log_probs(arrays, hidden) + (arrays["rank"] >= 2000)


class Flipped(NegativeSampling):
    def log_probs(self, arrays, hidden):
        return log_softmax(-super().log_probs(arrays, hidden))


class Mean(Sampled):
    def forward(self, arrays, hidden, targets, rng):
        loss, backward = super().forward(arrays, hidden, targets, rng)
        (d_hidden, gradients), size = backward(), len(targets)
        rows, values = gradients["table"]
        return loss / size, lambda: (d_hidden / size, {"table": Rows(rows, values / size)})


def peeking(arch):
    class Peeking(arch):
        def examples(self, *args):
            contexts, targets = super().examples(*args)
            return Examples(np.column_stack([targets, contexts[:, 1:]]), targets)

    return Peeking()


class InBatchNoise(Sampled):
    independent_cases = True

    def draw_noise(self, words, targets, rng):
        return rng.permutation(targets)


class PenaltyForEachBatch(Softmax):
    independent_cases = True

    def forward(self, arrays, *args):
        loss, backward = super().forward(arrays, *args)
        return loss + 1, backward


@dataclass(frozen=True)
class MaskOnTheObject(NGram):
    kept: dict = field(default_factory=dict, init=False)
    independent_cases = True

    def training_forward(self, arrays, contexts, rng):
        hidden, backward = self.forward(arrays, contexts)
        self.kept["mask"] = rng.random(hidden.shape) > 0.2
        return hidden * self.kept["mask"], lambda d_hidden: backward(d_hidden * self.kept["mask"])


class OtherWhenCompiled(NegativeSampling):
    def forward(self, arrays, hidden, *args):
        return super().forward(arrays, hidden * (1.001 if is_compiled_step() else 1), *args)


class Uncontested(NegativeSampling):
    def draw_noise(self, arrays, cases, rng):
        return np.zeros((cases, 0), int)


BROKEN = [
    ("gradients on many words", WrongTail()),
    ("normalisation on many words", LooseTail()),
    ("held-out text", Flipped()),
    ("summed loss", Mean()),
    ("hidden target", peeking(NGram)),
    ("hidden target", peeking(CBOW)),
    ("independent cases", type("Claiming", (BatchNorm,), {"independent_cases": True})()),
    ("independent cases", InBatchNoise()),
    ("independent cases", PenaltyForEachBatch()),
    ("independent cases", MaskOnTheObject()),
    ("compiled steps", OtherWhenCompiled()),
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
    ("right target", Uncontested()),
    ("known distribution", CorrectsTheTarget()),
]


@pytest.mark.parametrize(("check", "plugin"), BROKEN)
def test_each_check_can_fail(check, plugin):
    kind = kind_of(plugin)
    outcome = run_check(check, Subject(kind, {kind: plugin}))
    assert outcome.verdict == "FAIL" and not outcome.reason.startswith("raised")


def test_every_check_has_a_plugin_that_fails_it():
    assert {check for check, _ in BROKEN} == set(CHECKS)


def test_a_failure_names_its_check_and_the_weight():
    with pytest.raises(AssertionError, match=r"^gradients on many words: tail1\[\d+, \d+\] has"):
        check_plugin(WrongTail)


def verdicts_of(cli, *arguments, status=0):
    return cli("plugins", "check", *arguments, status=status).out


@pytest.mark.parametrize("arch", ["ngram", "skipgram"])
def test_a_layer_with_no_negatives_fails_by_its_loss_alone(arch, cli):
    run = ["--plugin", shared("cases/plugins/negatives.py"), "--set", f"arch={arch}"]
    assert "ok    right target" in verdicts_of(cli, "myns", *run)
    assert "FAIL  right target" in verdicts_of(cli, "nonegatives", *run, status=1)


def test_an_intended_bias_is_reported(cli, here):
    source = shared("cases/plugins/smoothing.py").read_text()
    (here / "smooth.py").write_text(source)
    assert "declare bias_is_intended" in verdicts_of(cli, "smooth.py", status=1)
    (here / "smooth.py").write_text(f"{source}    bias_is_intended = True\n")
    [line] = [line for line in verdicts_of(cli, "smooth.py").splitlines() if "known dis" in line]
    assert line.startswith("ok") and line.endswith("is misplaced, as intended")


@pytest.mark.long
def test_jax_in_float32_is_told_the_cure(cli):
    peer("jax")
    out = verdicts_of(cli, shared("cases/plugins/mixture_in_jax.py"))
    assert out.count("jax_enable_x64") == 1 and "not checked  gradients: it computes in" in out


def test_one_exception_is_shown_once():
    class Typo(Softmax):
        def forward(self, arrays, hidden, targets, rng):
            return np.concatenate([hidden, targets])

    [failed] = [outcome for outcome in run_checks(Typo) if outcome.verdict == "FAIL"]
    assert "ValueError" in failed.reason and "test_conformance.py, line" in failed.reason
    *_, others = run_checks(Typo)
    assert others.verdict == "not checked" and "save and load" in others.check


def test_a_notebook_shows_the_table_of_a_plugin_that_passes(monkeypatch):
    shown = []
    monkeypatch.setattr("nnlm.testing.is_in_notebook", lambda: True)
    monkeypatch.setattr("IPython.display.display", shown.append)
    check_plugin("softmax")
    assert shown[0]._repr_html_().count("<tr>") == 1 + len(CHECKS)
