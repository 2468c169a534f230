"""The files that Octave and MATLAB save, as the same Python values whatever the format."""

from nnlm.matfile.detect import impostor, recognises
from nnlm.matfile.dispatch import read
from nnlm.matfile.mat5 import write
from nnlm.matfile.refusals import MatFileError
from nnlm.matfile.values import Skipped, Value

__all__ = ["MatFileError", "Skipped", "Value", "impostor", "read", "recognises", "write"]
