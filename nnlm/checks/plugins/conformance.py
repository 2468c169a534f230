"""What every plugin must get right: the list of checks, and running them."""

import traceback
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

from nnlm.api.registry import KINDS, kind_of_class, registry
from nnlm.api.request import recipe_for
from nnlm.checks.blame import Fault, python_fault
from nnlm.checks.plugins import derivatives, independence, learned, predictions, steps
from nnlm.checks.plugins.trial import DoesNotApply, Failure, Outcome, Subject, small_recipe
from nnlm.errors import CompilerOffError, NnlmError, log

_QUIET = patch.object(log, "disabled", True)
_FLOAT32 = (
    "it computes in float32 though it is given float64, which is too coarse for this check. "
    'JAX does so unless you call jax.config.update("jax_enable_x64", True) first'
)
_NEED_FLOAT64 = ("gradients", "normalisation", "independent cases", "compiled steps")
# A check raises, or may return a remark.
CHECKS: dict[str, Callable[[Subject], str | None]] = {
    "gradients": lambda subject: derivatives.gradients(subject.small()),
    "gradients on many words": lambda subject: derivatives.gradients(subject.large),
    "summed loss": derivatives.summed_loss,
    "normalisation": lambda subject: predictions.normalisation(subject.small()),
    "normalisation on many words": lambda subject: predictions.normalisation(subject.large),
    "independent cases": independence.independent_cases,
    "dtype": steps.dtype,
    "untouched inputs": steps.untouched_inputs,
    "repeatability": steps.repeatability,
    "compiled steps": steps.compiled_steps,
    "scoring": predictions.scoring,
    "hidden target": predictions.hidden_target,
    "word vectors": learned.word_vectors,
    "starting from a model": learned.starting,
    "freezing": learned.freezing,
    "save and load": learned.save_and_load,
    "falling loss": predictions.falling_loss,
    "right target": predictions.right_target,
    "known distribution": predictions.known_distribution,
    "held-out text": predictions.held_out_text,
}


def run_checks(plugin: object, **options: Any) -> Iterator[Outcome]:
    """Check a name, class or instance. `options`, as in `train`, choose its partners."""
    subject = Subject(kind_of(plugin), _with_partners(plugin, options))
    with _QUIET:
        small_recipe(subject.options)  # a wrong option is the caller's error, not a failed check
    return _with_each_cause_once(run_check(name, subject) for name in CHECKS)


def _with_each_cause_once(outcomes: Iterable[Outcome]) -> Iterator[Outcome]:
    by_cause: dict[object, list[str]] = {}
    for outcome in outcomes:
        if outcome.cause is None or outcome.cause not in by_cause:
            yield outcome
        by_cause.setdefault(outcome.cause, []).append(outcome.check)
    by_cause.pop(None, None)
    for first, *others in by_cause.values():
        if others:
            yield Outcome(", ".join(others), "not checked", f'for the reason under "{first}"')


def run_check(name: str, subject: Subject) -> Outcome:
    try:
        with _QUIET:
            if name.startswith(_NEED_FLOAT64) and subject.rounds_to_float32:
                return Outcome(name, "not checked", _FLOAT32, cause=_FLOAT32)
            return Outcome(name, "ok", CHECKS[name](subject) or "")
    except DoesNotApply as reason:
        return Outcome(name, "n/a", str(reason))
    except CompilerOffError as reason:
        return Outcome(name, "not checked", str(reason))
    except Failure as failure:
        return Outcome(name, "FAIL", str(failure))
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        cause = type(error), frame.filename, frame.lineno
        if isinstance(error, NnlmError):
            return Outcome(name, "FAIL", str(error), cause)
        fault = python_fault(error)  # which finds their line, and not one inside a library
        if not fault.line:
            fault = Fault(
                fault.message, Path(frame.filename).name, frame.lineno or 0, frame.line or ""
            )
        return Outcome(
            name, "FAIL", f"raised {fault.message} ({fault.place}: `{fault.code}`)", cause
        )


def _with_partners(plugin: Any, options: dict[str, Any]) -> dict[str, Any]:
    kind = kind_of(plugin)
    if kind == "trainer" and "arch" not in options:
        is_object = not isinstance(plugin, str | type)
        trainer = plugin if is_object else registry().identify(kind, plugin).factory()
        archs = ["ngram", *registry().names("arch")]
        served = (arch for arch in archs if trainer.serves(recipe_for({"arch": arch}).network))
        options = {"arch": next(served, None), **options}
    return {**options, kind: plugin}


def kind_of(plugin: object) -> str:
    if not isinstance(plugin, str):
        return kind_of_class(plugin)
    kinds = {name.lower(): kind for kind in KINDS for name in registry().names(kind)}
    if plugin.lower() not in kinds:
        raise NnlmError(f"There is no plugin '{plugin}'. Installed: {', '.join(kinds)}.")
    return kinds[plugin.lower()]
