"""Checks for your own port of the course's network, or your plugin, in pytest or a notebook."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from nnlm.checks.dumps import Dumps
from nnlm.checks.plugins.conformance import run_checks
from nnlm.checks.plugins.trial import Outcome
from nnlm.checks.plugins.twin import compare_with_twin
from nnlm.checks.solutions.ports import Layout, PortError, check_fprop, check_gradients
from nnlm.checks.solutions.torch_module import check_module
from nnlm.course import randn
from nnlm.display import Displayed, Table
from nnlm.errors import NnlmError
from nnlm.files.reading import PathLike
from nnlm.options import checked, one_of
from nnlm.rng import checked_seed, octave_rand
from nnlm.training.progress import is_in_notebook

__all__ = ["Dump", "check_plugin", "check_port", "octave_dumps", "rand", "randn"]


def check_port(
    fprop: Callable[..., Any] | None = None,
    backprop: Callable[..., Any] | None = None,
    *,
    gradients: Callable[..., Any] | None = None,
    index_base: int = 1,
    cases: str = "columns",
    dtype: Any = "float64",
) -> None:
    """Raise AssertionError, naming the first wrong quantity, unless a port matches Octave.

    fprop: an `nn.Module` of PyTorch, which needs no other argument; or, like `backprop`, a function
        with the signature of `nnlm.course`'s. Its output may be logits or log probabilities.
    gradients: `f(input_batch, target_batch, E, W1, W2, b1, b2) -> dE, dW1, dW2, db1, db2`, for
        autograd. Give any of the three functions.
    index_base: the index of the first word, 1 as in Octave or 0.
    cases: "columns" as in Octave, or "rows". With rows, batches and states are transposed, and
        targets and biases are flat. The weight matrices keep their shapes.
    dtype: of the arrays that the functions are given. Results in float32 get a wider tolerance.
    """
    __tracebackhide__ = True
    functions = {"fprop": fprop, "backprop": backprop, "gradients": gradients}
    if all(function is None for function in functions.values()):
        raise NnlmError("check_port needs fprop, backprop or gradients.")
    rows = one_of("cases", cases, ("columns", "rows")) == "rows"
    layout = Layout(
        checked("index_base", index_base, "int", at_least=0, at_most=1),
        rows,
        flat_biases=rows,
        dtype=one_of("dtype", getattr(dtype, "__name__", dtype), ("float64", "float32")),
        may_give_logits=True,
    )
    for name, function in functions.items():
        try:
            if function is None:
                continue
            if isinstance(function, type):
                raise NnlmError(f"check_port takes an instance, such as {function.__name__}().")
            if hasattr(function, "named_parameters"):
                findings = check_module(function)
            elif name == "fprop":
                findings = check_fprop(function, layout)
            else:
                findings = check_gradients(function, layout, name)
        except PortError as error:
            raise AssertionError(str(error)) from error.__cause__
        if wrong := [finding for finding in findings if finding.is_wrong]:
            others = ", ".join(finding.quantity for finding in wrong[1:])
            raise AssertionError(f"{wrong[0]}{others and f' Also wrong: {others}.'}")


def check_plugin(plugin: object, *, octave: PathLike | None = None, **options: Any) -> None:
    """Raise AssertionError unless a plugin (a name, class or instance) passes every check.

    These are the checks of `nnlm plugins check`. `options` are those of `nnlm.train`, and
    `octave` is a .m file with an output layer's twin, to compare it with. A warning names any
    check that could not be run. A notebook also shows the table of all the checks.
    """
    __tracebackhide__ = True
    outcomes = list(run_checks(plugin, **options))
    if is_in_notebook():
        from IPython.display import display

        display(_Checks(outcomes))
    failed = [str(outcome) for outcome in outcomes if outcome.verdict == "FAIL"]
    unchecked = [str(outcome) for outcome in outcomes if outcome.verdict == "not checked"]
    if unchecked and not failed:
        warnings.warn("\n".join(["Not checked:", *unchecked]), stacklevel=2)
    if octave is not None:
        failed += [str(f) for f in compare_with_twin(plugin, octave, **options) if f.is_wrong]
    if failed:
        raise _FailedChecks("\n".join(failed))


class _FailedChecks(AssertionError):
    def _render_traceback_(self) -> list[str]:
        """IPython shows these lines in place of a traceback, which would only lead here."""
        return [str(self)]


class _Checks(Displayed):
    def __init__(self, outcomes: list[Outcome]) -> None:
        self._rows = [[each.verdict, each.check, each.reason] for each in outcomes]

    def _tables(self) -> list[Table]:
        return [Table(["verdict", "check", "remark"], self._rows, text_columns=3)]


class Dump(dict[str, Any]):
    """One run of the course's network in Octave, stage by stage. docs/ports.md has its keys."""

    def __init__(self, name: str, stages: dict[str, Any]) -> None:
        super().__init__(stages)
        self.name = self.__name__ = name  # pytest takes `__name__` for a test's id


def octave_dumps() -> list[Dump]:
    """The dumps, ready for `pytest.mark.parametrize("dump", octave_dumps())`."""
    dumps = Dumps()
    runs = [Dump(name, dumps[name]) for name in dumps.names]
    for run in (runs := [run for run in runs if run["kind"] == "network"]):
        run["settings"] = {name: _number(value) for name, value in run["settings"].items()}
        run["seed"], run["epochs"] = _number(run["seed"]), _number(run["epochs"])
    return runs


def rand(seed: int) -> Callable[[int, int], np.ndarray]:
    """Octave's `rand(rows, columns)` after `rand('state', seed)`. Each call draws on."""
    stream = octave_rand(checked_seed(seed))
    return lambda rows, columns: np.ascontiguousarray(stream.random((columns, rows)).T)


def _number(matrix: np.ndarray) -> float:
    value = matrix.item()
    return int(value) if float(value).is_integer() else value
