"""Every output layer learns a known distribution, whatever its noise. This needs no twin."""

from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nnlm
from nnlm.checks.plugins.conformance import run_check
from nnlm.checks.plugins.languages import skewed_language
from nnlm.checks.plugins.predictions import learned_distribution
from nnlm.checks.plugins.trial import Subject, Trial
from nnlm_plugins.ns import DRAWS, NegativeSampling
from nnlm_plugins.shared_noise import SampledSoftmax

LAYERS = [{"output_layer": name} for name in ("softmax", "hs")]
LAYERS += [{"output_layer": "ns", "negatives": k} for k in (1, 5, 100)]
LAYERS += [{"output_layer": name, "noise": k} for name in ("sampled", "nce") for k in (8, 4096)]


@pytest.mark.parametrize("arch", ["ngram", "cbow"])
@pytest.mark.parametrize("options", LAYERS, ids=lambda options: str(list(options.values())))
def test_a_word_of_half_the_text_is_learned_as_that(options, arch):
    trial = Trial({**options, "arch": arch}, language=skewed_language(12)).randomised()
    true = trial.run.job.counts / trial.run.job.counts.sum()
    assert true[0] == 0.5
    assert learned_distribution(trial, true, 500) == pytest.approx(true, abs=0.02)


@dataclass(frozen=True)
class CorrectsTheTarget(SampledSoftmax):
    def loss(self, z):
        return super().loss(z._replace(log_expected=0 * z.log_expected))


@dataclass(frozen=True)
class TakesOddsForChances(NegativeSampling):
    def initialise(self, spec):
        return {name: a for name, a in super().initialise(spec).items() if name != DRAWS}


@pytest.mark.parametrize("layer", [CorrectsTheTarget, TakesOddsForChances])
def test_the_check_fails_a_biased_layer_whose_gradients_are_right(layer):
    subject = Subject("output_layer", {"output_layer": layer})
    assert run_check("gradients", subject).verdict == "ok"
    outcome = run_check("known distribution", subject)
    assert outcome.verdict == "FAIL" and "of probability 0.50 is learned as 0." in outcome.reason


@given(st.floats(-300, 300), st.booleans())
def test_negative_sampling_scores_its_targets_alone_as_among_all(bias, is_old):
    rng, layer = np.random.default_rng(0), NegativeSampling()
    spec = nnlm.OutputSpec(np.arange(1, 600), 3, lambda *s: rng.normal(size=s), True)
    arrays = {n: a for n, a in layer.initialise(spec).items() if not (is_old and n == DRAWS)}
    arrays["output_row_bias"] += bias
    hidden, targets = rng.normal(size=(4, 3)), rng.integers(599, size=4)
    among = layer.log_probs(arrays, hidden)[range(4), targets]
    assert layer.target_log_probs(arrays, hidden, targets) == pytest.approx(among)
