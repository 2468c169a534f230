"""Running a module of PyTorch on a model's arrays, repeatably, and beside nnlm's own threads."""

import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from nnlm import Arrays, Gradients, NnlmError, Rows

Method = Callable[..., Tensor]  # of a plugin; it takes the module, and then tensors
Backward = Callable[[np.ndarray], tuple[np.ndarray, Gradients]]

_generator_lock = threading.RLock()  # all threads share PyTorch's one generator
_frames: dict[int, threading.local] = {}  # by the id of a model's array `sizes`


def frame_for(plugin: Any, prefix: str, arrays: Arrays, dtype: np.dtype) -> "Frame":
    """Each thread has a module of its own, for as long as the model lasts."""
    sizes = arrays[f"{prefix}.sizes"]
    if id(sizes) not in _frames:
        _frames.setdefault(id(sizes), threading.local())
        weakref.finalize(sizes, _frames.pop, id(sizes), None)
    own: dict[Any, Frame] = vars(_frames[id(sizes)])
    key = type(plugin), dtype.name
    if key not in own:
        own[key] = plugin._new_frame(sizes.copy(), np.random.default_rng(0))
        own[key].module.to(getattr(torch, dtype.name))
    return own[key].bound_to(arrays)


def built(build: Callable[..., Any], rng: np.random.Generator, *given: Any) -> Any:
    with _one_thread(), _seeded(rng):
        return build(*given)


class Frame:
    def __init__(self, plugin: object, prefix: str, sizes: np.ndarray, module: nn.Module) -> None:
        self._name = type(plugin).__name__
        self._prefix = prefix
        self._sizes = sizes  # from which the module is built again
        self._draws = False  # random numbers, in training
        self._bound: Arrays = {}
        if not isinstance(module, nn.Module):
            raise self._refusal(f"build must return an nn.Module, and not {module!r:.40}.")
        self.module = module
        for name, tensor in self._tensors().items():
            if nn.parameter.is_lazy(tensor) or not tensor.is_cpu or tensor.is_complex():
                raise self._refusal(f"{name} must be real numbers of a known shape, on the CPU.")
        module.to(torch.get_default_dtype())

    def _tensors(self) -> dict[str, Tensor]:
        named = [*self.module.named_parameters(), *self.module.named_buffers()]
        return {f"{self._prefix}.{name}": tensor for name, tensor in named}

    def _refusal(self, problem: str) -> NnlmError:
        return NnlmError(f"{self._name}: {problem}")

    def arrays(self) -> Arrays:
        tensors = {name: tensor.detach().numpy().copy() for name, tensor in self._tensors().items()}
        return tensors | {f"{self._prefix}.sizes": self._sizes}

    def bound_to(self, arrays: Arrays) -> "Frame":
        for name, tensor in self._tensors().items():
            if self._bound.get(name) is not arrays[name]:
                tensor.data = torch.from_numpy(arrays[name]).view(tensor.shape)
                self._bound[name] = arrays[name]
        return self

    def try_out(
        self, method: Method, given: list[Tensor], wanted: str, shape: tuple, is_training: bool
    ) -> Tensor:
        """Refuse what cannot work here, and find out whether it draws random numbers."""
        before = self.arrays()
        what = f"{method.__name__}, given {' and '.join(str(tuple(x.shape)) for x in given)},"
        with _one_thread(), _seeded(np.random.default_rng(0)):
            state = torch.get_rng_state()
            try:
                result = method(self.module.train(is_training), *(x.clone() for x in given))
            except (RuntimeError, TypeError) as error:
                raise self._refusal(f"{what} raised {type(error).__name__}: {error}") from error
            self._draws = not torch.equal(state, torch.get_rng_state())
        if (found := getattr(result, "shape", None)) != shape:
            got = f"a {type(result).__name__}" if found is None else f"shape {tuple(found)}"
            raise self._refusal(f"{what} must give {wanted} but gives {got}.")
        if _leaves_of(result) - set(self.module.parameters()):
            raise self._refusal(
                "it uses weights that its module does not hold, which would be neither trained "
                "nor saved. Keep every layer in the module, and a list of them in nn.ModuleList."
            )
        if self._draws and not is_training:
            raise self._refusal(f"{method.__name__} is random in eval mode too. Use nn.Dropout.")
        for name, after in self.arrays().items():
            if not np.array_equal(before.get(name, np.nan), after):
                raise self._refusal(
                    f"its module changes {name} as it runs, but only the trainer may change an "
                    "array. In place of batch normalisation, use nn.LayerNorm."
                )
        return result.detach()

    def predicted(self, method: Method, given: Sequence[np.ndarray]) -> np.ndarray:
        with _one_thread(), torch.no_grad():
            return method(self.module.eval(), *map(_tensor, given)).detach().numpy()

    def with_backward(
        self, method: Method, given: Sequence[np.ndarray], is_training: bool, rng: Any
    ) -> tuple[np.ndarray, Backward]:
        """The backward pass gives the derivative by the first input, and the arrays' gradients."""
        with _one_thread(), _seeded(rng) if self._draws and rng else nullcontext():
            first, *others = map(_tensor, given)
            # It may change its input in place, which a leaf of the graph does not allow.
            result = method(self.module.train(is_training), first.requires_grad_().clone(), *others)
        learned = {name: t for name, t in self._tensors().items() if t.requires_grad}

        def backward(d_result: np.ndarray) -> tuple[np.ndarray, Gradients]:
            with _one_thread():
                d_first, *found = torch.autograd.grad(
                    result, [first, *learned.values()], _tensor(d_result), allow_unused=True
                )
            named = zip(learned, found, strict=True)
            gradients = {name: _gradient(each) for name, each in named if each is not None}
            return np.zeros_like(given[0]) if d_first is None else d_first.numpy(), gradients

        return result.detach().numpy(), backward


def _leaves_of(result: Tensor) -> set[Tensor]:
    """The weights from which it was computed."""
    nodes = [result.grad_fn] if result.grad_fn else []
    seen = set(nodes)
    for node in nodes:
        earlier = {each for each, _ in node.next_functions if each} - seen
        seen |= earlier
        nodes += earlier
    return {node.variable for node in nodes if hasattr(node, "variable")}


def _tensor(array: np.ndarray) -> Tensor:
    """A copy. PyTorch wants indices of 64 bits."""
    return torch.from_numpy(np.array(array, np.int64 if array.dtype.kind == "i" else None))


def _gradient(tensor: Tensor) -> np.ndarray | Rows:
    if not tensor.is_sparse:
        return np.ascontiguousarray(tensor.numpy())
    rows = tensor.coalesce()
    return Rows(rows.indices()[0].numpy(), rows.values().numpy())


@contextmanager
def _seeded(rng: np.random.Generator) -> Iterator[None]:
    """The user's own stream of PyTorch's random numbers goes on afterwards."""
    with _generator_lock, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(rng.integers(2**63)))
        yield


@contextmanager
def _one_thread() -> Iterator[None]:
    """nnlm shares a batch among the cores. PyTorch's threads would fight that, and change bits."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.inference_mode(False):  # which turns gradients on too
            yield
    finally:
        torch.set_num_threads(threads)
