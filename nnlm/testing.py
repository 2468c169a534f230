"""For plugin authors' own tests."""

from typing import Any

from nnlm.checks.conformance import run_checks


def check_plugin(plugin: object, **options: Any) -> None:
    """Raise AssertionError unless a plugin (a name, class or instance) passes every check.

    These are the checks of `nnlm plugins check`. `options` are those of `nnlm.train`.
    """
    __tracebackhide__ = True
    failed = [f"{check}: {problem}" for check, problem in run_checks(plugin, **options) if problem]
    if failed:
        raise AssertionError("\n".join(failed))
