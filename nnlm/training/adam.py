"""Adam, with decoupled weight decay."""

import math
from dataclasses import dataclass

import numpy as np

from nnlm.model.gradients import Gradients, dense
from nnlm.model.protocols import Arrays
from nnlm.options import option
from nnlm.training.batches import BatchTrainer


@dataclass(frozen=True)
class Adam(BatchTrainer):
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
    beta1: float = option(
        0.9, "the share of the mean gradient that each step keeps", at_least=0, below=1
    )
    beta2: float = option(
        0.999, "the share of the mean squared gradient that each step keeps", at_least=0, below=1
    )
    epsilon: float = option(
        1e-8, "a small number that keeps each step's divisor above zero", above=0
    )

    @property
    def follows_schedule(self) -> bool:
        return self.schedule == "linear"

    def update(self, arrays: Arrays, gradients: Gradients, state: Arrays, progress: float) -> None:
        rate = self.learning_rate * (1 - progress if self.follows_schedule else 1)
        steps = state.setdefault("steps", np.zeros(1, np.int64))
        steps += 1
        # Both means start at zero; dividing by these undoes that bias.
        mean_scale = 1 - self.beta1 ** steps.item()
        root_scale = math.sqrt(1 - self.beta2 ** steps.item())
        for name, summed in gradients.items():
            weights = arrays[name]
            if f"{name}.moments" not in state:
                state[f"{name}.moments"] = np.zeros((2, *weights.shape), weights.dtype)
            mean, square = state[f"{name}.moments"]
            gradient = dense(summed, weights) / self.batchsize
            mean += (1 - self.beta1) * (gradient - mean)
            square += (1 - self.beta2) * (gradient * gradient - square)
            weights *= 1 - rate * self.weight_decay
            weights -= (
                rate
                * root_scale
                / mean_scale
                * mean
                / (np.sqrt(square) + self.epsilon * root_scale)
            )
