"""The routines of a port that nnlm calls itself, and the arguments that it gives them."""

import inspect
import itertools
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from nnlm.checks.blame import Unfollowable
from nnlm.checks.solutions import material, steps, watching
from nnlm.checks.solutions.forward_pass import Call, Forward, readings
from nnlm.checks.solutions.ports import Layout
from nnlm.checks.solutions.stages import STATES, Case, sized_cases
from nnlm.files.octave_arrays import MATRICES, WEIGHTS

_VALUES = {  # for a parameter with no default, by its name in lower case and without _
    **{name.replace("_", ""): value for name, value in steps.COURSE_SETTINGS.items()},
    "lr|eta": steps.COURSE_SETTINGS["learning_rate"],
    r"\w*epochs?": material.EPOCHS,
    "vocabsize|v": len(material.WORDS),
    r"\w*(file|path)\w*": "data.mat",
}


class Routine(NamedTuple):
    name: str
    function: Callable[..., Any]
    owner: type | None = None  # the class, if it needs an instance

    @property
    def parameters(self) -> list[inspect.Parameter]:
        return _parameters(self.function)[1 if self.owner else 0 :]

    @property
    def takes_epochs(self) -> bool:
        return any(re.fullmatch(watching.EPOCHS, parameter.name) for parameter in self.parameters)

    def instance(self) -> list[Any]:
        """What comes before its own arguments."""
        return [self.owner(**_arguments(_parameters(self.owner)))] if self.owner else []

    def call(self, sole: int) -> Any:
        """`sole` is for a single parameter whose name says nothing."""
        usual = [sole] if len(self.parameters) == 1 else []
        return self.function(*self.instance(), **_arguments(self.parameters, *usual))


def routines_in(modules: Sequence[dict[str, Any]]) -> list[Routine]:
    """The functions among these globals, and the methods of their own classes."""
    theirs = {names.get("__name__") for names in modules}
    found = []
    for name, value in [item for names in modules for item in names.items()]:
        if inspect.isfunction(value):
            found.append(Routine(name, value))
        elif inspect.isclass(value) and value.__module__ in theirs:
            for method, member in vars(value).items():
                if isinstance(member, staticmethod):
                    found.append(Routine(method, member.__func__))
                elif inspect.isfunction(member):
                    found.append(Routine(method, member, value))
    return found


def made_up_calls(forward: Routine) -> Iterator[Forward]:
    """With no training to show how it is called: each usual layout, and each order of weights."""
    case = sized_cases(*material.COURSE_SIZES)[0]
    required = [p for p in forward.parameters if p.default is p.empty]
    orders = [(WEIGHTS[0], *rest) for rest in itertools.permutations(WEIGHTS[1:])]
    if len(required) not in (1, 1 + len(WEIGHTS)):
        raise Unfollowable(f"nnlm does not know what to give {forward.name}, and no training did.")
    instance = forward.instance()
    is_module = hasattr([*instance, None][0], "named_parameters")  # so they imported PyTorch
    for order in orders if required[1:] else [()]:
        for layout in itertools.starmap(Layout, itertools.product((0, 1), *[(False, True)] * 2)):
            words, *weights = layout.arguments(case, ["input_batch", *order])
            words = sys.modules["torch"].as_tensor(words) if is_module else words
            call = Call(forward.function, (*instance, words, *weights), {})
            yield from readings(call, (required[0].name,), layout.index_base)


def gradients_of(backprop: Routine, forward: Forward, case: Case) -> list[Any]:
    """Its five gradients in the course's order, as far as their sizes tell."""
    names = ("input_batch", "target_batch", *STATES, *MATRICES)
    if backprop.owner or len(backprop.parameters) != len(names):
        raise Unfollowable("it does not take the arguments of nnlm.course.backprop.")
    found = backprop.function(*Layout(forward.first_index, forward.has_rows).arguments(case, names))
    by_size = {np.size(g): g for g in found}
    sizes = [case[name].size for name in WEIGHTS]
    return [by_size[size] for size in sizes] if sorted(by_size) == sorted(sizes) else found


def answer_of(query: Routine, forward: Forward | None, vocab: Any) -> list[Any]:
    arguments = material.QUERIES[query.name]
    at = arguments.index("model")
    names = [parameter.name for parameter in query.parameters]
    if not forward or query.owner or "model" not in "".join(names[at : at + 1]):
        raise Unfollowable("it does not take the course's words and model.")
    model = _Model(vocab=vocab)
    for name, (place, is_turned) in zip(WEIGHTS, forward.weights, strict=True):
        weights = material.query_weights()[name]
        is_flat = forward.call.arrays[place].ndim == 1
        model[name] = weights.ravel() if is_flat else weights.T if is_turned else weights
    result = query.function(*arguments[:at], model, *arguments[at + 1 :])
    return [result, repr(result)]


class _Model(dict):
    """The course's `model` struct, for `model["vocab"]` and `model.vocab` alike."""

    def __missing__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise Unfollowable(f"it wants a model with the field {name}.")

    __getattr__ = dict.__getitem__


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    parameters = inspect.signature(function).parameters.values()
    return [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]


def _arguments(parameters: list[inspect.Parameter], *usual: int) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name in (p.name for p in parameters if p.default is p.empty):
        plain = name.lower().replace("_", "")
        known = [*(value for key, value in _VALUES.items() if re.fullmatch(key, plain)), *usual]
        if not known:
            raise Unfollowable(f"nnlm does not know what to give it for `{name}`.")
        values[name] = known[0]
    return values
