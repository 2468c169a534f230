"""What an output layer predicts before it has learned anything."""

from dataclasses import dataclass

import numpy as np

from nnlm.model.protocols import OutputSpec
from nnlm.options import option


@dataclass(frozen=True)
class FirstGuess:
    """Subclass this to give an output layer the option `first_guess`.

    Biases that start at the words' frequencies spare the hidden units from learning those.
    """

    first_guess: str = option(
        "uniform",
        "whether the output biases start equal, as in the course, or at the words' frequencies",
        choices=("uniform", "frequencies"),
        kw_only=True,
    )

    def first_biases(self, spec: OutputSpec) -> np.ndarray:
        """(V,): the biases with which a softmax makes the first guess."""
        if self.first_guess == "uniform":
            return np.zeros(len(spec.counts))
        return np.log(spec.counts / spec.counts.sum())
