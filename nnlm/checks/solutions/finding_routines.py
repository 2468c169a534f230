"""Finding the course's routines in a Python program, and giving them their arguments."""

import inspect
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nnlm.checks.solutions import material
from nnlm.checks.solutions.evidence import Unfit
from nnlm.checks.solutions.loader import Watch, Watched, files_of, run_as_main
from nnlm.checks.solutions.notebooks import top_level_training
from nnlm.checks.solutions.program import Program
from nnlm.checks.solutions.stand_ins import FORWARD
from nnlm.checks.solutions.steps import COURSE_SETTINGS

_VALUES = {  # for a parameter with no default, by its name
    r"batch_?size|n": COURSE_SETTINGS["batchsize"],
    r"learning_?rate|lr|eta": COURSE_SETTINGS["learning_rate"],
    r"momentum": COURSE_SETTINGS["momentum"],
    r"num_?hid_?1": COURSE_SETTINGS["numhid1"],
    r"num_?hid_?2": COURSE_SETTINGS["numhid2"],
    r"init_wt": COURSE_SETTINGS["init_wt"],
    r"\w*(file|path)\w*": "data.mat",
}


@dataclass
class Routine:
    function: Callable[..., Any]
    owner: type | None = None  # the class, if it needs an instance
    epochs: int = 0  # how many it was asked for by name
    was_called: bool = False

    @property
    def parameters(self) -> list[inspect.Parameter]:
        return _parameters(self.function)[1 if self.owner else 0 :]

    def call(self, unnamed: int) -> Any:
        """`unnamed` is for a sole parameter whose name says nothing."""
        if len(parameters := self.parameters) == 1:
            named = self._values(parameters, unnamed)
        else:
            named = self._values(parameters)
        instance = [self.owner(**self._values(_parameters(self.owner)))] if self.owner else []
        self.was_called = True
        return self.function(*instance, **named)

    def settings(self) -> dict[str, float]:
        """The rate and the momentum that its source sets, once each and to a plain number."""
        try:
            source = re.sub("#.*", "", inspect.getsource(self.function))
        except OSError:
            return {}
        found = {}
        for name in ("learning_rate", "momentum"):
            plain = re.search(rf"(?m)^\s+{name} *= *(\d*\.?\d+(?:e-?\d+)?)[ ;]*$", source)
            if plain and len(re.findall(rf"\b{name} *[-+*/]?=", source)) == 1:
                found[name] = float(plain[1])
        return found

    def _values(self, parameters: list[inspect.Parameter], unnamed: int = 0) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for parameter in parameters:
            name = parameter.name
            if re.fullmatch(r"(n|num|max|number_of)?_?epochs?", name.lower()):
                values[name] = self.epochs = material.EPOCHS
            elif parameter.default is parameter.empty:
                known = (v for key, v in _VALUES.items() if re.fullmatch(key, name.lower()))
                values[name] = unnamed if unnamed and name == "n" else next(known, unnamed)
                if not values[name]:
                    raise Unfit(f"nnlm does not know what to give it for `{name}`.")
        return values


def find(program: Program, *names: str) -> Routine | None:
    """The first of these names that is a function or a method."""
    routines = list(_routines(program))
    return next((found for name in names for own, found in routines if own == name), None)


def trainers(
    program: Program, path: Path, wanted: Collection[str], watch: Watch
) -> Iterator[Routine]:
    """What may train, likeliest first: by its name, by its use of fprop, and the main program."""
    routines = {id(found.function): (name, found) for name, found in _routines(program)}.values()
    yield from (found for name, found in routines if name in ("train", "fit"))
    for name, found in routines:
        code = getattr(inspect.unwrap(found.function), "__code__", None)  # a built-in has none
        uses_fprop = code and set(FORWARD) & set(code.co_names)
        if uses_fprop and name not in ("train", "fit", *FORWARD, *material.QUERIES):
            yield found
    if path.suffix.lower() == ".ipynb":
        names = {"__name__": "__main__", "get_ipython": program.names.get("get_ipython")}
        watched = Watched(names, watch)
        if train := top_level_training(path, FORWARD, lambda code: exec(code, names, watched)):
            yield Routine(train)
        return
    for file in files_of(path, wanted):
        if re.search(r"(?m)__main__|^for |^(?!def )\w.*\(", file.read_text("latin-1")):
            yield Routine(_main_program(file, watch))


def _main_program(file: Path, watch: Watch) -> Callable[[], None]:
    return lambda: run_as_main(file, watch)


def _routines(program: Program) -> Iterator[tuple[str, Routine]]:
    theirs = {names.get("__name__") for names in (program.names, *program.modules)}
    for names in program.modules or [program.names]:
        for name, value in list(names.items()):
            if inspect.isfunction(value):
                yield name, Routine(value)
            elif inspect.isclass(value) and value.__module__ in theirs:
                for method, member in vars(value).items():
                    if isinstance(member, staticmethod):
                        yield method, Routine(member.__func__)
                    elif inspect.isfunction(member):
                        yield method, Routine(member, value)


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    parameters = inspect.signature(function).parameters.values()
    return [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
