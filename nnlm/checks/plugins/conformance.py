"""What every plugin must get right: the list of checks, and running them."""

import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

from nnlm.api.registry import KINDS, kind_of_class, registry
from nnlm.api.request import recipe_for
from nnlm.checks.plugins import derivatives, independence, learned, predictions, steps
from nnlm.checks.plugins.trial import DoesNotApply, Failure, Outcome, Subject, small_recipe
from nnlm.errors import CompilerOffError, NnlmError, log

_QUIET = patch.object(log, "disabled", True)
CHECKS: dict[str, Callable[[Subject], None]] = {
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
    "known distribution": predictions.known_distribution,
    "held-out text": predictions.held_out_text,
}


def run_checks(plugin: object, **options: Any) -> Iterator[Outcome]:
    """Check a name, class or instance. `options`, as in `train`, choose its partners."""
    subject = Subject(kind_of(plugin), _with_partners(plugin, options))
    with _QUIET:
        small_recipe(subject.options)  # a wrong option is the caller's error, not a failed check
    return (run_check(name, subject) for name in CHECKS)


def run_check(name: str, subject: Subject) -> Outcome:
    try:
        with _QUIET:
            CHECKS[name](subject)
    except DoesNotApply as reason:
        return Outcome(name, "n/a", str(reason))
    except CompilerOffError as reason:
        return Outcome(name, "not checked", str(reason))
    except (Failure, NnlmError) as failure:
        return Outcome(name, "FAIL", str(failure))
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{Path(frame.filename).name}, line {frame.lineno}: `{frame.line}`"
        return Outcome(name, "FAIL", f"raised {type(error).__name__}: {error} ({where})")
    return Outcome(name, "ok")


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
