"""Word-embedding models to learn from, check and extend.

This is the ordinary Python API: 0-based, quiet, and it returns values. `nnlm.course` has Octave's
names, `nnlm.plots` the pictures, and `nnlm.testing` the checks for plugin authors.
"""

import importlib
from typing import TYPE_CHECKING, Any

from nnlm.api.hooks import hookimpl
from nnlm.api.loading import load
from nnlm.api.plugin_files import load_plugins
from nnlm.api.presets import Preset
from nnlm.api.training import train
from nnlm.compiling import compiled, is_compiled_step
from nnlm.cores import spread
from nnlm.data.corpus import Corpus, Examples
from nnlm.data.dataset import Dataset
from nnlm.data.fetching import fetch
from nnlm.data.preparation import prepare
from nnlm.data.sources import DataSource, load_dataset
from nnlm.data.vocabulary import Vocabulary
from nnlm.errors import CompilerOffError, DivergedError, NnlmError, UnknownWordError
from nnlm.model.first_guess import FirstGuess
from nnlm.model.gradients import Gradients, Rows
from nnlm.model.history import History
from nnlm.model.maths import log_softmax, logistic, softmax
from nnlm.model.model import Model
from nnlm.model.network import Network
from nnlm.model.ngram import NGram
from nnlm.model.primitives import matmul
from nnlm.model.protocols import (
    EMBEDDINGS,
    Architecture,
    ArchitectureBackward,
    Arrays,
    Draw,
    OutputBackward,
    OutputLayer,
    OutputSpec,
)
from nnlm.model.softmax import Softmax
from nnlm.model.tying import Tieable
from nnlm.model.units import DropsInTraining, activate, dropout
from nnlm.model.vectors import Vectors
from nnlm.options import option
from nnlm.queries.evaluation import evaluate
from nnlm.queries.line_scores import score
from nnlm.queries.neighbours import analogy, distance, nearest
from nnlm.queries.next_word import generate, predict
from nnlm.queries.vector_scores import evaluate_analogies, evaluate_pairs
from nnlm.training.batch_trainer import BatchTrainer
from nnlm.training.protocol import Job, Step, Trainer
from nnlm.training.run import Interrupted, Listener, Run
from nnlm.training.settings import Settings

if TYPE_CHECKING:
    from nnlm import assignment, course, experiments, loop, plots, testing  # noqa: F401

_SUBMODULES = ("assignment", "course", "experiments", "loop", "plots", "testing")

__all__ = [
    "EMBEDDINGS",
    "Architecture",
    "ArchitectureBackward",
    "Arrays",
    "BatchTrainer",
    "CompilerOffError",
    "Corpus",
    "DataSource",
    "Dataset",
    "DivergedError",
    "Draw",
    "DropsInTraining",
    "Examples",
    "FirstGuess",
    "Gradients",
    "History",
    "Interrupted",
    "Job",
    "Listener",
    "Model",
    "NGram",
    "Network",
    "NnlmError",
    "OutputBackward",
    "OutputLayer",
    "OutputSpec",
    "Preset",
    "Rows",
    "Run",
    "Settings",
    "Softmax",
    "Step",
    "Tieable",
    "Trainer",
    "UnknownWordError",
    "Vectors",
    "Vocabulary",
    "activate",
    "analogy",
    "compiled",
    "distance",
    "dropout",
    "evaluate",
    "evaluate_analogies",
    "evaluate_pairs",
    "fetch",
    "generate",
    "hookimpl",
    "is_compiled_step",
    "load",
    "load_dataset",
    "load_plugins",
    "log_softmax",
    "logistic",
    "matmul",
    "nearest",
    "option",
    "predict",
    "prepare",
    "score",
    "softmax",
    "spread",
    "train",
]


def __getattr__(name: str) -> Any:
    """`nnlm.plots` and the like are imported on first use, so that `import nnlm` stays quick."""
    if name in _SUBMODULES:
        return importlib.import_module(f"nnlm.{name}")
    raise AttributeError(f"module 'nnlm' has no attribute '{name}'")


def __dir__() -> list[str]:
    return sorted({*__all__, *_SUBMODULES})
