"""The adaptive softmax of Grave et al. (2017), as PyTorch has it.

Common words get the whole hidden vector. Rarer ones are in clusters, which get shorter vectors.
"""

from dataclasses import dataclass

from torch import Tensor, nn

import nnlm
from nnlm_plugins.pytorch import TorchLayer


@dataclass(frozen=True)
class Adaptive(TorchLayer):
    """PyTorch's adaptive softmax."""

    shares: tuple[float, ...] = nnlm.option(
        (0.2, 0.5), "where each cluster starts, as a share of the words", above=0, role="size"
    )

    loss_is_cross_entropy = True
    independent_cases = True

    def build(self, hidden_size: int, counts: Tensor) -> nn.Module:
        words = len(counts)
        cutoffs = sorted({max(1, int(share * words)) for share in self.shares})
        shrink = min(4.0, hidden_size ** (1 / (len(cutoffs) + 1)))  # each cluster keeps a unit
        module = nn.AdaptiveLogSoftmaxWithLoss(hidden_size, words, cutoffs, shrink, head_bias=True)
        module.register_buffer("rank", (-counts).argsort(stable=True).argsort())  # 0 is commonest
        return module

    def logits(self, module: nn.AdaptiveLogSoftmaxWithLoss, hidden: Tensor) -> Tensor:
        return module.log_prob(hidden)[:, module.rank]  # (B, V)

    def loss(self, module: nn.Module, hidden: Tensor, targets: Tensor) -> Tensor:
        return -module(hidden, module.rank[targets]).output  # (B,)
