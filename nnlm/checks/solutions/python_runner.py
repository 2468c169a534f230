"""Running a Python port on a copy, in a process of its own, and recording each stage."""

import inspect
import io
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np

from nnlm.checks.processes import ends_in_time
from nnlm.checks.solutions import material, toronto
from nnlm.checks.solutions.calls import Call, guessed_call, states_left_by
from nnlm.checks.solutions.evidence import Unfit, record_of, syntax_record
from nnlm.checks.solutions.finding_routines import Routine, find, trainers
from nnlm.checks.solutions.loader import load_program
from nnlm.checks.solutions.ports import as_array
from nnlm.checks.solutions.recordings import Record, Recording, read_records, write_record
from nnlm.checks.solutions.stages import STATES, Case, fprop_cases, octave_cases, sized_cases
from nnlm.checks.solutions.stand_ins import FORWARD, Enough, StandIns
from nnlm.checks.solutions.working_copy import copy_folder
from nnlm.errors import NnlmError
from nnlm.files.octave_arrays import MATRICES, WEIGHTS

WANTED = ("fprop", "backprop", "load_data", "train", "Model", *material.QUERIES)
_BACKPROP_ARGUMENTS = ("input_batch", "target_batch", *STATES, *MATRICES)


def run_python(path: Path, scratch: Path, seconds: float) -> Recording:
    folder, records = scratch / "above" / "own", scratch / "records"  # so `..` is inside too
    copy_folder(path, folder)
    records.mkdir()
    target = folder if path.is_dir() else folder / path.name
    # With -P, a file of theirs such as random.py cannot replace a module that nnlm imports.
    command = [sys.executable, "-B", "-P", "-m", __name__, str(target), str(records)]
    in_time = ends_in_time(command, folder, seconds)
    return Recording(read_records(records), in_time)


class _Runner:
    def __init__(self, path: Path, records: Path) -> None:
        self._path, self._records = path, records
        write_record(records, "running", name="import")
        self._ours = StandIns(Path.cwd() / "data.mat")
        self._vocab: Any = material.WORDS  # as their own code holds it, once that is known
        sys.argv[:] = [str(path)]
        np.random.seed(0)  # noqa: NPY002 (the generator that their code is likely to use)
        wanted = () if path.suffix.lower() == ".ipynb" else WANTED  # with none, every function
        self._program = load_program(path, wanted, self._ours.watch)
        for name, value in list(self._program.names.items()):  # a notebook's are not yet watched
            self._program.names[name] = self._ours.watch(name, value)

    def run(self) -> None:
        fprop = find(self._program, *FORWARD)
        is_toronto = toronto.is_edition(self._program.names)
        if failed := syntax_record(self._program, WANTED if fprop or is_toronto else None):
            write_record(self._records, "import", **failed)
        elif is_toronto:
            write_record(self._records, "import", printed="")
            self._toronto()
        elif fprop:
            write_record(self._records, "import", printed="")
            self._course(fprop)
        else:
            write_record(self._records, "import", unfit="it has no function named fprop.")

    def _toronto(self) -> None:
        names = self._program.names
        for stage in ("load_data", "train", *material.QUERIES):  # all supplied, with no blank
            write_record(self._records, stage, absent=True)
        for number, case in enumerate(fprop_cases(), 1):
            forward = self._stage(f"fprop_{number}", False, toronto.states, names, case)
        for number, case in enumerate(octave_cases(), 1):
            self._stage(f"backprop_{number}", "result_1" in forward, toronto.gradients, names, case)

    def _course(self, fprop: Routine) -> None:
        self._load_data()
        has_trained = self._train()
        try:
            call = self._ours.call or guessed_call(fprop.function, fprop.owner)
        except Unfit as reason:
            write_record(self._records, "fprop_1", unfit=str(self._ours.unfit or reason))
            call = None
        if call:
            self._fprop(call)
            if not has_trained:
                self._backprop(call)
        self._ours.answer_queries(call)
        for name in material.QUERIES:
            if routine := find(self._program, name):
                self._stage(name, False, self._query, routine, call)
            else:
                write_record(self._records, name, absent=True)

    def _load_data(self) -> None:
        if not (routine := find(self._program, "load_data")):
            write_record(self._records, "load_data", absent=True)
            return

        def batches() -> list[Any]:
            results = routine.call(unnamed=material.PYTHON_BATCHSIZE)
            if not isinstance(results, tuple | list) or len(results) != 7:
                return []
            self._vocab = results[6]
            return list(results)

        self._stage("load_data", False, batches)

    def _train(self) -> bool:
        """Try each way to start their training, until one moves the weights."""
        write_record(self._records, "running", name="train")
        tried: list[tuple[Record, list[Record]]] = []
        for routine in trainers(self._program, self._path, WANTED, self._ours.watch):
            for is_full_size in (False, True):  # their code may fix the number of cases
                self._ours.start_recording(is_full_size)
                record = self._outcome(lambda: bool(self._ours.calls), self._trained, routine)
                record |= {"epochs": routine.epochs, "cases": self._ours.cases}
                settings = routine.settings()
                calls = [call | settings for call in self._ours.calls]
                tried.append((record, calls))
                if self._ours.steps and "error" not in record:
                    tried = tried[-1:]
                    break
                if not (routine.was_called and ("error" in record or not calls)):
                    break
            if self._ours.steps:
                break
        record, calls = max(tried, key=lambda one: bool(one[1]), default=({"absent": True}, []))
        if not calls and not find(self._program, "train", "fit"):
            record = {"absent": True} if find(self._program, "backprop") else record
        for number, call in enumerate(calls, 1):
            write_record(self._records, f"call_{number}", **call)
        write_record(self._records, "train", **record)
        self._ours.stop_recording()
        return bool(calls)

    def _trained(self, routine: Routine) -> list[Any]:
        model = routine.call(unnamed=material.EPOCHS)
        if isinstance(model, dict):
            self._vocab = model.get("vocab", self._vocab)
        return [model]

    def _fprop(self, call: Call) -> None:
        write_record(self._records, "sizes", sizes=np.array(call.sizes))
        for number, case in enumerate(sized_cases(*call.sizes), 1):
            record = self._stage(f"fprop_{number}", call is self._ours.call, call.states, case)
            if "error" in record:
                record |= states_left_by(record["error"], case)
                write_record(self._records, f"fprop_{number}", **record)

    def _backprop(self, call: Call) -> None:
        """A file with no training may still have `backprop`, as `nnlm.course` does."""
        routine = find(self._program, "backprop")
        if routine and len(routine.parameters) == len(_BACKPROP_ARGUMENTS) and not routine.owner:
            for number, case in enumerate(sized_cases(*call.sizes)[:-1], 1):
                given = call.layout.arguments(case, _BACKPROP_ARGUMENTS)
                self._stage(f"backprop_{number}", False, _in_order, routine.function, given, case)

    def _query(self, routine: Routine, call: Call | None) -> list[Any]:
        arguments = material.QUERIES[routine.function.__name__]
        names = list(inspect.signature(routine.function).parameters)
        at = arguments.index("model")
        if not call or routine.owner or not names[at:] or "model" not in names[at]:
            raise Unfit("it does not take the course's words and model.")
        weights = call.weights(material.query_weights())
        model = _Model(zip(WEIGHTS, weights, strict=True), vocab=self._vocab)
        result = routine.function(*arguments[:at], model, *arguments[at + 1 :])
        return [result, repr(result)]

    def _stage(self, stage: str, is_valid: bool, run: Callable[..., Any], *given: Any) -> Record:
        write_record(self._records, "running", name=stage)
        record = self._outcome(lambda: is_valid, run, *given)
        write_record(self._records, stage, **record)
        return record

    def _outcome(
        self, is_valid: Callable[[], bool], run: Callable[..., Any], *given: Any
    ) -> Record:
        """`is_valid` says afterwards whether their routine is known to have got what it expects."""
        try:
            with redirect_stdout(_Head()) as printed, np.errstate(all="ignore"):
                results = [as_array(result) for result in run(*given)]
        except Enough:
            return {"stopped": True}
        except Unfit as reason:
            return {"unfit": str(reason)}
        except (Exception, SystemExit) as error:
            return record_of(error, self._program, is_valid()) | {"error": error}
        fields = {f"result_{i}": result for i, result in enumerate(results, 1)}
        return fields | {"printed": printed.getvalue()}


def _in_order(backprop: Callable[..., Any], given: list[Any], case: Case) -> Any:
    """Its gradients, unless they are all there but in an order of its own."""
    gradients = backprop(*given)
    sizes, right = [np.size(g) for g in gradients], [case[name].size for name in WEIGHTS]
    if len(sizes) != len(right) or (sizes != right and sorted(sizes) == sorted(right)):
        raise Unfit("it does not return the five gradients in the course's order.")
    return gradients


class _Model(dict):
    """The course's `model` struct, for `model["vocab"]` and `model.vocab` alike."""

    def __missing__(self, name: str) -> Any:
        raise Unfit(f"it wants a model with the field {name}.")

    __getattr__ = dict.__getitem__


class _Head(io.StringIO):
    """Keeps only the start, since a loop could print without end."""

    def write(self, text: str) -> int:
        return super().write(text) if self.tell() < 100_000 else len(text)


if __name__ == "__main__":
    their_path, records_folder = map(Path, sys.argv[1:])
    try:
        _Runner(their_path, records_folder).run()
    except NnlmError as refusal:
        said = str(refusal).replace(str(their_path), "it")
        write_record(records_folder, "import", unfit=said)
    except Exception as error:  # theirs are caught stage by stage, so this one is nnlm's
        write_record(records_folder, "import", unfit=f"nnlm itself failed on it: {error!r}.")
