"""Pictures of a model, as Matplotlib figures. An animation is a list of them, one an epoch.

In a notebook, a picture shows when it is the last value of a cell. `save` writes it to a file.
"""

from nnlm.plots.bars import neighbours_animation, next_word_bars
from nnlm.plots.curves import curves
from nnlm.plots.figures import save
from nnlm.plots.word_map import word_map, word_map_animation

__all__ = [
    "curves",
    "neighbours_animation",
    "next_word_bars",
    "save",
    "word_map",
    "word_map_animation",
]
