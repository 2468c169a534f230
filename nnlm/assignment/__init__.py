"""The assignment's five blanks: a starter to fill in, a checker, and training with the result.

The functions here are for a notebook. On the command line, use `nnlm assignment`.
"""

from nnlm.assignment.cells import check, check_all, train_with, with_bar
from nnlm.assignment.guidance import guide

__all__ = ["check", "check_all", "guide", "train_with", "with_bar"]
