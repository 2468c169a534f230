"""Plugins that follow the docs in ways that ours do not."""

from dataclasses import dataclass

import numpy as np
import pytest

import nnlm
from nnlm.checks.plugins.languages import zipf_language
from nnlm.model.gradients import dense
from nnlm.model.members import members_of
from nnlm.training.momentum import Momentum
from nnlm.training.protocol import Plan
from tests.support import run_by, worst_difference


def train(data, is_compiled, **options):
    options = {"seed": 1, "epochs": 1, "batchsize": 10, **options}
    return run_by("compiled" if is_compiled else Plan(), data, **options).train()


@dataclass(frozen=True)
class Odd(nnlm.Softmax):
    """One gradient is a plain number, and one is there only in some steps."""

    def initialise(self, spec):
        return super().initialise(spec) | {"number": np.array(1.0), "rows": np.ones((1, 2))}

    def forward(self, arrays, hidden, targets, rng):
        loss, backward = super().forward(arrays, hidden, targets, rng)
        odd = {"number": 0.5}
        if rng.random() < 0.7:
            odd["rows"] = nnlm.Rows(np.array([0]), np.ones((1, 2)))

        def with_odd():
            d_hidden, gradients = backward()
            return d_hidden, gradients | odd

        return loss, with_odd


@pytest.mark.parametrize("trainer", ["momentum", "adam"])
def test_odd_gradients_move_weights_as_in_numpy(trainer, tiny):
    options = {"output_layer": Odd, "trainer": trainer, "freeze": [nnlm.EMBEDDINGS]}
    fast, plain = (train(tiny, is_compiled, **options) for is_compiled in (True, False))
    assert worst_difference(fast, plain) < 1e-10 and (fast.arrays["rows"] < 1).all()


@dataclass(frozen=True)
class Assigning(nnlm.BatchTrainer):
    batchsize: int = 10
    plan: str = "constant"

    def weight_rule(self, weights, gradient):
        return weights - 0.01 * dense(gradient, weights)

    def update(self, arrays, gradients, state, progress):
        for name, gradient in gradients.items():
            arrays[name] = self.weight_rule(arrays[name], gradient)


@dataclass(frozen=True)
class WithMemory(Momentum):
    memory: int = 3


@pytest.mark.parametrize("freeze", [[], ["hid_bias"]])
def test_a_trainer_may_assign_arrays_and_use_names_like_ours(freeze, tiny):
    own = train(tiny, True, trainer=Assigning, freeze=freeze)
    ours = train(tiny, False, trainer=WithMemory, momentum=0, learning_rate=0.1, freeze=freeze)
    assert worst_difference(own, ours) < 1e-12


def test_a_tied_layer_may_leave_its_table_alone(tiny):
    @dataclass(frozen=True)
    class OnlyBiases(nnlm.Softmax):
        def forward(self, arrays, hidden, targets, rng):
            loss, backward = super().forward(arrays, hidden, targets, rng)
            d_hidden, gradients = backward()
            return loss, lambda: (d_hidden, {"output_bias": gradients["output_bias"]})

    assert train(tiny, False, output_layer=OnlyBiases(tied=True)).arrays["output_bias"].any()


def test_a_class_method_counts_as_an_override():
    class Mine(nnlm.Softmax):
        @classmethod
        def forward(cls, arrays, hidden, targets, rng): ...

    assert members_of(nnlm.Softmax()).independent_cases
    assert not members_of(Mine()).independent_cases


class WarmingUp(Momentum):
    def weight_rule(self, state, progress):
        rule = super().weight_rule(state, progress)
        return rule._replace(rate=rule.rate * progress)


class WarmingUpInNumPy(WarmingUp):
    def update(self, arrays, gradients, state, progress):
        super().update(arrays, gradients, state, progress)


def test_an_overridden_rule_is_obeyed_on_a_large_vocabulary():
    options = {"output_layer": "hs", "numhid1": 4, "numhid2": 4, "seed": 1, "init_wt": 0.3}
    ours, plain = (
        nnlm.train(zipf_language(), trainer=trainer, **options)
        for trainer in (WarmingUp, WarmingUpInNumPy)
    )
    assert worst_difference(ours, plain) < 1e-10
