"""The assignment's two parts: starters to fill in, a checker, and training with the result.

The functions here are for a notebook. On the command line, use `nnlm assignment`.
"""

from nnlm.assignment.cells import check, check_all, train_with, with_bar
from nnlm.assignment.guidance import guide
from nnlm.assignment.pictures import draw_step_times, draw_tree

__all__ = ["check", "check_all", "draw_step_times", "draw_tree", "guide", "train_with", "with_bar"]
