"""The `sgd` plugin. Numba is imported only once it trains."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from nnlm import CompilerOffError, Job, Network, Step, option
from nnlm_plugins.cbow import CBOW
from nnlm_plugins.hs import HierarchicalSoftmax
from nnlm_plugins.ns import NegativeSampling
from nnlm_plugins.skipgram import SkipGram

if TYPE_CHECKING:
    from nnlm_plugins.sgd.epoch import Epoch

# The methods whose work the kernels do in their own way.
_BUILT_IN = ("initialise", "examples", "windows", "forward", "training_forward", "draw_noise")


@dataclass(frozen=True)
class SGD:
    """word2vec's compiled trainer, which takes a step for each example. It serves hs and ns."""

    learning_rate: float = option(
        0.025, "how far each step moves the weights at the start", above=0
    )
    final_share: float = option(
        0.0001, "the learning rate falls linearly to this share of its start", at_least=0, at_most=1
    )

    follows_schedule: ClassVar[bool] = True
    leaves_frozen: ClassVar[bool] = True

    def rate(self, progress: float) -> float:
        return self.learning_rate * (1 - (1 - self.final_share) * progress)

    def serves(self, network: Network) -> bool:
        """The kernels would ignore a subclass's own maths, but they follow any tree."""
        is_tied = network.top is not network.output_layer
        return (
            not is_tied
            and _works_like(network.architecture, CBOW, SkipGram)
            and _works_like(network.output_layer, HierarchicalSoftmax, NegativeSampling)
        )

    def prepare(self, job: Job) -> None:
        self._epoch(job, 1).compile()

    def epoch(self, job: Job, epoch: int, cursor: int) -> Iterator[Step]:
        return self._epoch(job, epoch).steps(cursor)

    def _epoch(self, job: Job, number: int) -> "Epoch":
        from numba import config

        config.reload_config()
        if config.DISABLE_JIT:  # the kernels' vector instructions have no form in Python
            raise CompilerOffError(
                "The trainer sgd needs Numba's compiler, which NUMBA_DISABLE_JIT or Numba's "
                "configuration has turned off. Turn it on, or choose the trainer momentum or adam."
            )
        from nnlm_plugins.sgd.epoch import Epoch

        return Epoch(job, number, self.rate)


def _works_like(plugin: object, *classes: type) -> bool:
    """Whether it is one of the classes, with that class's own methods for training."""
    return any(
        isinstance(plugin, known)
        and all(getattr(type(plugin), m, None) is getattr(known, m, None) for m in _BUILT_IN)
        for known in classes
    )
