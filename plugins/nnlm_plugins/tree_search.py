"""How many words of a tree are likelier than a target, without scoring them all."""

import numpy as np

from nnlm import compiled


@compiled(nogil=True)
def ranks(
    children: np.ndarray,
    paths: np.ndarray,
    codes: np.ndarray,
    table: np.ndarray,
    biases: np.ndarray,
    hidden: np.ndarray,
    targets: np.ndarray,
    most: int,
) -> np.ndarray:
    """(B,), at most `most`. No word below a node is likelier than it, so most are passed over."""
    words = len(children) + 1
    found = np.zeros(len(targets), np.int64)
    nodes = np.empty(paths.shape[1] + 2, np.int64)  # a stack, with the likelier child on top
    reached = np.empty(len(nodes))  # their log probabilities

    def turns(inner: int, x: np.ndarray) -> tuple[float, float]:
        z = float(np.dot(table[inner], x) + biases[inner])
        first = min(z, 0.0) - np.log1p(np.exp(-abs(z)))
        return first, first - z

    for case, target in enumerate(targets):
        own = 0.0
        for depth, inner in enumerate(paths[target]):
            if inner >= 0:
                own += turns(inner, hidden[case])[codes[target, depth]]
        nodes[0] = 2 * words - 2
        reached[0] = 0
        waiting = 1
        while waiting and found[case] < most:
            waiting -= 1
            node = nodes[waiting]
            log_p = reached[waiting]
            if node < words:
                found[case] += log_p > own or (log_p == own and node < target)
            elif log_p >= own:
                both = turns(node - words, hidden[case])
                likelier = int(both[1] > both[0])
                for side in (1 - likelier, likelier):
                    nodes[waiting] = children[node - words, side]
                    reached[waiting] = log_p + both[side]
                    waiting += 1
    return found
