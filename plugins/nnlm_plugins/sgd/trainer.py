"""The `sgd` plugin. Numba is imported only once it trains."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from nnlm import Job, Network, Step, option
from nnlm_plugins.cbow import CBOW
from nnlm_plugins.hs import HierarchicalSoftmax
from nnlm_plugins.ns import NegativeSampling
from nnlm_plugins.skipgram import SkipGram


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
        layer = type(network.output_layer)
        is_hs = issubclass(layer, HierarchicalSoftmax) and (
            layer.forward is HierarchicalSoftmax.forward
            and layer.initialise is HierarchicalSoftmax.initialise
        )
        return type(network.architecture) in (CBOW, SkipGram) and (
            is_hs or layer is NegativeSampling
        )

    def prepare(self, job: Job) -> None:
        from nnlm_plugins.sgd.epoch import Epoch

        Epoch(job, 1, self.rate).compile()

    def epoch(self, job: Job, epoch: int, cursor: int) -> Iterator[Step]:
        from nnlm_plugins.sgd.epoch import Epoch

        return Epoch(job, epoch, self.rate).steps(cursor)
