"""Adam, with decoupled weight decay."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnlm.model.protocols import Arrays
from nnlm.options import option, share_option
from nnlm.training.batch_trainer import RuleTrainer
from nnlm.training.rules import AdamRule, Memory


@dataclass(frozen=True)
class Adam(RuleTrainer):
    """Adam, which gives each weight a step size of its own. With weight_decay it is AdamW."""

    batchsize: int = option(100, "how many cases go into each step", at_least=1)
    learning_rate: float = option(0.001, "how far each step moves the weights", above=0)
    schedule: str = option(
        "constant",
        "how the learning rate changes; linear falls to zero over the run",
        choices=("constant", "linear"),
    )
    weight_decay: float = option(
        0.0, "each step shrinks the weights by the learning rate times this", at_least=0
    )
    beta1: float = share_option(0.9, "the share of the mean gradient that each step keeps")
    beta2: float = share_option(
        0.999, "the share of the mean squared gradient that each step keeps"
    )
    epsilon: float = option(
        1e-8, "a small number that keeps each step's divisor above zero", above=0
    )
    decay_biases: bool = option(True, "let weight_decay shrink the biases too", kw_only=True)

    rows_can_wait = True

    @property
    def follows_schedule(self) -> bool:
        return self.schedule == "linear"

    def weight_rule(self, state: Arrays, progress: float) -> AdamRule:
        rate = self.learning_rate * (1 - progress if self.follows_schedule else 1)
        steps = state.setdefault("steps", np.zeros(1, np.int64))
        steps += 1
        # Both means start at zero; dividing by these undoes that bias.
        mean_scale = 1 - self.beta1 ** steps.item()
        root_scale = math.sqrt(1 - self.beta2 ** steps.item())
        return AdamRule(
            per_case=1 / self.batchsize,
            mean_share=1 - self.beta1,
            square_share=1 - self.beta2,
            kept=1 - rate * self.weight_decay,
            rate=rate * root_scale / mean_scale,
            epsilon=self.epsilon * root_scale,
        )

    def bias_rule(self, rule: Any) -> AdamRule:
        return rule if self.decay_biases else rule._replace(kept=type(rule.kept)(1))

    def rule_memory(self, state: Arrays, name: str, weights: np.ndarray) -> Memory:
        """The mean gradient, and the mean of its square."""
        if f"{name}.moments" not in state:
            state[f"{name}.moments"] = np.zeros((2, *weights.shape), weights.dtype)
        moments = state[f"{name}.moments"]
        return moments[0, ...], moments[1, ...]
