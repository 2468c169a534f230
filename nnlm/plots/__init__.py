"""Pictures as Matplotlib figures; an animation is a list of them. No display is needed."""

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
