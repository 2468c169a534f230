"""Watching a port train: finding its forward pass, and noting the weights before each step.

Every function of theirs is watched. The forward pass is the first that is given words of the
made-up data, can reach five arrays with the shapes of weights, and returns a score for each word.
"""

import ast
import builtins
import copy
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
from nnlm.checks.solutions.made_up_data import MadeUpData
from nnlm.checks.solutions.recordings import Record
from nnlm.checks.solutions.running import compiled
from nnlm.checks.solutions.training_log import TrainingLog
from nnlm.files.octave_arrays import WEIGHTS

EPOCHS = r"(?i)\w*epochs|\w+epoch"  # a parameter so named is given a small number
_SETTINGS = {"learning_rate": "(?i)lr|(learning_?)?rate|eta|alpha", "momentum": "(?i)momentum"}


class Watcher(ast.NodeTransformer):
    """As a transformer, it makes itself the decorator of every function in their source."""

    def __init__(self, folder: Path, data: MadeUpData, is_full_size: bool) -> None:
        self.folder = folder
        self.is_full_size = is_full_size
        self.log = TrainingLog()
        self.forward: Forward | None = None  # of the first training; until then, the latest seen
        self.forward_calls = 0
        self.has_read_data = False
        self.is_done = False  # with watching
        self._data = data
        self._forwards: dict[Callable[..., Any], Forward] = {}  # by their function
        self._is_searching = True  # for a forward pass, until this cell or file calls one
        self._is_trying = False
        self._latest: tuple[Forward, Call] | None = None
        data.when_read = self._data_was_read
        self.log.cases = data.sizes[0]
        self._take_over_the_process()

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.FunctionDef:
        self.generic_visit(node)
        if "jit" not in str(list(map(ast.unparse, node.decorator_list))):  # which reads the source
            node.decorator_list.append(ast.copy_location(ast.Name("__watched__", ast.Load()), node))
        return node

    def end_training(self) -> None:
        """A cell, a file or a call of ours is over."""
        self._note_end()
        self.log.next_training()
        if not self.log.has_trained:  # a demonstration, or an attempt that a later cell replaces
            self._forwards.clear()

    def _note_end(self) -> None:
        self._is_searching = True
        if self._latest:
            forward, call = self._latest
            self.log.note_end(forward.record(call))

    def _watched(self, function: Callable[..., Any]) -> Callable[..., Any]:
        epochs = [p for p in inspect.signature(function).parameters if re.fullmatch(EPOCHS, p)]

        @functools.wraps(function)
        def watched(*given: Any, **named: Any) -> Any:
            call = Call(function, given, named)
            if function.__name__ == "load_data" and not self.is_full_size:
                sizes = [value for value in (*given, *named.values()) if type(value) is int]
                if len(sizes) == 1 and 0 < sizes[0] <= 5000:  # it gets a few batches of their size
                    self._data.resize(material.small_sizes(sizes[0]))
            if self._is_trying or self.is_done:
                return call()
            if epochs:
                return self._train_briefly(call, epochs[0])
            if forward := self._forwards.get(inspect.unwrap(function)):
                return self._pass_forward(call, forward)
            return self._look_at(call) if self._is_searching else call()

        return watched

    def _train_briefly(self, call: Call, parameter: str) -> Any:
        bound = inspect.signature(call.function).bind(*call.given, **call.named)
        bound.arguments[parameter] = material.EPOCHS
        with self.log.asking_for(material.EPOCHS):
            result = call.function(*bound.args, **bound.kwargs)
            self.note_result(result)
        return result

    def note_result(self, result: Any) -> None:
        """Of a function that may have trained. Later code may change its arrays."""
        if self.log.is_under_way:
            self._note_end()
            if isinstance(result, dict):
                self.log.last["model"] = {key: copy.copy(value) for key, value in result.items()}
            arrays = arrays_in([result]).values()
            if {self.log.last[name].size for name in WEIGHTS} <= {array.size for array in arrays}:
                biases = [array.ravel() for array in arrays if array.size == len(material.WORDS)]
                self.log.last["returned"] = np.array(biases)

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
        if not self._is_searching:  # a function that this one called is it
            return None
        self._is_trying = True
        try:
            found = likeliest(readings(call, words, first_index))
        finally:
            self._is_trying = False
        if found:
            self._forwards[inspect.unwrap(call.function)] = found
            self._is_searching = False
            self.forward_calls += 1
            if not self.log.has_trained:
                self.forward = found
        return found

    def _pass_forward(self, call: Call, forward: Forward) -> Any:
        self._is_searching = False
        try:
            record = forward.record(call)
        except (KeyError, ValueError):  # such as one phrase, given as a list
            return call()
        if material.split_of(record["input_batch"]):
            self.forward_calls += 1
            self._latest = forward, call
            if not forward.is_replaced:
                record["own_states"] = True
            if self.log.is_first_call:
                record |= self._named_settings()
            self.log.note(record)
        result = call()  # even if it is replaced, it may set things that they rely on
        if not forward.is_replaced:
            return result
        states = steps.handed_states(record["input_batch"], [record[name] for name in WEIGHTS])
        return [state.T if forward.has_rows else state for state in states]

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

    def _data_was_read(self, cases: int) -> None:
        self.has_read_data = True
        self.log.cases = cases
        if nn := sys.modules.get("torch.nn"):  # a network may have no function of theirs
            nn.Sequential.forward = self._watched(inspect.unwrap(nn.Sequential.forward))

    def _take_over_the_process(self) -> None:
        """Their modules are watched too, and they stay in the copy."""
        source_to_code = SourceFileLoader.source_to_code

        def to_watched_code(loader: Any, data: bytes, path: str, *more: Any, **named: Any) -> Any:
            if Path(path).is_relative_to(self.folder):
                return compiled(data, path, [self])
            return source_to_code(loader, data, path, *more, **named)

        builtins.__watched__ = self._watched  # type: ignore[attr-defined]
        SourceFileLoader.source_to_code = to_watched_code  # type: ignore[method-assign, assignment]
        os.chdir = lambda path: None
