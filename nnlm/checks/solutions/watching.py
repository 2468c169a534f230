"""Watching a port train: finding its forward pass, and noting the weights before each step.

Every function of theirs is watched. The forward pass is the first that is given words of the
made-up data, can reach five arrays with the shapes of weights, and returns a score for each word.
"""

import ast
import builtins
import functools
import inspect
import os
import re
import sys
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any

import numpy as np

from nnlm.checks.solutions import material, steps
from nnlm.checks.solutions.contents import Place, arrays_in, contents
from nnlm.checks.solutions.forward_pass import Call, Forward, likeliest, readings
from nnlm.checks.solutions.recordings import Record
from nnlm.checks.solutions.running import Enough, compiled
from nnlm.files.octave_arrays import WEIGHTS

EPOCHS = r"(?i)\w*epochs|\w+epoch"  # a parameter so named is given a small number
_SETTINGS = {"learning_rate": "(?i)lr|(learning_?)?rate|eta|alpha", "momentum": "(?i)momentum"}


class Watcher(ast.NodeTransformer):
    """As a transformer, it makes itself the decorator of every function in their source."""

    def __init__(self, folder: Path, is_full_size: bool) -> None:
        self.folder = folder
        self.is_full_size = is_full_size
        self._is_trying = False
        self.forward: Forward | None = None
        self.calls: list[Record] = []  # the words and weights of each forward pass
        self.steps = 0
        self.is_done = False
        self.training: Record = {"epochs": 0}  # what else is known of it, and how it ended
        self.write_data(material.PYTHON_BATCHSIZE)
        self._take_over_the_process()

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.FunctionDef:
        self.generic_visit(node)
        if "jit" not in str(list(map(ast.unparse, node.decorator_list))):  # which reads the source
            node.decorator_list.append(ast.copy_location(ast.Name("__watched__", ast.Load()), node))
        return node

    def write_data(self, batchsize: int) -> None:
        sizes = material.FULL_SIZES if self.is_full_size else material.small_sizes(batchsize)
        material.write_made_up_data(self.folder / "data.mat", sizes)
        if not self.is_done:
            self.training["cases"] = sizes[0]

    def _watched(self, function: Callable[..., Any]) -> Callable[..., Any]:
        epochs = [p for p in inspect.signature(function).parameters if re.fullmatch(EPOCHS, p)]

        @functools.wraps(function)
        def watched(*given: Any, **named: Any) -> Any:
            call = Call(function, given, named)
            if function.__name__ == "load_data":  # its file gets a few batches of their size
                sizes = [value for value in (*given, *named.values()) if type(value) is int]
                if len(sizes) == 1 and 0 < sizes[0] <= 5000:
                    self.write_data(sizes[0])
            if self._is_trying:
                return call()
            if epochs:
                return self._train_briefly(call, epochs[0])
            if not self.forward:
                return self._look_at(call)
            is_forward = function is inspect.unwrap(self.forward.call.function)
            return self._pass_forward(call, self.forward) if is_forward else call()

        return watched

    def _train_briefly(self, call: Call, parameter: str) -> Any:
        bound = inspect.signature(call.function).bind(*call.given, **call.named)
        bound.arguments[parameter] = material.EPOCHS
        if is_first := not (self.steps or self.is_done):
            self.training["epochs"] = 0 if self.is_full_size else material.EPOCHS  # if it is to end
        result = call.function(*bound.args, **bound.kwargs)
        if is_first and self.steps:
            self.training["result_1"] = result
            self.is_done = True
        elif is_first:
            self.training["epochs"] = 0
        return result

    def _look_at(self, call: Call) -> Any:
        """Make a call, and find out whether it is the forward pass."""
        shapes = [getattr(value, "shape", ()) for value in (*call.given, *call.named.values())]
        arrays = call.arrays if any(len(shape) == 2 and 3 in shape for shape in shapes) else {}
        firsts = {place: material.first_index_of(a) for place, a in arrays.items() if not place[1:]}
        batches = [(place, first) for place, first in firsts.items() if first is not None]
        if not batches:
            return call()
        before = [(array, array.copy()) for array in arrays.values()]
        try:
            result = call()
        except Exception:
            self._identify(call, *batches[0])
            raise
        has_scores = any(len(material.WORDS) in a.shape for a in arrays_in([result]).values())
        is_unchanged = all(np.array_equal(*pair, equal_nan=True) for pair in before)
        if has_scores and is_unchanged and (found := self._identify(call, *batches[0])):
            return self._pass_forward(call, found)
        return result

    def _identify(self, call: Call, words: Place, first_index: int) -> Forward | None:
        if self.forward:  # a function that this one called is it
            return None
        self._is_trying = True
        try:
            self.forward = likeliest(readings(call, words, first_index))
        finally:
            self._is_trying = False
        return self.forward

    def _pass_forward(self, call: Call, forward: Forward) -> Any:
        try:
            record = forward.record(call)
        except (KeyError, ValueError):  # such as one phrase, given as a list
            return call()
        if not self.is_done and material.split_of(record["input_batch"]):
            self._note(record if forward.is_replaced else record | {"own_states": True})
        result = call()  # even if it is replaced, it may set things that they rely on
        if not forward.is_replaced:
            return result
        states = steps.handed_states(record["input_batch"], [record[name] for name in WEIGHTS])
        return [state.T if forward.has_rows else state for state in states]

    def _note(self, record: Record) -> None:
        first, last = (self.calls[0], self.calls[-1]) if self.calls else (record, record)
        is_alike = all(record[name].shape == last[name].shape for name in WEIGHTS)
        changed = sum((record[n] != last[n]).sum() for n in WEIGHTS) if is_alike else np.inf
        if changed in (1, 2):  # no step, but a check of a gradient by finite differences
            self.calls.pop()
        elif changed:
            biases = [call["output_bias"].tobytes() for call in (record, first, last)]
            if biases[0] == biases[1] != biases[2]:
                raise Enough("it trains again")
            self.steps += 1
        self.calls.append(record if self.calls else record | self._named_settings())
        if self.steps == material.MOST_STEPS or len(self.calls) == material.MOST_CALLS:
            raise Enough("its training was stopped")

    def _named_settings(self) -> Record:
        """The rate and the momentum that their code names, if the nearest scope has just one."""
        frames = [info.frame for info in inspect.stack(0) if str(self.folder) in info.filename]
        found: dict[str, set[float]] = {}
        for scope in [*(frame.f_locals for frame in frames), frames[0].f_globals if frames else {}]:
            numbers = [(str(p[-1]), v) for p, v in contents(dict(scope)) if type(v) in (int, float)]
            for setting, pattern in _SETTINGS.items():
                if values := {value for name, value in numbers if re.fullmatch(pattern, name)}:
                    found.setdefault(setting, values)
        return {setting: min(values) for setting, values in found.items() if len(values) == 1}

    def _take_over_the_process(self) -> None:
        """Their modules are watched too, any data.mat is ours, and they stay in the copy."""
        import scipy.io

        source_to_code = SourceFileLoader.source_to_code
        loadmat = scipy.io.loadmat

        def to_watched_code(loader: Any, data: bytes, path: str, *more: Any, **named: Any) -> Any:
            if Path(path).is_relative_to(self.folder):
                return compiled(data, path, [self])
            return source_to_code(loader, data, path, *more, **named)

        def load_ours(file_name: Any, *given: Any, **named: Any) -> Any:
            if re.search(r"(?i)(^|[/\\])data(\.mat)?$", str(file_name)):
                file_name = self.folder / "data.mat"
                self.training["has_read_data"] = True
            if nn := sys.modules.get("torch.nn"):  # a network may have no function of theirs
                nn.Sequential.forward = self._watched(inspect.unwrap(nn.Sequential.forward))
            return loadmat(file_name, *given, **named)

        builtins.__watched__ = self._watched  # type: ignore[attr-defined]
        SourceFileLoader.source_to_code = to_watched_code  # type: ignore[method-assign, assignment]
        scipy.io.loadmat = scipy.io.matlab.loadmat = load_ours
        os.chdir = lambda path: None
