"""Running one Python file that is laid out like the course's folder, in a process of its own."""

import ast
import inspect
import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from nnlm import course
from nnlm.checks.blame import python_fault
from nnlm.checks.processes import ends_in_time
from nnlm.checks.solutions import material
from nnlm.checks.solutions.ports import Layout, as_array
from nnlm.checks.solutions.recordings import Recording, read_records, write_record
from nnlm.checks.solutions.stages import GRADIENTS, STATES, fprop_cases, octave_cases
from nnlm.checks.solutions.steps import handed_states
from nnlm.files.octave_arrays import WEIGHTS

_ARGUMENTS = ("input_batch", *WEIGHTS)


def run_python(path: Path, scratch: Path, seconds: float) -> Recording:
    material.write_material(scratch)
    (kept := scratch / "records").mkdir()
    command = [sys.executable, "-B", "-m", __name__, str(path.resolve()), str(kept)]
    in_time = ends_in_time(command, scratch, seconds)
    return Recording(read_records(kept), in_time)


class _Enough(BaseException):
    """Ends their training. Their `except Exception` does not catch it."""


class _Unfit(BaseException):
    """Their routine may be right, but is too unlike the course's to be tried."""


class _Model(dict):
    """The course's `model` struct, for `model["vocab"]` and `model.vocab` alike."""

    def __missing__(self, name: str) -> Any:
        raise _Unfit(f"it wants a model with the field {name}.")

    __getattr__ = dict.__getitem__


class _Runner:
    def __init__(self, path: Path, records: Path) -> None:
        self._path, self._records = path, records
        sys.modules["solution"] = module = ModuleType("solution")
        self._names = vars(module)
        self._layout: Layout | None = None  # as their train calls fprop
        self._vocab: Any = material.WORDS
        self._batches: list[Any] = []  # what their load_data gave
        self._calls = 0
        self._unset: dict[str | None, BaseException] = {}  # why a top-level name got no value

    def run(self) -> None:
        with self._stage("import"):
            self._define()
            write_record(self._records, "import", printed="")
        self._call("load_data", "load_data", [material.BATCHSIZE], self._keep_batches)
        with self._standing_in(self._recording_fprop):
            takes_epochs = inspect.signature(self._names.get("train", abs)).parameters
            self._call("train", "train", [material.EPOCHS] * bool(takes_epochs), lambda m: [m])
        layout = self._layout or self._guessed_layout()
        for number, case in enumerate(fprop_cases(), 1):
            self._call(f"fprop_{number}", "fprop", layout.arguments(case, _ARGUMENTS), list)
        if "train" not in self._names:
            names = ["input_batch", "target_batch", *STATES, *WEIGHTS[:3]]
            for number, case in enumerate(octave_cases(), 1):
                self._call(f"backprop_{number}", "backprop", layout.arguments(case, names), list)
        weights = layout.arguments(material.query_weights(), WEIGHTS)
        model = _Model(zip(WEIGHTS, weights, strict=True), vocab=self._vocab)
        with self._standing_in(lambda *given: _right_fprop(layout, *given)):
            for name, arguments in material.QUERIES.items():
                given = [model if value == "model" else value for value in arguments]
                self._call(name, name, given, lambda result: [result, repr(result)])

    def _define(self) -> None:
        """Run the file's statements, but not its main program, which would train for minutes."""
        sys.path.insert(0, str(self._path.parent))
        sys.argv[:] = [str(self._path)]
        self._names["__file__"] = str(Path(self._path.name).resolve())  # beside our data.mat
        tree = ast.parse(self._path.read_bytes(), str(self._path))
        starters = {"train"}  # and every function that leads to it
        functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
        for _ in functions:
            starters |= {node.name for node in functions if _calls_any(node, starters)}
        for node in tree.body:
            code = compile(ast.Module([node], []), str(self._path), "exec")
            if isinstance(node, ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef):
                exec(code, self._names)
            elif not _calls_any(node, starters):
                try:
                    exec(code, self._names)
                except (Exception, SystemExit) as error:  # such as a query of the untrained model
                    parts = (part for part in ast.walk(node) if isinstance(part, ast.Name))
                    self._unset |= {p.id: error for p in parts if isinstance(p.ctx, ast.Store)}

    def _call(
        self, stage: str, name: str, given: list[Any], unpack: Callable[[Any], Any] = lambda _: []
    ) -> None:
        if name not in self._names:
            write_record(self._records, stage, absent=True)
            return
        with self._stage(stage), redirect_stdout(_Head()) as printed, np.errstate(all="ignore"):
            results = unpack(self._names[name](*given))
            fields = {f"result_{i}": as_array(result) for i, result in enumerate(results, 1)}
            write_record(self._records, stage, printed=printed.getvalue(), **fields)

    @contextmanager
    def _stage(self, stage: str) -> Iterator[None]:
        write_record(self._records, "running", name=stage)
        try:
            yield
        except _Enough:
            write_record(self._records, stage, printed="")
        except _Unfit as reason:
            write_record(self._records, stage, unfit=str(reason))
        except (Exception, SystemExit) as error:
            cause = self._unset.get(error.name, error) if isinstance(error, NameError) else error
            write_record(self._records, stage, **python_fault(cause)._asdict())

    @contextmanager
    def _standing_in(self, fprop: Callable[..., Any]) -> Iterator[None]:
        """Their other routines get a right `fprop` and `load_data`, and so are judged alone."""
        their_fprop = self._names.get("fprop", fprop)

        def in_order(*given: Any, **named: Any) -> Any:
            return fprop(*inspect.signature(their_fprop).bind(*given, **named).args)

        ours = {"fprop": in_order, "load_data": self._right_batches}
        theirs = {name: self._names[name] for name in ours if name in self._names}
        self._names.update({name: ours[name] for name in theirs})
        self._their_load_data = theirs.get("load_data")
        yield
        self._names.update(theirs)

    def _keep_batches(self, results: Any) -> list[Any]:
        self._batches = list(results)
        self._vocab = self._batches[6] if len(self._batches) > 6 else self._vocab
        return self._batches[:6]

    def _right_batches(self, N: int, *more: Any, **named: Any) -> Any:
        """The right values, with the index base and the shapes that their own function has."""
        right = course.load_data(N, material.dataset())
        if len(self._batches) != len(right) or not self._their_load_data:
            return self._their_load_data(N, *more, **named) if self._their_load_data else right
        base = material.index_base(np.asarray(self._batches[2]))
        arrays = [array.astype(int) - 1 + base for array in right[:6]]
        arrays[:2] = (array[:, :, : material.BATCHES] for array in arrays[:2])
        for i in (1, 3, 5):
            arrays[i] = arrays[i] if np.ndim(self._batches[i]) == arrays[i].ndim else arrays[i][0]
        return [*arrays, self._vocab]

    def _recording_fprop(self, *given: Any) -> Any:
        arguments = [np.array(as_array(value)) for value in given]
        if len(arguments) != len(_ARGUMENTS) or len(arguments[0]) != 3:
            raise _Unfit("it calls fprop in another layout; use nnlm.testing.check_port.")
        base = material.index_base(arguments[0])
        self._layout = self._layout or Layout(base, flat_biases=arguments[4].ndim == 1)
        record: dict[str, Any] = dict(zip(_ARGUMENTS, arguments, strict=True))
        record["input_batch"] = arguments[0].astype(int) + 1 - base
        caller = sys._getframe(2)
        for name in ("learning_rate", "momentum", *GRADIENTS):
            record[name] = caller.f_locals.get(name, caller.f_globals.get(name))
        self._calls += 1
        write_record(self._records, f"call_{self._calls}", **record)
        if self._calls == material.CALLS:
            raise _Enough
        return _right_fprop(replace(self._layout, index_base=base), *arguments)

    def _guessed_layout(self) -> Layout:
        """With no train to show it: the one under which their fprop gets furthest."""
        case = octave_cases()[0]

        def right_states(layout: Layout) -> int:
            with suppress(Exception):
                states = zip(STATES, layout.states(self._names["fprop"], case), strict=True)
                return sum(np.allclose(state, case[name], atol=1e-4) for name, state in states)
            return -1

        layouts = [Layout(base, flat_biases=flat) for base in (1, 0) for flat in (False, True)]
        return max(layouts, key=right_states)


class _Head(io.StringIO):
    """Keeps only the start, since a loop could print without end."""

    def write(self, text: str) -> int:
        return super().write(text) if self.tell() < 100_000 else len(text)


def _right_fprop(layout: Layout, *given: Any) -> list[np.ndarray]:
    inputs, *weights = (np.asarray(value) for value in given)
    return list(handed_states(inputs + 1 - layout.index_base, weights))


def _calls_any(node: ast.AST, names: set[str]) -> bool:
    calls = (part.func for part in ast.walk(node) if isinstance(part, ast.Call))
    return any(isinstance(call, ast.Name) and call.id in names for call in calls)


if __name__ == "__main__":
    _Runner(Path(sys.argv[1]), Path(sys.argv[2])).run()
