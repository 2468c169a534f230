"""Each thread's own copies of the busiest rows of a tree.

Every path starts at the root, so threads that shared those rows would spend their time passing
them from core to core. The copies are averaged whenever the threads meet.
"""

import numpy as np

_BUSY_NODES = 256


class Lanes:
    """The copies are spare rows at the end of the output table."""

    def __init__(self, paths: np.ndarray, counts: np.ndarray, threads: int) -> None:
        nodes = max(len(paths) - 1, 0)
        self._busy = np.empty(0, np.intp)
        if threads > 1 and nodes:
            visits = np.bincount(paths.ravel() + 1, np.repeat(counts, paths.shape[1]), nodes + 1)
            self._busy = np.argsort(-visits[1:], kind="stable")[:_BUSY_NODES]
        self.spare_rows = threads * len(self._busy)
        self._copies = nodes + np.arange(self.spare_rows).reshape(threads, len(self._busy))
        self.places = np.tile(np.arange(nodes, dtype=np.uint32), (threads, 1))  # of each node's row
        self.places[:, self._busy] = self._copies

    def hand_out(self, table: np.ndarray) -> None:
        table[self._copies] = table[self._busy]

    def average(self, table: np.ndarray) -> None:
        table[self._busy] = table[self._copies].mean(axis=0)
