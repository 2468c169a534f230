"""Many runs at once: sweeps, and the assignment's quiz."""

from nnlm.experiments.quiz import run_quiz
from nnlm.experiments.sweep import run_sweep

__all__ = ["run_quiz", "run_sweep"]
