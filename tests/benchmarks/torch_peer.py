"""One epoch of the course's model as one would write it in PyTorch: torch_peer.py DATA DTYPE."""

import sys

import scipy.io
import torch
from torch import nn

torch.set_default_dtype(getattr(torch, sys.argv[2]))
data = scipy.io.loadmat(sys.argv[1], simplify_cells=True)["data"]
train, valid, test = (
    torch.tensor(data[name].T - 1).long() for name in ("trainData", "validData", "testData")
)
size = len(data["vocab"])
network = nn.Sequential(
    nn.Embedding(size, 50), nn.Flatten(), nn.Linear(150, 200), nn.Sigmoid(), nn.Linear(200, size)
)
for name, parameter in network.named_parameters():
    nn.init.normal_(parameter, std=0.0 if "bias" in name else 0.01)
optimiser = torch.optim.SGD(network.parameters(), lr=0.1, momentum=0.9)


def cross_entropy(ngrams):
    return nn.functional.cross_entropy(network(ngrams[:, :3]), ngrams[:, 3])


for number, batch in enumerate(train[: len(train) // 100 * 100].split(100), 1):
    optimiser.zero_grad()
    cross_entropy(batch).backward()
    optimiser.step()
    if number % 1000 == 0:
        with torch.no_grad():
            print(f"Validation CE {cross_entropy(valid):.3f}")
with torch.no_grad():
    print(
        f"Final Validation CE {cross_entropy(valid):.3f}\nFinal Test CE {cross_entropy(test):.3f}"
    )
