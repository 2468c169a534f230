"""The two examples as whole networks in plain PyTorch, with none of nnlm's code."""

import torch
from torch import nn


class WithAdaptiveSoftmax(nn.Module):
    """The words must be numbered from the commonest to the rarest."""

    def __init__(self, words, context, embedding, hidden, cutoffs, shrink=4.0):
        super().__init__()
        self.table = nn.Embedding(words, embedding)
        self.first = nn.Linear(context * embedding, hidden)
        self.layer = nn.AdaptiveLogSoftmaxWithLoss(hidden, words, cutoffs, shrink, head_bias=True)

    def forward(self, contexts, targets):
        return self.layer(self.first(self.table(contexts).flatten(1)).relu(), targets).loss


class WithGRU(nn.Module):
    def __init__(self, words, embedding, hidden):
        super().__init__()
        self.table = nn.Embedding(words, embedding)
        self.gru = nn.GRU(embedding, hidden, batch_first=True)
        self.output = nn.Linear(hidden, words)

    def forward(self, contexts, targets):
        states, _ = self.gru(self.table(contexts))
        return nn.functional.cross_entropy(self.output(states[:, -1]), targets)


def train(network, optimiser, ngrams, batchsize):
    """One pass, in order."""
    for batch in torch.as_tensor(ngrams).long().split(batchsize):
        optimiser.zero_grad()
        network(batch[:, :-1], batch[:, -1]).backward()
        optimiser.step()
