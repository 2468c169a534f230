"""The course's trainer."""

from dataclasses import dataclass

import numpy as np

from nnlm.model.gradients import Gradients, add_gradient
from nnlm.model.protocols import Arrays
from nnlm.options import option
from nnlm.training.batches import BatchTrainer


@dataclass(frozen=True)
class Momentum(BatchTrainer):
    """Mini-batch gradient descent with momentum, as in the course."""

    batchsize: int = option(100, "examples in a batch", at_least=1)
    learning_rate: float = option(0.1, "step size", above=0)
    momentum: float = option(0.9, "how much of the last step carries on", at_least=0, below=1)

    def update(self, arrays: Arrays, gradients: Gradients, state: Arrays, progress: float) -> None:
        rate = self.learning_rate / self.batchsize
        for name, gradient in gradients.items():
            if self.momentum == 0:  # nothing carries on, so only the gradient's rows move
                add_gradient(arrays[name], gradient, -rate)
                continue
            if name not in state:
                state[name] = np.zeros_like(arrays[name])
            velocity = state[name]  # the course's delta times batchsize, which saves a pass
            velocity *= self.momentum
            add_gradient(velocity, gradient)
            arrays[name] -= rate * velocity
