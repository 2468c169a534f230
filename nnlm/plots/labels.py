"""Placing labels so that none covers another."""

import numpy as np


def spread_out(points: np.ndarray, sizes: np.ndarray, canvas: np.ndarray) -> np.ndarray:
    """(N, 2) centres for boxes of these sizes. Each takes the free spot nearest its point."""
    turn = np.arange(20_000)
    angle = turn * np.pi * (3 - np.sqrt(5))  # a sunflower: evenly spread, nearest first
    spiral = 3 * np.sqrt(turn)[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    centres = points.copy()
    for i, (point, size) in enumerate(zip(points, sizes, strict=True)):
        for offsets in np.split(spiral, 100):
            spots = np.clip(point + offsets, size / 2, canvas - size / 2)  # (S, 2)
            covers = (np.abs(spots[:, None] - centres[:i]) < (size + sizes[:i]) / 2).all(axis=2)
            if (free := ~covers.any(axis=1)).any():
                centres[i] = spots[free.argmax()]
                break
    return centres
