"""A module of PyTorch as an output layer or an architecture.

A plugin has no state, so its module is only a frame, whose tensors are views of the model's arrays.
B cases, n context words, embeddings of d numbers, H hidden units and V words.
"""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

import nnlm
from nnlm import EMBEDDINGS, Arrays, Gradients, NnlmError, option
from nnlm_plugins.torch_frame import Frame, built, frame_for


def _start_option(default: str) -> Any:
    help = (
        "own keeps the module's starting weights; drawn starts it as our layers start, with "
        "matrices at the architecture's init_wt, and biases of zero"
    )
    return option(default, help, choices=("own", "drawn"), kw_only=True)


@dataclass(frozen=True)
class _Started:
    start: str = _start_option("drawn")


@dataclass(frozen=True)
class TorchLayer(_Started, nnlm.DropsInTraining):
    """Subclass this, and write `build`. The arrays are named `layer.` and then as in the module."""

    start: str = _start_option("own")  # unlike the plain value, so that a sweep's table shows it

    def build(self, hidden_size: int, counts: Tensor) -> nn.Module:
        """A new module. `counts` is (V,): how often each word is a target."""
        raise NnlmError(f"{type(self).__name__} needs a method build(self, hidden_size, counts).")

    def logits(self, module: Any, hidden: Tensor) -> Tensor:
        """(B, V) from (B, H). Log probabilities will do too."""
        return module(hidden)

    def loss(self, module: Any, hidden: Tensor, targets: Tensor) -> Tensor:
        """(B,): each case's loss."""
        return nn.functional.cross_entropy(self.logits(module, hidden), targets, reduction="none")

    @property
    def loss_is_cross_entropy(self) -> bool:
        return type(self).loss is TorchLayer.loss

    def initialise(self, spec: nnlm.OutputSpec) -> Arrays:
        if len(inspect.signature(self.forward).parameters) != 4:
            raise NnlmError(
                f"{type(self).__name__}.forward is nnlm's. Put yours in the module, or call it "
                "logits(self, module, hidden)."
            )
        frame = self._new_frame(np.array([spec.hidden_size, *spec.counts]), spec.rng)
        arrays = frame.arrays()
        for name, weights in frame.module.named_parameters() if self.start == "drawn" else ():
            if weights.ndim == 2:
                arrays[f"layer.{name}"] = spec.draw(*weights.shape[::-1]).T  # as the softmax's
            elif name.endswith("bias"):
                arrays[f"layer.{name}"] = np.zeros(weights.shape)
        return arrays

    def training_forward(self, arrays: Arrays, hidden: Any, targets: Any, rng: Any) -> Any:
        return self.in_training(rng).forward(arrays, hidden, targets, rng)

    def forward(
        self, arrays: Arrays, hidden: np.ndarray, targets: np.ndarray, rng: np.random.Generator
    ) -> tuple[float, nnlm.OutputBackward]:
        frame = frame_for(self, "layer", arrays, hidden.dtype)
        is_training = self.training_rng is not None
        losses, backward = frame.with_backward(self.loss, [hidden, targets], is_training, rng)
        return float(losses.sum()), lambda: backward(np.ones_like(losses))

    def log_probs(self, arrays: Arrays, hidden: np.ndarray) -> np.ndarray:
        frame = frame_for(self, "layer", arrays, hidden.dtype)
        return frame.predicted(lambda *given: self.logits(*given).log_softmax(1), [hidden])

    def _new_frame(self, sizes: np.ndarray, rng: np.random.Generator) -> Frame:
        hidden_size, *counts = sizes.tolist()
        frame = Frame(
            self, "layer", sizes, built(self.build, rng, hidden_size, torch.tensor(counts))
        )
        hidden = torch.linspace(-1, 1, 2 * hidden_size).reshape(2, -1)
        if getattr(self, "log_probs", None):
            logits = frame.try_out(self.logits, [hidden], "(B, V),", (2, len(counts)), False)
            if logits.min() >= 0 and torch.allclose(logits.sum(1), torch.ones(2)):
                name = type(self).__name__
                raise NnlmError(f"{name} gives probabilities, not logits. Leave out its softmax.")
        targets = torch.tensor([0, len(counts) - 1])
        advice = '(B,), as with reduction="none",'
        frame.try_out(self.loss, [hidden, targets], advice, (2,), is_training=True)
        return frame


@dataclass(frozen=True)
class TorchArchitecture(nnlm.DropsInTraining):
    """Subclass this, and write `build`. The module gets the context's embeddings, not indices."""

    numhid1: int = option(224, "the length of a word's vector", at_least=1, role="size")
    numhid2: int = option(384, "the length of the module's result", at_least=1, role="size")
    context: int = option(
        3, "how many words predict the next", at_least=1, at_most=100, role="size"
    )
    init_wt: float = option(0.05, "the scale of the weights outside the module", at_least=0)

    output_bias: ClassVar[bool] = True

    def build(self) -> nn.Module:
        """A new module."""
        raise NnlmError(f"{type(self).__name__} needs a method build(self).")

    def hidden(self, module: Any, vectors: Tensor) -> Tensor:
        """(B, H) from (B, n, d), with the oldest word first."""
        return module(vectors)

    @property
    def context_size(self) -> int:
        return self.context

    @property
    def hidden_size(self) -> int:
        return self.numhid2

    @property
    def word_axes(self) -> Mapping[str, int | None]:
        """Nothing in the module belongs to a word, so it is kept when the vocabulary grows."""
        return dict.fromkeys(self._new_frame(np.zeros(1, int), np.random.default_rng(0)).arrays())

    def initialise(self, vocab_size: int, randn: nnlm.Draw, rng: np.random.Generator) -> Arrays:
        frame = self._new_frame(np.array([self.numhid1, self.numhid2]), rng)
        return {EMBEDDINGS: self.init_wt * randn(vocab_size, self.numhid1), **frame.arrays()}

    def examples(self, corpus: nnlm.Corpus, counts: np.ndarray, rng: Any) -> nnlm.Examples:
        ngrams = corpus.ngrams(self.context + 1)
        return nnlm.Examples(ngrams[:, :-1], ngrams[:, -1])

    def training_forward(self, arrays: Arrays, contexts: np.ndarray, rng: Any) -> Any:
        return self.in_training(rng).forward(arrays, contexts)

    def forward(
        self, arrays: Arrays, contexts: np.ndarray
    ) -> tuple[np.ndarray, nnlm.ArchitectureBackward]:
        vectors = arrays[EMBEDDINGS][contexts]  # (B, n, d)
        frame = frame_for(self, "arch", arrays, vectors.dtype)
        rng = self.training_rng
        hidden, through_module = frame.with_backward(self.hidden, [vectors], rng is not None, rng)

        def backward(d_hidden: np.ndarray) -> Gradients:
            d_vectors, gradients = through_module(d_hidden)
            rows = nnlm.Rows(contexts.ravel(), d_vectors.reshape(contexts.size, -1))
            return {EMBEDDINGS: rows, **gradients}

        return hidden, backward

    def _new_frame(self, sizes: np.ndarray, rng: np.random.Generator) -> Frame:
        frame = Frame(self, "arch", sizes, built(self.build, rng))
        vectors = torch.ones(2, self.context, self.numhid1).cumsum(0)
        for is_training in (False, True):
            frame.try_out(self.hidden, [vectors], "(B, numhid2),", (2, self.numhid2), is_training)
        return frame
