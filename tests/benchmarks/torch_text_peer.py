"""Steps of the same network in PyTorch: torch_text_peer.py TRAIN STEPS NOISE."""

import sys
import time

import torch
from torch import nn

from tests.benchmarks.peer_text import read_cases

train, _, counts = map(torch.tensor, read_cases(sys.argv[1], sys.argv[1]))
steps, K = int(sys.argv[2]), int(sys.argv[3])
q = counts**0.75 / (counts**0.75).sum()
log_kq, cumulative = (K * q).log(), q.cumsum(0)[:-1]
embedding, bias = nn.Embedding(len(q), 128), nn.Parameter((counts / counts.sum()).log())
nn.init.normal_(embedding.weight, std=0.1)
network = nn.Sequential(
    embedding,
    nn.Flatten(),
    nn.Dropout(0.15),
    nn.Linear(640, 512),
    nn.ReLU(),
    nn.Dropout(0.25),
    nn.Linear(512, 128, bias=False),
)
optimiser = torch.optim.AdamW([*network.parameters(), bias], 0.006, weight_decay=0.1, fused=True)

for number in range(2 * steps):
    if number == steps:  # the first half warms up
        began = time.perf_counter()
    cases = train[torch.randint(len(train), (512,))].long()
    x, targets = network(cases[:, :-1]), cases[:, -1]
    noise = torch.searchsorted(cumulative, (torch.arange(K) + torch.rand(1)) / K)
    own = (x * embedding(targets)).sum(1) + bias[targets] - log_kq[targets]
    others = x @ embedding(noise).T + bias[noise] - log_kq[noise]
    optimiser.zero_grad()
    (nn.functional.softplus(-own) + nn.functional.softplus(others).sum(1)).mean().backward()
    optimiser.step()
print(f"{1000 * (time.perf_counter() - began) / steps} ms a step")
