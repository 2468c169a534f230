"""The course's trainer."""

from dataclasses import dataclass

import numpy as np

from nnlm.model.protocols import Arrays
from nnlm.options import option, share_option
from nnlm.training.batch_trainer import RuleTrainer
from nnlm.training.rules import Memory, MomentumRule


@dataclass(frozen=True)
class Momentum(RuleTrainer):
    """Mini-batch gradient descent with momentum, as in the course."""

    batchsize: int = option(100, "how many cases go into each step", at_least=1)
    learning_rate: float = option(0.1, "how far each step moves the weights", above=0)
    momentum: float = share_option(0.9, "the share of each step that carries on into the next")

    follows_schedule = False
    rows_can_wait = True  # every step has the same rule, so a row can catch up in one go

    def weight_rule(self, state: Arrays, progress: float) -> MomentumRule:
        return MomentumRule(self.momentum, self.learning_rate / self.batchsize)

    def rule_memory(self, state: Arrays, name: str, weights: np.ndarray) -> Memory:
        """The velocity."""
        if name not in state:
            state[name] = np.zeros(weights.shape, weights.dtype)
        return (state[name],)
