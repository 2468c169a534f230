"""Gated recurrent units (Cho et al., 2014), which read the context word by word."""

from dataclasses import dataclass

from torch import Tensor, nn

import nnlm
from nnlm_plugins.pytorch import TorchArchitecture


@dataclass(frozen=True)
class GRU(TorchArchitecture):
    """PyTorch's GRU over the context. Its last state is the hidden vector."""

    dropout: float = nnlm.option(
        0.0, "the share of its inputs and its result that is switched off", at_least=0, below=1
    )

    independent_cases = True

    def defaults_for(self, dataset: nnlm.Dataset) -> dict[str, int]:
        """Only a text of sentences has a long context for every word."""
        return {} if dataset.train.boundary is None else {"context": 8}

    def build(self) -> nn.Module:
        gru = nn.GRU(self.numhid1, self.numhid2, batch_first=True)
        return nn.ModuleDict({"gru": gru, "drop": nn.Dropout(self.dropout)})

    def hidden(self, module: nn.ModuleDict, vectors: Tensor) -> Tensor:
        _, last = module["gru"](module["drop"](vectors))  # (1, B, H)
        return module["drop"](last[0])
