"""The options in which several runs differ, for labels and tables."""

from collections.abc import Mapping, Sequence
from typing import Any

from nnlm.model.model import PluginRecord

Options = Mapping[str, Any]


def short_options(plugins: Mapping[str, PluginRecord], settings: Options) -> dict[str, Any]:
    """Without the plugins' names, so that one trainer's learning_rate meets another's."""
    options: dict[str, Any] = {kind: plugin.name for kind, plugin in plugins.items()}
    for plugin in plugins.values():
        options |= plugin.options
    return options | dict(settings)


def differing(runs: Sequence[Options]) -> list[str]:
    """An option is compared among the runs that have it."""
    names = dict.fromkeys(name for run in runs for name in run)
    return [name for name in names if len({repr(run[name]) for run in runs if name in run}) > 1]


def describe(options: Options) -> str:
    """As "numhid1 8, epochs 3"."""
    said = [f"{name} {value}" for name, value in options.items() if value is not None]
    return ", ".join(said) or "defaults"
