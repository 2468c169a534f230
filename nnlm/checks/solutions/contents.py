"""The arrays and numbers that a function of theirs can reach, wherever they keep them."""

import inspect
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from types import ModuleType
from typing import Any

import numpy as np

Place = tuple[Any, ...]  # the keys, indices and attributes that lead to a value

_MOST_VALUES, _MOST_ITEMS = 5000, 100  # a longer list is data, and not their weights


def contents(root: Any) -> Iterator[tuple[Place, Any]]:
    """Every value within `root`, the nearest first."""
    waiting: deque[tuple[Place, Any]] = deque([((), root)])
    seen: dict[int, Any] = {}  # which keeps each alive, and so its id unique
    while waiting and len(seen) < _MOST_VALUES:
        place, value = waiting.popleft()
        yield place, value
        if id(value) not in seen:
            seen[id(value)] = value
            parts = _parts(value)
            if value is root or len(parts) <= _MOST_ITEMS:
                waiting += (((*place, key), part) for key, part in parts.items())


def arrays_in(root: Any) -> dict[Place, np.ndarray]:
    """Each shares its memory with their array or tensor, so writing to it changes theirs."""
    arrays = {}
    for place, value in contents(root):
        if _is_tensor(value) and value.device.type == "cpu":
            value = value.detach().numpy()
        if isinstance(value, np.ndarray) and value.dtype.kind in "fiu":
            arrays[place] = np.asarray(value)
    return arrays


def _parts(value: Any) -> Mapping[Any, Any]:
    if isinstance(value, dict):
        return value
    if isinstance(value, list | tuple):
        return dict(enumerate(value[: _MOST_ITEMS + 1]))
    if inspect.isfunction(value):  # what it uses of its surroundings
        with suppress(ValueError, TypeError):  # a variable of its closure is not set yet
            used = inspect.getclosurevars(inspect.unwrap(value))
            return {**used.nonlocals, **used.globals}
    if inspect.isclass(value) or isinstance(value, ModuleType) or _is_tensor(value):
        return {}
    return getattr(value, "__dict__", {})


def _is_tensor(value: Any) -> bool:
    """Told by its type's name, so that PyTorch is never imported."""
    return "torch.Tensor" in (f"{kind.__module__}.{kind.__name__}" for kind in type(value).__mro__)
