"""Which lines of a text are held out. They come from all over it, whatever the seed."""

import numpy as np

from nnlm.data.spool import Spool
from nnlm.rng import octave_rand

LONGEST_LINE = 1000  # pieces; a longer one counts as several lines
_PART_OF_A_LINE = 200
_FEWEST_LINES = 10
_BLOCK = 1 << 16


def held_out_lines(offsets: np.ndarray, share: float, splits: int) -> list[np.ndarray] | None:
    """For each split, (N, 2): where its lines start and stop. None if there are too few lines.

    Line s runs from `offsets[s]` to `offsets[s + 1]`. The text is cut into equal stretches, and
    the splits take turns to get one line from each. Its place in the stretch is drawn, so that
    a text in which every tenth line is alike gives no special sample.
    """
    offsets = _with_long_lines_cut(offsets)
    lines = len(offsets) - 1
    if lines < _FEWEST_LINES:
        return None
    stretches = splits * max(1, round(share * lines))
    edges = np.arange(stretches + 1) * lines // stretches
    places = octave_rand(0).random(stretches)  # the same in every release of NumPy
    chosen = edges[:-1] + (places * np.diff(edges)).astype(np.int64)
    ranges = np.column_stack([offsets[chosen], offsets[chosen + 1]])
    return [ranges[split::splits] for split in range(splits)]


def _with_long_lines_cut(offsets: np.ndarray) -> np.ndarray:
    with Spool(np.int64) as starts:
        for first in range(0, len(offsets) - 1, _BLOCK):
            block = offsets[first : first + _BLOCK + 1]
            lengths = np.diff(block)
            parts = np.where(lengths > LONGEST_LINE + 1, lengths // _PART_OF_A_LINE, 1)
            place_in_line = np.arange(parts.sum()) - np.repeat(np.cumsum(parts) - parts, parts)
            starts.append(np.repeat(block[:-1], parts) + place_in_line * _PART_OF_A_LINE)
        starts.append(np.array(offsets[-1:]))
        return starts.mapped()
