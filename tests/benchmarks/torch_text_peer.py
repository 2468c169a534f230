"""Milliseconds for a step of `--preset text` in PyTorch: torch_text_peer.py TRAIN STEPS."""

import sys
import time

import torch
from torch import nn

from tests.benchmarks.peer_text import (
    BATCH,
    CONTEXT,
    FADING,
    INPUTS,
    NOISE,
    SIZE,
    UNITS,
    read_cases,
)

(train, counts), steps = map(torch.tensor, read_cases(sys.argv[1])), int(sys.argv[2])
q = counts**0.75 / (counts**0.75).sum()
log_kq, cumulative, fading = (NOISE * q).log(), q.cumsum(0)[:-1], torch.tensor(FADING)
embedding, bias = nn.Embedding(len(q), SIZE), nn.Parameter((counts / counts.sum()).log())
nn.init.normal_(embedding.weight, std=0.06)
hidden, projection = nn.Linear(INPUTS, UNITS), nn.Linear(UNITS + INPUTS, SIZE, bias=False)
weights = [embedding.weight, bias, *hidden.parameters(), projection.weight]
optimiser = torch.optim.AdamW(weights, 0.005, weight_decay=0.2, fused=True)

for step in range(2 * steps):
    if step == steps:  # the first half warms up
        began = time.perf_counter()
    cases = train[torch.randint(len(train), (BATCH,))].long()
    contexts, targets = cases[:, :-1], cases[:, -1]
    noise = torch.searchsorted(cumulative, (torch.arange(NOISE) + torch.rand(1)) / NOISE)
    words = torch.cat([contexts.ravel(), targets, noise])  # one lookup, and so one gradient
    vectors, own_rows, noise_rows = embedding(words).split([contexts.numel(), BATCH, NOISE])
    vectors, shares = vectors.view(BATCH, -1, SIZE), fading * (contexts != 0)[:, None]
    shares /= shares.sum(2, keepdim=True).clamp(min=1).sqrt()
    x = torch.cat([vectors[:, -CONTEXT:], shares @ vectors], 1).flatten(1)
    y = projection(torch.cat([hidden(x).relu(), x], 1))
    own = (y * own_rows).sum(1) + bias[targets]
    others = (y @ noise_rows.T + (bias - log_kq)[noise]).masked_fill(
        noise == targets[:, None], -1e9
    )
    optimiser.zero_grad()
    (torch.logaddexp(own, others.logsumexp(1)) - own).mean().backward()
    optimiser.step()
print(1000 * (time.perf_counter() - began) / steps)
